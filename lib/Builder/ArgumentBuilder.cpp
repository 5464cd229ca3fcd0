//===- ArgumentBuilder.cpp - A descriptor's arguments ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArgumentBuilder.h"

#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::histo;

static constexpr int64_t kDynamic = ShapedType::kDynamic;

ArgumentBuilder::ArgumentBuilder(const HistoDescriptor &d,
                                 func::FuncOp function)
    : d(d), function(function), b(function.getLoc(), function.getContext()),
      axes(llvm::to_vector(llvm::seq<unsigned>(std::max(d.rank, 1)))),
      batch(llvm::filter_to_vector(
          axes, [&](unsigned axis) { return d.batchAxes >> axis & 1; })) {
  b.setInsertionPointToStart(function.addEntryBlock());
  b.setInsertionPoint(func::ReturnOp::create(b));
}

Type ArgumentBuilder::getType(HistoType type) {
  if (isFloat(type))
    return std::array<Type, 4>{b.getF16Type(), b.getBF16Type(), b.getF32Type(),
                               b.getF64Type()}[type - HistoF16];
  if (type >= HistoU8)
    return b.getIntegerType(8 << (type - HistoU8), /*isSigned=*/false);
  return b.getIntegerType(type == HistoBool ? 1 : 8 << (type - HistoI8));
}

Combiner ArgumentBuilder::getCombiner() const {
  return std::array{Combiner::Add, Combiner::Min, Combiner::Max}[d.combiner];
}

DenseI64ArrayAttr ArgumentBuilder::getCountedAxes() {
  SmallVector<int64_t> counted;
  llvm::copy_if(axes, std::back_inserter(counted), [&](unsigned axis) {
    return !llvm::is_contained(batch, axis);
  });
  return b.getDenseI64ArrayAttr(counted);
}

Value ArgumentBuilder::declare(const Twine &name, Type type) {
  Value argument =
      function.front().addArgument(type, NameLoc::get(b.getStringAttr(name)));
  function.setType(b.getFunctionType(function.front().getArgumentTypes(), {}));
  return argument;
}

Type ArgumentBuilder::getStridedType(Type element, size_t rank,
                                     int64_t innermost) {
  SmallVector<int64_t> sizes(rank, kDynamic), strides = sizes;
  if (rank == 0 || innermost == 0)
    return MemRefType::get(sizes, element);
  strides.back() = innermost;
  return MemRefType::get(sizes, element,
                         b.getAttr<StridedLayoutAttr>(0, strides));
}

Value ArgumentBuilder::declareInput(const Twine &name, Type element) {
  constexpr int64_t innermost[] = {0, 1, kDynamic};
  return declare(name,
                 getStridedType(element, axes.size(), innermost[d.layout]));
}

Value ArgumentBuilder::declareSamples(HistoType type) {
  if (producer) {
    for (Type element : producer.getArgumentTypes())
      producerInputs.push_back(declareInput("input", element));
    // It has the samples' shape and their sign.
    return producerInputs.front();
  }
  if (!d.inPieces)
    return declareInput("samples", type);
  positions = declareInput("positions", HistoI32);
  Value samples = declare("samples", MemRefType::get(kDynamic, getType(type)));
  Type offsets = getStridedType(b.getI64Type(), batch.size(),
                                d.stridedRest ? kDynamic : 0);
  starts = declare("starts", offsets);
  ends = declare("ends", offsets);
  return samples;
}

void ArgumentBuilder::declareWeightsAndMasks() {
  weights.resize(d.weightType ? std::max(d.stackedWeights, 1) : 0);
  for (Value &array : weights)
    array = declareInput("weights", d.weightType);
  mask = d.masked ? declareInput("mask", HistoBool) : nullptr;
  skipped = d.skipped ? declareInput("skipped", HistoBool) : nullptr;
}

