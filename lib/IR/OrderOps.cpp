//===- OrderOps.cpp - Scans, sorts and quantiles --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verification.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kDynamic = ShapedType::kDynamic;

/// The group of a scan or a quantile, whose first loops are its batch. Its
/// output ends with `ownDims` other dimensions.
static OutputGroup getOnlyGroup(StructuredOp op, int64_t ownDims = 1) {
  OperandRange output = op->getOperands().take_back();
  int64_t rank = cast<ShapedType>(output.front().getType()).getRank();
  return {AffineMap::getMultiDimIdentityMap(op.getNumLoops(), op.getContext())
              .getSliceMap(0, rank - ownDims),
          {},
          output};
}

static LogicalResult verifyBatch(StructuredOp op, ShapedType output,
                                 int64_t ownDims = 1) {
  if (failed(verifyInputs(op)))
    return failure();
  if (output.getRank() < ownDims ||
      output.getRank() > op.getNumLoops() + ownDims)
    return op.emitOpError("needs an output of rank ")
           << ownDims << " to " << op.getNumLoops() + ownDims;
  return verifyIndexSpace(op);
}

//===----------------------------------------------------------------------===//
// Scans
//===----------------------------------------------------------------------===//

SmallVector<OutputGroup> GenericScanOp::getOutputGroups() {
  return {getOnlyGroup(*this)};
}

LogicalResult GenericScanOp::verify() {
  return verifyBatch(*this, getOutput().getType());
}

LogicalResult GenericScanOp::verifyRegions() {
  return failure(
      failed(verifyRegion(*this)) ||
      failed(verifyClause(*this, 0, 0, getScalarTypes(getOutput()))));
}

LogicalResult ScanOp::verify() {
  if (failed(verifyArrays(*this)))
    return failure();
  ShapedType input = getInput().getType(), output = getOutput().getType();
  if (input.getRank() == 0 || output.getRank() == 0 ||
      failed(verifyCompatibleShape(input.getShape().drop_back(),
                                   output.getShape().drop_back())))
    return emitOpError("needs an input and an output with the same rows");
  int64_t length = input.getShape().back(), sums = output.getShape().back();
  if (ShapedType::isStatic(length) && ShapedType::isStatic(sums) &&
      sums != length && (!getExclusive() || sums != length + 1))
    return emitOpError("needs rows of ")
           << length << " in its output"
           << (getExclusive() ? ", or of one more" : "");
  Type from = input.getElementType(), to = output.getElementType();
  if (from.isInteger() != to.isInteger() ||
      from.getIntOrFloatBitWidth() > to.getIntOrFloatBitWidth())
    return emitOpError("cannot sum ") << from << " in " << to;
  return success();
}

//===----------------------------------------------------------------------===//
// Sorts
//===----------------------------------------------------------------------===//

template <typename SortOp>
static MutableOperandRange getSortOutputs(SortOp op) {
  std::array<Value, 5> outputs{op.getCounts(), op.getOffsets(), op.getOrder(),
                               op.getPosition(), op.getTileBins()};
  unsigned count = outputs.size() - llvm::count(outputs, nullptr);
  return {op, op->getNumOperands() - count, count};
}

MutableOperandRange SortByBinOp::getDpsInitsMutable() {
  return getSortOutputs(*this);
}

MutableOperandRange GenericSortOp::getDpsInitsMutable() {
  return getSortOutputs(*this);
}

/// The outputs differ in shape, so the last one stands for them all.
SmallVector<OutputGroup> GenericSortOp::getOutputGroups() {
  return {{AffineMap::get(StructuredOp(*this).getNumLoops(), 0, getContext()),
           {},
           getOperands().take_back()}};
}

static LogicalResult verifyRule(SortByBinOp op, int64_t bins) {
  Type sample = op.getInput().getType().getElementType();
  if (op.getLo() && op.getEdges())
    return op.emitOpError("has both a range and edges");
  if (!op.getLo() != !op.getHi() ||
      (op.getLo() && op.getLo().getType() != op.getHi().getType()))
    return op.emitOpError("needs two bounds of one type, or none");
  if (!op.getLo() && (op.getRule() || op.getPrecision()))
    return op.emitOpError("has a rule or a precision, but no range");
  if (op.takesIds()) {
    if (!sample.isInteger() || op.getUpper() != Upper::Closed ||
        op.getOutliers() != Outliers::Drop)
      return op.emitOpError(
          "needs a range or edges, unless it sorts plain ids");
    return success();
  }
  if (bins != kDynamic && op.getOutliers() == Outliers::Flow) {
    bins -= kFlowBins;
    if (failed(verifyBinCount(op, bins)))
      return failure();
  }
  if (op.getEdges())
    return verifyEdges(op, op.getEdges(), bins);
  return EvenBinning(sample, isUnsignedElement(sample), op.getLo().getType(),
                     op.getRule(), op.getPrecision())
      .verify(op, op.getLo(), op.getHi());
}

