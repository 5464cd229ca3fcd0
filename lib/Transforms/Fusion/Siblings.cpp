//===- Siblings.cpp - Count several histograms in one pass ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::histo;

/// Two passes in shared memory are faster than one that leaves it. This many
/// totals fit on the chips that are built for computing.
static constexpr int64_t kMostFusedTotals = 40000;

/// The totals of one batch entry, with a dynamic dimension taken as small.
static int64_t countTotals(GenericOp op) {
  int64_t totals = 0;
  for (const OutputGroup &group : op.getOutputGroups()) {
    int64_t bins = 1;
    for (int64_t size : group.getBinShape())
      bins *= ShapedType::isDynamic(size) ? 1 : size;
    totals += bins * group.outputs.size();
  }
  return totals;
}

/// Whether the ops walk one input in the same way, and it has all their loops.
static bool shareInput(GenericOp first, GenericOp second) {
  auto theirs = second.getStructure().getIndexedArrays();
  theirs.truncate(second.getInputs().size());
  return llvm::any_of(first.getStructure().getIndexedArrays(),
                      [&](const auto &array) {
                        return array.second.isPermutation() &&
                               llvm::is_contained(theirs, array);
                      });
}

/// What keeps apart two ops that share an input, or nothing.
static StringRef findObstacle(GenericOp first, GenericOp second) {
  if (!first.getStructure().getBatchLoops() ||
      first.getStructure().getBatchLoops() !=
          second.getStructure().getBatchLoops())
    return "has another batch";
  if (first.getStructure().combinesRows() ||
      second.getStructure().combinesRows())
    return "combines rows, which are faster alone";
  if (first.getOverwrite() != second.getOverwrite() ||
      first.getDeterministic() != second.getDeterministic() ||
      first.getHintAttr() != second.getHintAttr() ||
      first.getPlanAttr() != second.getPlanAttr())
    return "differs in 'overwrite', 'deterministic', 'hint' or 'plan'";
  if (first.getInputs().size() + second.getInputs().size() > kMaxArrays ||
      first.getOutputs().size() + second.getOutputs().size() > kMaxArrays)
    return "would bring too many inputs or outputs";
  if (countTotals(first) + countTotals(second) > kMostFusedTotals)
    return "would bring more bins than shared memory holds";
  return "";
}

template <typename Getter>
static auto concatenate(ArrayRef<GenericOp> ops, Getter get) {
  auto all = llvm::to_vector(get(ops.front()));
  llvm::append_range(all, get(ops.back()));
  return all;
}

/// Replaces both ops with one, in the place of the first.
static void fuse(ArrayRef<GenericOp> ops, PatternRewriter &rewriter) {
  GenericOp first = ops.front(), second = ops.back();
  auto outputs = concatenate(ops, [](GenericOp op) { return op.getOutputs(); });
  rewriter.setInsertionPoint(first);
  auto fused = GenericOp::create(
      rewriter, first.getLoc(), TypeRange(ValueRange(outputs)),
      concatenate(ops, [](GenericOp op) { return op.getInputs(); }),
      concatenate(ops, [](GenericOp op) { return op.getParams(); }), outputs,
      rewriter.getArrayAttr(
          concatenate(ops, [](GenericOp op) { return op.getMaps(); })),
      rewriter.getArrayAttr(
          concatenate(ops, [](GenericOp op) { return op.getGroups(); })),
      first.getOverwrite(), first.getDeterministic(), first.getHintAttr(),
      first.getPlanAttr());

  Block *body = rewriter.createBlock(&fused.getRegion());
  IRMapping values;
  for (auto get :
       {&StructuredOp::getSampleArguments, &StructuredOp::getParamArguments})
    for (StructuredOp op : ops)
      for (BlockArgument argument : (op.*get)())
        values.map(argument,
                   body->addArgument(argument.getType(), argument.getLoc()));

  SmallVector<YieldOp, 2> yields;
  SmallVector<ValueRange> bins, updates;
  SmallVector<Value> keeps;
  for (GenericOp op : ops) {
    for (Operation &nested : *op.getBody())
      if (auto entry = dyn_cast<EntryOp>(rewriter.clone(nested, values)))
        entry.setGroup(entry.getGroup() + keeps.size());
    YieldOp yield = yields.emplace_back(fused.getStructure().getYield());
    llvm::append_range(bins, yield.getBins());
    llvm::append_range(keeps, yield.getKeeps());
    llvm::append_range(updates, yield.getUpdates());
  }
  YieldOp::create(rewriter, first.getLoc(), bins, keeps, updates);
  for (YieldOp yield : yields)
    rewriter.eraseOp(yield);

  size_t split = first.getNumResults();
  rewriter.replaceOp(first, fused.getResults().take_front(split));
  rewriter.replaceOp(second, fused.getResults().drop_front(split));
}

LogicalResult histo::fuseSibling(GenericOp op, PatternRewriter &rewriter) {
  // An elementwise op gains more by moving into its consumer.
  if (!op.hasPureTensorSemantics() || isElementwiseHistogram(op))
    return failure();
  for (GenericOp other : op->getBlock()->getOps<GenericOp>()) {
    if (other == op || isElementwiseHistogram(other) || !shareInput(other, op))
      continue;
    auto [first, second] = other->isBeforeInBlock(op) ? std::pair(other, op)
                                                      : std::pair(op, other);
    StringRef obstacle = findObstacle(first, second);
    if (obstacle.empty() &&
        succeeded(moveOperationDependencies(rewriter, second, first))) {
      fuse({first, second}, rewriter);
      return success();
    }
    if (op == second)
      (void)decline(op, rewriter,
                    "an earlier histogram of the same input " +
                        (obstacle.empty() ? "has to run first" : obstacle));
  }
  return failure();
}
