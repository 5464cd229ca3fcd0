//===- NamedOps.cpp - Verify the named ops --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verification.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

using Shape = SmallVector<int64_t>;

SmallVector<unsigned>
histo::getBatchAxes(int64_t rank, std::optional<ArrayRef<int64_t>> axes) {
  SmallVector<unsigned> batch;
  for (int64_t axis : llvm::seq(rank))
    if (axes && !llvm::is_contained(*axes, axis) &&
        !llvm::is_contained(*axes, axis - rank))
      batch.push_back(axis);
  return batch;
}

template <typename OpTy>
static Shape getBatchShape(OpTy op) {
  ArrayRef<int64_t> shape = op.getInput().getType().getShape();
  return llvm::map_to_vector(getBatchAxes(shape.size(), op.getAxes()),
                             [&](unsigned axis) { return shape[axis]; });
}

template <typename OpTy>
static LogicalResult verifyInput(OpTy op) {
  ShapedType input = op.getInput().getType();
  return failure(
      failed(verifyAxes(op, input.getRank(), op.getAxes())) ||
      failed(verifyArrays(op)) ||
      failed(verifyShape(op, "a mask", op.getMask(), input.getShape())));
}

template <typename OpTy>
static LogicalResult verifyInputAndWeights(OpTy op) {
  if (failed(verifyInput(op)))
    return failure();
  Type total = op.getOutput().getType().getElementType();
  if (!op.getWeights() && !total.isSignlessInteger(32) &&
      !total.isSignlessInteger(64))
    return op.emitOpError("has no weights, so it needs counts of i32 or i64");
  if (op.getWeights() && total.isInteger() &&
      !getElementTypeOrSelf(op.getWeights()).isInteger())
    return op.emitOpError(
        "has float weights, so it needs an output of f32 or f64");
  return verifyShape(op, "weights", op.getWeights(),
                     op.getInput().getType().getShape());
}

/// Returns the number of bins other than flow bins, which may be dynamic.
template <typename OpTy>
static FailureOr<int64_t> verifyHistogram(OpTy op, Outliers outliers) {
  if (failed(verifyInputAndWeights(op)))
    return failure();
  Shape expected = getBatchShape(op);
  expected.push_back(ShapedType::kDynamic);
  ShapedType output = op.getOutput().getType();
  if (output.getRank() != static_cast<int64_t>(expected.size()))
    return op.emitOpError("needs an output of rank ")
           << expected.size()
           << ": the axes that 'axes' does not count over, and then the bins";
  int64_t bins = output.getShape().back();
  if (failed(verifyShape(op, "an output", op.getOutput(), expected)) ||
      failed(verifyBinCount(op, bins)))
    return failure();
  if (outliers != Outliers::Flow || ShapedType::isDynamic(bins))
    return bins;
  if (bins <= kFlowBins)
    return op.emitOpError("needs room in its output for a bin beside the ")
           << kFlowBins << " flow bins";
  return bins - kFlowBins;
}

LogicalResult BincountOp::verify() {
  return verifyHistogram(*this, Outliers::Drop);
}

LogicalResult RangeOp::verify() {
  FailureOr<int64_t> bins = verifyHistogram(*this, getOutliers());
  return failed(bins) ? failure() : verifyEdges(*this, getEdges(), *bins);
}

EvenBinning EvenOp::getBinning() {
  Type sample = getInput().getType().getElementType();
  Type bound =
      getLo()
          ? getElementTypeOrSelf(getLo())
          : getPrecision().value_or(EvenBinning::getDefaultPrecision(sample));
  return {sample, isUnsignedElement(sample), bound, getRule(), getPrecision()};
}

LogicalResult EvenOp::verify() {
  if (failed(verifyHistogram(*this, getOutliers())))
    return failure();
  if (!getLo() != !getHi() ||
      (getLo() && getLo().getType() != getHi().getType()))
    return emitOpError("needs two bounds of one type, or none");
  if (!getLo())
    return getBinning().verifyFit(*this, getUpper());
  if (auto array = dyn_cast<ShapedType>(getLo().getType());
      array && array.getRank() != 0 &&
      failed(verifyShape(*this, "bounds of rank 0 or", getLo(),
                         getBatchShape(*this))))
    return failure();
  return getFit() ? getBinning().verifyFit(*this, getUpper())
                  : getBinning().verify(*this, getLo(), getHi());
}

LogicalResult CountNonzeroOp::verify() {
  if (failed(verifyInputAndWeights(*this)))
    return failure();
  ShapedType input = getInput().getType(), output = getOutput().getType();
  if (output.getRank() != input.getRank())
    return verifyShape(*this, "an output", getOutput(), getBatchShape(*this));

  SmallVector<unsigned> batch = getBatchAxes(input.getRank(), getAxes());
  Shape expected(input.getShape());
  for (auto [axis, size] : llvm::enumerate(expected)) {
    if (llvm::is_contained(batch, axis))
      continue;
    size = 1;
    if (output.getDimSize(axis) != 1)
      return emitOpError("counts over axis ")
             << axis << ", so its output needs size 1 there, or no such axis";
  }
  return verifyShape(*this, "an output", getOutput(), expected);
}

LogicalResult MinMaxOp::verify() {
  return failure(
      failed(verifyInput(*this)) ||
      failed(verifyShape(*this, "outputs", getLo(), getBatchShape(*this))) ||
      failed(verifyShape(*this, "outputs", getHi(),
                         getLo().getType().getShape())));
}

LogicalResult SegmentOp::verify() {
  ShapedType rows = getRows().getType(), output = getOutput().getType();
  if (rows.getRank() != 2)
    return emitOpError("needs rows of rank 2; collapse or expand them");
  if (output.getElementType().isInteger() && !rows.getElementType().isInteger())
    return emitOpError("has float rows, so it needs an output of floats");
  if (getDeterministic() && isHalfFloat(output.getElementType()))
    return emitOpError("is deterministic, so it needs totals of f32 or f64");
  if (failed(verifyArrays(*this)) ||
      failed(verifyShape(*this, "ids", getIds(), rows.getDimSize(0))) ||
      failed(verifyShape(*this, "an output", getOutput(),
                         {ShapedType::kDynamic, rows.getDimSize(1)})))
    return failure();
  return verifyBinCount(*this,
                        output.getDimSize(0) == 0 ? 1 : output.getDimSize(0));
}