/// `shape` is that of the samples.
template <typename SortOp>
static LogicalResult verifySortOutputs(SortOp op, ArrayRef<int64_t> shape) {
  if (op.getNumDpsInits() == 0)
    return op.emitOpError(
        "needs counts, offsets, an order, a position or tile bins");
  int64_t bins = getConstantIntValue(op.getBins()).value_or(kDynamic);
  if (failed(verifyBinCount(op, bins)) ||
      failed(verifyShape(op, "counts", op.getCounts(), bins)) ||
      failed(verifyShape(op, "offsets", op.getOffsets(),
                         bins == kDynamic ? bins : bins + 1)) ||
      failed(verifyShape(op, "an order", op.getOrder(), kDynamic)) ||
      failed(verifyShape(op, "tile bins", op.getTileBins(), kDynamic)) ||
      failed(verifyShape(op, "a position", op.getPosition(), shape)))
    return failure();

  int64_t align =
      op.getAlign() ? getConstantIntValue(op.getAlign()).value_or(1) : 1;
  if (align < 1 || align > kMaxBins)
    return op.emitOpError("needs an alignment from 1 to ") << kMaxBins;
  int64_t places =
      (ShapedType::isStaticShape(shape) ? ShapedType::getNumElements(shape)
                                        : 0) +
      std::max<int64_t>(bins, 1) * (align - 1);
  if (places > kMaxBins)
    return op.emitOpError("may need ")
           << places << " places; the limit is " << kMaxBins;
  if (op.getOrder() && op.getOrder().getType().hasStaticShape() &&
      op.getOrder().getType().getNumElements() < places)
    return op.emitOpError("needs an order of at least ")
           << places << " elements";
  if (op.getTileBins() && op.getTileBins().getType().hasStaticShape() &&
      (!op.getAlign() || getConstantIntValue(op.getAlign())) &&
      op.getTileBins().getType().getNumElements() * align < places)
    return op.emitOpError("needs at least ")
           << llvm::divideCeil(places, align) << " tile bins";
  return success();
}

LogicalResult SortByBinOp::verify() {
  if (failed(verifyArrays(*this)) ||
      failed(verifySortOutputs(*this, getInput().getType().getShape())))
    return failure();
  return verifyRule(*this, getConstantIntValue(getBins()).value_or(kDynamic));
}

LogicalResult GenericSortOp::verify() {
  StructuredOp op = *this;
  if (failed(verifyInputs(op)) ||
      failed(verifySortOutputs(
          *this, SmallVector<int64_t>(op.getNumLoops(), kDynamic))))
    return failure();
  return verifyIndexSpace(op);
}

LogicalResult GenericSortOp::verifyRegions() {
  return failure(failed(verifyRegion(*this)) ||
                 failed(verifyClause(*this, 0, 1, {})));
}

//===----------------------------------------------------------------------===//
// Quantiles
//===----------------------------------------------------------------------===//

/// Returns their number, which may be dynamic.
template <typename OpTy>
static FailureOr<int64_t> verifyFractions(OpTy op) {
  OperandRange fractions = op.getFractions();
  if (fractions.empty())
    return op.emitOpError("needs a fraction");
  for (Value fraction : fractions) {
    if (auto array = dyn_cast<ShapedType>(fraction.getType())) {
      if (fractions.size() != 1 || array.getRank() != 1)
        return op.emitOpError("needs scalar fractions, or one array of rank 1");
      if (!isa<Float32Type, Float64Type>(array.getElementType()))
        return op.emitOpError("needs fractions of f32 or f64");
      return array.getDimSize(0);
    }
    APFloat value(0.0);
    if (op.getMethod() != QuantileMethod::Rank &&
        matchPattern(fraction, m_ConstantFloat(&value)) &&
        !(value >= APFloat(0.0) && value <= APFloat(1.0)))
      return op.emitOpError("needs fractions from 0 to 1");
  }
  return fractions.size();
}

template <typename OpTy>
static LogicalResult verifyResultType(OpTy op, Type from) {
  Type to = op.getOutput().getType().getElementType();
  if (op.getLocate()) {
    if (interpolates(op.getMethod()) || op.getNans() == Nans::Omit)
      return op.emitOpError("can locate only with a method that picks one "
                            "sample, and without 'nans omit'");
    if (!to.isSignlessInteger(32) && !to.isSignlessInteger(64))
      return op.emitOpError("needs an output of i32 or i64 for places");
    return success();
  }
  if (to.isF64() || (to.isF32() && !from.isF64()) ||
      ((to == from || (to.isSignedInteger() && getSignlessType(to) == from)) &&
       !(interpolates(op.getMethod()) && to.isInteger())))
    return success();
  return op.emitOpError("cannot give '")
         << stringifyQuantileMethod(op.getMethod()) << "' quantiles of " << from
         << " as " << to;
}

