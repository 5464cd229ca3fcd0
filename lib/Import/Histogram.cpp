//===- Histogram.cpp - Build the op that a scatter becomes ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "StableHLO/StableHLO.h"
#include "histo/IR/Combiners.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
/// Builds the ops round a histogram in the dialect of the op that it replaces,
/// so that a model's own compiler can take them.
class Surroundings {
public:
  explicit Surroundings(Operation *anchor)
      : b(anchor), usesStableHLO(isStableHLO(anchor)) {}

  Value transpose(Value array, ArrayRef<int64_t> order) {
    return usesStableHLO ? b.transpose(array, order)
                         : histo::transpose(b, array, order);
  }
  /// From a float to another, or from a count to a float.
  Value convert(Value array, Type element) {
    if (usesStableHLO)
      return b.convert(array, element);
    Type from = getElementTypeOrSelf(array),
         type = cast<ShapedType>(array.getType()).clone(element);
    if (from == element)
      return array;
    if (from.isInteger())
      return arith::SIToFPOp::create(b, type, array);
    return isHalfFloat(from) ? b.createOrFold<arith::ExtFOp>(type, array)
                             : b.createOrFold<arith::TruncFOp>(type, array);
  }
  Value add(Value x, Value y) {
    return usesStableHLO ? b.createValue("add", x.getType(), {x, y})
                         : arith::AddFOp::create(b, x, y);
  }

  StableHLOBuilder b;

private:
  bool usesStableHLO;
};
} // namespace

/// Whether `op` adds up float ones, which are faster to count as integers. It
/// then needs one more array, so that must be no larger than the samples.
static bool paysToCount(GenericOp op) {
  OutputGroup group = op.getOutputGroups().front();
  if (group.combiners.front() != Combiner::Add ||
      !matchPattern(op.getStructure().getYield().getUpdates()[0][0],
                    m_OneFloat()))
    return false;
  SmallVector<double> sizes(op.getStructure().getNumLoops());
  for (const IndexedDim &dim : op.getStructure().getIndexedDims())
    sizes[dim.loop] =
        ShapedType::isDynamic(dim.getSize()) ? HUGE_VAL : dim.getSize();
  auto type = cast<ShapedType>(group.outputs.front().getType());
  double samples = llvm::product_of(sizes);
  return type.hasStaticShape() && samples <= INT32_MAX &&
         type.getNumElements() <= samples;
}

/// Has `op` keep its totals in a better type than its output's, if there is
/// one. Returns the totals in the output's type.
static Value chooseTotals(GenericOp op, Surroundings &around) {
  OpOperand &output = op.getOutputsMutable()[0];
  Value old = output.get(), totals = op.getResult(0);
  Type element = getElementTypeOrSelf(old);
  Type wide = getUpdateType(old);
  bool counts = paysToCount(op), adds = !op.getOverwrite();
  if (!counts && (!isHalfFloat(element) || op.getStructure().combinesRows()))
    return totals;

  around.b.setInsertionPoint(op);
  if (counts || !adds) {
    output.set(tensor::EmptyOp::create(around.b, getShape(old),
                                       counts ? around.b.getI32Type() : wide));
    op.setOverwrite(true);
  } else {
    output.set(around.convert(old, wide));
  }
  totals.setType(output.get().getType());
  if (counts) {
    YieldOp yield = op.getStructure().getYield();
    ImplicitLocOpBuilder inside(op.getLoc(), yield);
    yield->setOperand(yield->getNumOperands() - 1,
                      arith::ConstantIntOp::create(inside, 1, /*width=*/32));
  }
  around.b.setInsertionPointAfter(op);
  if (counts && adds)
    totals =
        around.add(around.convert(old, wide), around.convert(totals, wide));
  if (!adds)
    eraseIfUnused(old.getDefiningOp());
  return around.convert(totals, element);
}

Value histo::createHistogram(GenericBuilder &generic, Operation *anchor,
                             Value output, const BatchLoops &batch,
                             ArrayRef<Value> bin, Value update,
                             Combiner combiner) {
  SmallVector<bool> isBatch;
  auto order = llvm::to_vector(llvm::make_first_range(batch));
  SmallVector<Value> indices;
  for (auto [dim, index] : llvm::enumerate(bin)) {
    if (isBatch.emplace_back(batch.count(dim)))
      continue;
    order.push_back(dim);
    indices.push_back(index ? index
                            : arith::ConstantIndexOp::create(generic.b, 0));
  }
  // The binned dimensions of a histogram are neighbours. If those of the output
  // are not, it is transposed to put its batch first.
  std::optional<unsigned> numRowDims = countRowDims(isBatch);
  if (numRowDims)
    llvm::sort(order);

  auto type = cast<RankedTensorType>(output.getType());
  bool overwrite =
      type.hasStaticShape() &&
      getSplat(output) == getIdentity(combiner, type.getElementType());
  Surroundings around(anchor);
  output = overwrite ? tensor::EmptyOp::create(
                           around.b, applyPermutation(type.getShape(), order),
                           type.getElementType())
                     : around.transpose(output, order);
  if (isHalfFloat(update.getType()))
    update =
        generic.b.createOrFold<arith::ExtFOp>(generic.b.getF32Type(), update);
  generic.groups.push_back({llvm::to_vector(llvm::make_second_range(batch)),
                            indices,
                            /*keep=*/nullptr,
                            {output},
                            {update},
                            {combiner},
                            numRowDims.value_or(0)});
  GenericOp histogram = generic.create(anchor);
  histogram.setOverwrite(overwrite);
  return around.transpose(chooseTotals(histogram, around),
                          invertPermutationVector(order));
}
