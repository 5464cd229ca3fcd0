//===- FlatView.cpp - A strided memref in one dimension -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/FlatView.h"

#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::histo;

FlatView::FlatView(Emitter &e, Value memref, int64_t lane, int64_t lanes)
    : origin(e.index(0)) {
  auto metadata = memref::ExtractStridedMetadataOp::create(e, memref);
  Expr extent = e.index(lanes);
  for (auto [size, known] : llvm::zip(metadata.getConstifiedMixedSizes(),
                                      metadata.getConstifiedMixedStrides())) {
    Expr stride = strides.emplace_back(e.index(known));
    Expr span = (e.index(size).max(1) - 1) * stride;
    Expr runsBackwards = stride.lessThan(0, /*isSigned=*/true);
    origin = runsBackwards.select(origin - span, origin);
    extent = extent + runsBackwards.select(e.index(0) - span, span);
  }

  Type element = cast<MemRefType>(memref.getType()).getElementType();
  Expr offset = e.wrap(metadata.getOffset()) - lane - origin;
  auto type = MemRefType::get(
      ShapedType::kDynamic, element,
      StridedLayoutAttr::get(e.getContext(), ShapedType::kDynamic, {1}),
      cast<MemRefType>(memref.getType()).getMemorySpace());
  elements = {e, memref::ReinterpretCastOp::create(
                     e, type, metadata.getBaseBuffer(),
                     OpFoldResult(Value(offset)), OpFoldResult(Value(extent)),
                     OpFoldResult(e.getIndexAttr(1)))};
  address = e.emit<memref::ExtractAlignedPointerAsIndexOp>(memref);
  address = address + offset * getStorageBytes(element);
}

RowMajor::RowMajor(Emitter &e, Value memref, unsigned numOuter)
    : view(e, memref), rows(e.index(1)), columns(rows) {
  auto type = cast<MemRefType>(memref.getType());
  const Dims *previous = nullptr;
  for (unsigned axis : llvm::reverse(llvm::seq<unsigned>(type.getRank()))) {
    bool isOfRows = axis < numOuter;
    Dims &dims = isOfRows ? rowDims : columnDims;
    Expr size = Array(e, memref).size(axis), &count = isOfRows ? rows : columns;
    count = count * size;
    if (std::exchange(previous, &dims) == &dims &&
        type.getLayout().isIdentity()) {
      dims.sizes.back() = dims.sizes.back() * size;
    } else {
      dims.sizes.push_back(size);
      dims.strides.push_back(view.strides[axis]);
    }
  }
}

Expr RowMajor::Dims::advance(Expr place, Expr index) const {
  for (auto [digit, stride] :
       llvm::zip(delinearize(index.to(place.getType()), sizes), strides))
    place = place + digit * stride;
  return place;
}

Expr histo::getAddress(Emitter &e, Value memref, ValueRange indices) {
  auto metadata = memref::ExtractStridedMetadataOp::create(e, memref);
  Expr offset = e.index(metadata.getConstifiedMixedOffset());
  for (auto [index, stride] :
       llvm::zip(indices, metadata.getConstifiedMixedStrides()))
    offset = offset + e.wrap(index) * e.index(stride);
  return e.emit<memref::ExtractAlignedPointerAsIndexOp>(memref) +
         offset * getStorageBytes(Array(e, memref).getElementType());
}

Expr histo::reserve(Expr &bytes, Type element, Expr count) {
  int64_t width = getStorageBytes(element);
  Expr offset = bytes.ceilDiv(width) * width;
  bytes = offset + count * width;
  return offset;
}

SmallVector<Expr> histo::delinearize(Expr index, ArrayRef<Expr> radices) {
  SmallVector<Expr> digits;
  if (radices.empty())
    return digits;
  for (Expr radix : radices.drop_back()) {
    radix = radix.max(1);
    digits.push_back(index % radix);
    index = index / radix;
  }
  digits.push_back(index);
  return digits;
}