template <typename OpTy>
static LogicalResult verifyCombination(OpTy op, bool isWeighted,
                                       bool isBinned) {
  if (isWeighted && op.getMethod() != QuantileMethod::InvertedCdf)
    return op.emitOpError("has weights, so its method must be 'inverted_cdf'");
  if (isWeighted && op.getLocate() && op.getNans() != Nans::Last)
    return op.emitOpError(
        "has weights, so it can locate only with 'nans last'");
  if (isBinned && (isWeighted || op.getLocate()))
    return op.emitOpError("has bins, so it can neither weigh nor locate");
  return success();
}

static LogicalResult verifyOtherArrays(QuantileOp op) {
  OperandRange arrays = op.getOthers().take_front(op.countArrays());
  if (arrays.size() != op.countArrays() ||
      !llvm::all_of(arrays.getTypes(), llvm::IsaPred<ShapedType>))
    return op.emitOpError("needs arrays for its weights, mask and ids");
  if (op.getMask() && !getElementTypeOrSelf(op.getMask()).isInteger(1))
    return op.emitOpError("needs a mask of i1");
  if (op.getIds() && !getElementTypeOrSelf(op.getIds()).isInteger())
    return op.emitOpError("needs ids that are integers");
  ArrayRef<int64_t> shape = op.getInput().getType().getShape();
  return failure(failed(verifyShape(op, "weights", op.getWeights(), shape)) ||
                 failed(verifyShape(op, "a mask", op.getMask(), shape)) ||
                 failed(verifyShape(op, "ids", op.getIds(), shape)));
}

LogicalResult QuantileOp::verify() {
  ShapedType input = getInput().getType();
  if (failed(verifyArrays(*this)) || failed(verifyOtherArrays(*this)) ||
      failed(verifyCombination(*this, getHasWeights(), getHasIds())) ||
      failed(verifyResultType(*this, input.getElementType())) ||
      failed(verifyAxes(*this, input.getRank(), getAxes())))
    return failure();
  FailureOr<int64_t> fractions = verifyFractions(*this);
  if (failed(fractions))
    return failure();
  SmallVector<int64_t> shape;
  for (unsigned axis : getBatchAxes(input.getRank(), getAxes()))
    shape.push_back(input.getDimSize(axis));
  if (getHasIds())
    shape.push_back(kDynamic);
  shape.push_back(*fractions);
  return verifyShape(*this, "an output", getOutput(), shape);
}

SmallVector<OutputGroup> GenericQuantileOp::getOutputGroups() {
  return {getOnlyGroup(*this, 1 + getBinned())};
}

bool GenericQuantileOp::isWeighted() {
  return StructuredOp(*this).getYield().getUpdates()[0].size() > 1;
}

bool GenericQuantileOp::mayDropSamples() {
  return !matchPattern(StructuredOp(*this).getYield().getKeeps().front(),
                       m_One());
}

Type GenericQuantileOp::getSampleType() {
  Type type = StructuredOp(*this).getYield().getUpdates()[0][0].getType();
  if (!getIsUnsigned() || !type.isInteger() || type.isInteger(1))
    return type;
  return IntegerType::get(getContext(), type.getIntOrFloatBitWidth(),
                          IntegerType::Unsigned);
}

LogicalResult GenericQuantileOp::verify() {
  if (failed(verifyBatch(*this, getOutput().getType(), 1 + getBinned())))
    return failure();
  FailureOr<int64_t> fractions = verifyFractions(*this);
  if (failed(fractions))
    return failure();
  auto shape = llvm::to_vector(getOutput().getType().getShape());
  shape.back() = *fractions;
  return verifyShape(*this, "an output", getOutput(), shape);
}

LogicalResult GenericQuantileOp::verifyRegions() {
  if (failed(verifyRegion(*this)))
    return failure();
  auto types = llvm::to_vector(
      StructuredOp(*this).getYield().getUpdates()[0].getTypes());
  if (types.empty() || !types[0].isSignlessIntOrFloat() ||
      !isSampleArray(RankedTensorType::get({}, types[0])))
    return emitOpError("needs a region that yields one sample");
  types.truncate(1);
  if (isWeighted())
    types.push_back(Float64Type::get(getContext()));
  return failure(failed(verifyClause(*this, 0, getBinned(), types)) ||
                 failed(verifyCombination(*this, isWeighted(), getBinned())) ||
                 failed(verifyResultType(*this, getSampleType())));
}
