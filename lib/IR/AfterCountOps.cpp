//===- AfterCountOps.cpp - Verify the ops after the count -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verification.h"
#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kDynamic = ShapedType::kDynamic;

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
// histo.sort_by_bin
//===----------------------------------------------------------------------===//

MutableOperandRange SortByBinOp::getDpsInitsMutable() {
  unsigned count =
      llvm::count_if(std::array<Value, 4>{getCounts(), getOffsets(), getOrder(),
                                          getPosition()},
                     [](Value output) { return output != nullptr; });
  return {*this, (*this)->getNumOperands() - count, count};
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

LogicalResult SortByBinOp::verify() {
  if (getNumDpsInits() == 0)
    return emitOpError("needs counts, offsets, an order or a position");
  ShapedType input = getInput().getType();
  int64_t bins = getConstantIntValue(getBins()).value_or(kDynamic);
  if (failed(verifyArrays(*this)) || failed(verifyBinCount(*this, bins)) ||
      failed(verifyRule(*this, bins)) ||
      failed(verifyShape(*this, "counts", getCounts(), bins)) ||
      failed(verifyShape(*this, "offsets", getOffsets(),
                         bins == kDynamic ? bins : bins + 1)) ||
      failed(verifyShape(*this, "an order", getOrder(), kDynamic)) ||
      failed(verifyShape(*this, "a position", getPosition(), input.getShape())))
    return failure();

  int64_t align = getAlign() ? getConstantIntValue(getAlign()).value_or(1) : 1;
  if (align < 1 || align > kMaxBins)
    return emitOpError("needs an alignment from 1 to ") << kMaxBins;
  int64_t places = (input.hasStaticShape() ? input.getNumElements() : 0) +
                   std::max<int64_t>(bins, 1) * (align - 1);
  if (places > kMaxBins)
    return emitOpError("may need ")
           << places << " places; the limit is " << kMaxBins;
  if (getOrder() && getOrder().getType().hasStaticShape() &&
      getOrder().getType().getNumElements() < places)
    return emitOpError("needs an order of at least ") << places << " elements";
  return success();
}

//===----------------------------------------------------------------------===//
// histo.segment
//===----------------------------------------------------------------------===//

LogicalResult SegmentOp::verify() {
  ShapedType rows = getRows().getType(), output = getOutput().getType();
  if (rows.getRank() != 2)
    return emitOpError("needs rows of rank 2; collapse or expand them");
  if (output.getElementType().isInteger() && !rows.getElementType().isInteger())
    return emitOpError("has float rows, so it needs an output of f32 or f64");
  if (failed(verifyArrays(*this)) ||
      failed(verifyShape(*this, "ids", getIds(), rows.getDimSize(0))) ||
      failed(verifyShape(*this, "an output", getOutput(),
                         {kDynamic, rows.getDimSize(1)})))
    return failure();
  return verifyBinCount(*this,
                        output.getDimSize(0) == 0 ? 1 : output.getDimSize(0));
}

//===----------------------------------------------------------------------===//
// histo.quantile
//===----------------------------------------------------------------------===//

/// Returns their number, which may be dynamic.
static FailureOr<int64_t> verifyFractions(QuantileOp op) {
  OperandRange fractions = op.getFractions();
  if (fractions.empty())
    return op.emitOpError("needs a fraction");
  for (Value fraction : fractions) {
    if (auto array = dyn_cast<ShapedType>(fraction.getType())) {
      if (fractions.size() != 1 || array.getRank() != 1)
        return op.emitOpError("needs scalar fractions, or one array of rank 1");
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

static LogicalResult verifyResultType(QuantileOp op) {
  Type from = op.getInput().getType().getElementType(),
       to = op.getOutput().getType().getElementType();
  if (op.getLocate()) {
    if (op.interpolates() || op.getNans() != Nans::Last)
      return op.emitOpError("can locate only with 'nans last', and a method "
                            "that picks one sample");
    if (!to.isSignlessInteger(32) && !to.isSignlessInteger(64))
      return op.emitOpError("needs an output of i32 or i64 for places");
    return success();
  }
  if (to.isF64() || (to.isF32() && !from.isF64()) ||
      (to == from && !(op.interpolates() && to.isInteger())))
    return success();
  return op.emitOpError("cannot give '")
         << stringifyQuantileMethod(op.getMethod()) << "' quantiles of " << from
         << " as " << to;
}

LogicalResult QuantileOp::verify() {
  ShapedType input = getInput().getType();
  if (failed(verifyArrays(*this)) || failed(verifyResultType(*this)) ||
      failed(verifyAxes(*this, input.getRank(), getAxes())))
    return failure();
  FailureOr<int64_t> fractions = verifyFractions(*this);
  if (failed(fractions))
    return failure();
  SmallVector<int64_t> shape;
  for (unsigned axis : getBatchAxes(input.getRank(), getAxes()))
    shape.push_back(input.getDimSize(axis));
  shape.push_back(*fractions);
  return verifyShape(*this, "an output", getOutput(), shape);
}