void ArgumentBuilder::declareLimits(Dimension &dimension) {
  const HistoDescriptor &of = dimension.d;
  int64_t innermost = d.stridedRest ? kDynamic : 0;
  auto declareBounds = [&](Type type) {
    if (of.bounds == HistoArrayBounds)
      type = getStridedType(type, batch.size(), innermost);
    for (const char *name : {"lo", "hi"})
      dimension.limits.push_back(declare(name, type));
  };
  if (of.binning == HistoEdges)
    dimension.limits = {
        declare("edges", getStridedType(getType(of.boundType), 1, innermost))};
  if (of.binning == HistoDigits)
    declareBounds(b.getI64Type());
  if (of.binning != HistoEven || of.bounds == HistoAutoBounds)
    return;
  Type type = getType(of.boundType);
  if (of.typedBounds && type.isSignlessInteger() && !type.isInteger(1))
    type = b.getIntegerType(type.getIntOrFloatBitWidth(), /*isSigned=*/true);
  // Only the edges convert their bounds, and so need the sign.
  bool keepsSign = of.typedBounds || (d.product == HistoEvenEdges &&
                                      of.bounds == HistoArrayBounds);
  declareBounds(keepsSign ? type : getSignlessType(type));
  if (of.exactBounds)
    declareBounds(getSignlessType(getType(of.sampleType)));
}

Value ArgumentBuilder::readMasks(GenericBuilder &generic,
                                 ArrayRef<unsigned> loops) {
  Value keep = mask ? generic.addInput(mask, loops) : nullptr;
  if (!skipped)
    return keep;
  return generic.conjoin(keep, XOrIOp::create(generic.b,
                                              generic.addInput(skipped, loops),
                                              ConstantIntOp::create(b, 1, 1)));
}

Value ArgumentBuilder::declareOutput(std::optional<int64_t> bins,
                                     size_t extraDims) {
  bool isStrided = d.stridedRest && !batch.empty();
  auto type = cast<MemRefType>(getStridedType(
      getType(d.totalType), batch.size() + extraDims + bins.has_value(),
      !isStrided ? 0
      : bins     ? 1
                 : kDynamic));
  SmallVector<int64_t> shape(type.getShape());
  if (bins.value_or(0) != 0)
    shape.back() = *bins;
  return declare("out", MemRefType::Builder(type).setShape(shape));
}

Value ArgumentBuilder::getLane(Value array, int64_t lane, int64_t lanes,
                               bool dropsDimension) {
  auto type = cast<MemRefType>(array.getType());
  SmallVector<OpFoldResult> offsets(type.getRank(), b.getIndexAttr(0)),
      sizes = memref::getMixedSizes(b, b.getLoc(), array),
      strides(type.getRank(), b.getIndexAttr(1));
  offsets.back() = b.getIndexAttr(lane);
  if (dropsDimension) {
    sizes.back() = b.getIndexAttr(1);
    type = memref::SubViewOp::inferRankReducedResultType(
        type.getShape().drop_back(), type, offsets, sizes, strides);
    return memref::SubViewOp::create(b, type, array, offsets, sizes, strides);
  }
  sizes.back() = b.createOrFold<DivUIOp>(
      getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes.back()),
      ConstantIndexOp::create(b, lanes));
  strides.back() = b.getIndexAttr(lanes);
  return memref::SubViewOp::create(b, array, offsets, sizes, strides);
}

void ArgumentBuilder::mapInto(
    Value out, ValueRange inputs,
    function_ref<Expr(Emitter &, ValueRange)> compute) {
  Emitter e(function.front().getTerminator());
  unsigned rank = cast<MemRefType>(out.getType()).getRank();
  linalg::GenericOp::create(
      e, inputs, out,
      SmallVector(inputs.size() + 1, e.getMultiDimIdentityMap(rank)),
      SmallVector(rank, utils::IteratorType::parallel),
      [&](OpBuilder &, Location, ValueRange elements) {
        linalg::YieldOp::create(e, Value(compute(e, elements)));
      });
}

bool histo::hasUnsigned(Value array) {
  return isUnsignedElement(getElementTypeOrSelf(array));
}

Value histo::convert(ImplicitLocOpBuilder &b, Value element, Value array,
                     Type type) {
  return convertScalarToDtype(b, b.getLoc(), element, type, hasUnsigned(array));
}

Value histo::loadSignless(ImplicitLocOpBuilder &b, Value array,
                          ValueRange indices) {
  Value element = memref::LoadOp::create(b, array, indices);
  Type bits = getSignlessType(element.getType());
  if (bits == element.getType())
    return element;
  return UnrealizedConversionCastOp::create(b, bits, element).getResult(0);
}

Value histo::getFloat(ImplicitLocOpBuilder &b, Type type, double value) {
  return ConstantOp::create(b, b.getFloatAttr(type, value));
}

Value histo::getLastSize(ImplicitLocOpBuilder &b, Value array) {
  return b.createOrFold<memref::DimOp>(
      array, cast<MemRefType>(array.getType()).getRank() - 1);
}
