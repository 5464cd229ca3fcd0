//===- Input.cpp - The inputs of an op as rows of chunks ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Input.h"

#include "histo/IR/Chips.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::histo;

static Input::Stream describe(Emitter &e, GenericOp op, const Layout &layout,
                              const Source &source, ArrayRef<Expr> sizes) {
  const Source::Channel &channel = source.channels.front();
  auto [input, map] = op.getIndexedArrays()[channel.input];
  auto metadata = memref::ExtractStridedMetadataOp::create(e, input);
  SmallVector<OpFoldResult> strides = metadata.getConstifiedMixedStrides();

  // Strides may be negative, and the view starts at the lowest address.
  Input::Stream stream;
  stream.origin = e.index(0);
  Expr extent = e.index(source.lanes);
  for (auto [loops, size] : llvm::zip(layout.dims, sizes)) {
    Expr stride = e.index(0);
    if (!loops.empty())
      if (auto position =
              map.getResultPosition(e.getAffineDimExpr(loops.front())))
        stride = e.index(strides[*position]);
    stream.strides.push_back(stride);
    Expr span = (size.max(1) - 1) * stride;
    Expr runsBackwards = stride.lessThan(0, /*isSigned=*/true);
    stream.origin = runsBackwards.select(stream.origin - span, stream.origin);
    extent = extent + runsBackwards.select(e.index(0) - span, span);
  }

  Expr offset = e.wrap(metadata.getOffset()) - channel.lane - stream.origin;
  auto type = MemRefType::get(
      ShapedType::kDynamic, cast<MemRefType>(input.getType()).getElementType(),
      StridedLayoutAttr::get(e.getContext(), ShapedType::kDynamic, {1}));
  stream.elements = {
      e, memref::ReinterpretCastOp::create(
             e, type, metadata.getBaseBuffer(), OpFoldResult(Value(offset)),
             OpFoldResult(Value(extent)), OpFoldResult(e.getIndexAttr(1)))};
  stream.address = e.emit<memref::ExtractAlignedPointerAsIndexOp>(input);
  stream.address = stream.address + offset * source.elementBytes;
  return stream;
}

Input::Input(Emitter &e, GenericOp op, const Layout &layout,
             ArrayRef<Expr> loopSizes)
    : layout(layout), samples(e.index(1)), e(e) {
  for (ArrayRef<unsigned> loops : layout.dims) {
    Expr &size = sizes.emplace_back(e.index(1));
    for (unsigned loop : loops)
      size = size * loopSizes[loop];
    samples = samples * size;
  }
  for (const Source &source : layout.sources)
    streams.push_back(describe(e, op, layout, source, sizes));
  joinRows();
  cutRows();
}

/// Makes one row of those that turn out to have no padding between them.
void Input::joinRows() {
  for (size_t dim : llvm::seq<size_t>(1, sizes.size())) {
    Expr follows = e.boolean(true);
    for (const Stream &stream : streams)
      follows = follows & (stream.strides[dim] == stream.strides[0] * sizes[0]);
    sizes[0] = follows.select(sizes[0] * sizes[dim], sizes[0]);
    sizes[dim] = follows.select(e.index(1), sizes[dim]);
  }
}

/// Alignment is linear in a row's position, so the first row and the one after
/// it in each dimension speak for all.
void Input::cutRows() {
  SmallVector<Expr> position(sizes.size() - 1, e.index(0));
  Row first = getRow(position);
  Expr aligned = isAligned(first), headsAgree = e.boolean(true),
       rows = e.index(1);
  for (auto [index, size] : llvm::zip(position, llvm::drop_begin(sizes))) {
    index = (size > 1).to(e.getIndexType());
    Row next = getRow(position);
    aligned = aligned & isAligned(next);
    headsAgree = headsAgree & (next.head == first.head);
    index = e.index(0);
    rows = rows * size;
  }

  int64_t points = layout.pointsPerChunk;
  Expr columns = getColumns();
  Expr inFirst = (columns - first.head.min(columns)) / points;
  chunksPerRow =
      aligned.select(headsAgree.select(inFirst, columns / points), 0);
  Expr fewest = headsAgree.select(chunksPerRow, chunksPerRow.max(1) - 1);
  stragglersPerRow = columns - fewest * points;
  chunks = rows * chunksPerRow;
  stragglers = rows * stragglersPerRow;
}

Input::Row Input::getRow(ArrayRef<Expr> position) const {
  Row row{{}, e.index(0)};
  for (const Stream &stream : streams) {
    Expr &start = row.starts.emplace_back(stream.origin);
    for (auto [index, stride] :
         llvm::zip(position, llvm::drop_begin(stream.strides)))
      start = start + index * stride;
  }

  // Solves address + head * pointBytes = 0, modulo the width of a load.
  if (const Source *leader = layout.getLeadingSource()) {
    size_t index = leader - layout.sources.begin();
    int64_t unit = kLoadBytes / layout.pointsPerChunk;
    APInt inverse =
        APInt(8, leader->getPointBytes() / unit | 1).multiplicativeInverse();
    Expr address =
        streams[index].address + row.starts[index] * leader->elementBytes;
    row.head = (e.index(0) - address) / unit * inverse.getZExtValue() %
               layout.pointsPerChunk;
  }
  return row;
}

Expr Input::isAligned(const Row &row) const {
  Expr aligned = e.boolean(true);
  for (auto [source, stream, start] :
       llvm::zip(layout.sources, streams, row.starts)) {
    // Elements are aligned to their own size, so their leader can be.
    if (source.access != Source::Contiguous ||
        (&source == layout.getLeadingSource() && source.lanes == 1))
      continue;
    Expr element = start + row.head * source.lanes;
    aligned =
        aligned &
        ((stream.address + element * source.elementBytes) % kLoadBytes == 0);
  }
  return aligned;
}

Expr Input::countChunks(const Row &row) const {
  if (isOneRow())
    return chunksPerRow;
  Expr columns = getColumns();
  return ((columns - row.head.min(columns)) / layout.pointsPerChunk)
      .min(chunksPerRow);
}

SmallVector<Expr> Input::delinearize(Expr index, Expr perRow) const {
  SmallVector<Expr> digits;
  for (size_t dim : llvm::seq(sizes.size() - 1)) {
    Expr radix = (dim == 0 ? perRow : sizes[dim]).max(1);
    digits.push_back(index % radix);
    index = index / radix;
  }
  digits.push_back(index);
  return digits;
}

Expr Input::getShare(Expr blocks) const {
  return chunks.ceilDiv(blocks * kWarpSize) * kWarpSize;
}
