//===- Canonicalization.cpp - Empty inputs and unused results -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/Combiners.h"
#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

static SmallVector<Combiner> getCombiners(Operation *op) {
  if (isa<MinMaxOp>(op))
    return {Combiner::Min, Combiner::Max};
  auto generic = dyn_cast<GenericOp>(op);
  if (!generic)
    return {Combiner::Add};
  SmallVector<Combiner> combiners;
  for (const OutputGroup &group : generic.getOutputGroups())
    llvm::append_range(combiners, group.combiners);
  return combiners;
}

/// With no samples, the outputs stay as they are, or become their identities.
static LogicalResult removeEmpty(DestinationStyleOpInterface op, bool overwrite,
                                 PatternRewriter &rewriter) {
  auto generic = dyn_cast<GenericOp>(*op);
  if (llvm::none_of(generic ? generic.getInputs()
                            : op->getOperands().take_front(),
                    [](Value input) {
                      return llvm::is_contained(
                          cast<ShapedType>(input.getType()).getShape(), 0);
                    }))
    return rewriter.notifyMatchFailure(op, "it may have samples");
  SmallVector<Value> results = op.getDpsInits().take_front(op->getNumResults());
  if (overwrite) {
    if (results.empty() || llvm::any_of(results, [](Value result) {
          return !getElementTypeOrSelf(result).isSignlessIntOrFloat();
        }))
      return rewriter.notifyMatchFailure(
          op, "no simpler op fills memrefs, or totals that state a sign");
    for (auto [result, combiner] : llvm::zip(results, getCombiners(op)))
      result = tensor::SplatOp::create(
          rewriter, op.getLoc(),
          arith::ConstantOp::create(
              rewriter, op.getLoc(),
              getIdentity(combiner, getElementTypeOrSelf(result))),
          tensor::getMixedSizes(rewriter, op.getLoc(), result));
  }
  rewriter.replaceOp(op, results);
  return success();
}

namespace {
template <typename OpTy>
struct RemoveEmpty : OpRewritePattern<OpTy> {
  using OpRewritePattern<OpTy>::OpRewritePattern;

  LogicalResult matchAndRewrite(OpTy op,
                                PatternRewriter &rewriter) const override {
    return removeEmpty(op, op.getOverwrite(), rewriter);
  }
};
} // namespace

/// The values of the region that are computed from `entry`.
static SetVector<Value> findDependents(EntryOp entry) {
  SetVector<Value> found;
  found.insert(entry);
  for (size_t next = 0; next < found.size(); ++next)
    for (Operation *user : found[next].getUsers())
      found.insert_range(
          entry->getBlock()->findAncestorOpInBlock(*user)->getResults());
  return found;
}

FailureOr<GenericOp> histo::keepOutputs(RewriterBase &rewriter, GenericOp op,
                                        function_ref<bool(unsigned)> isKept) {
  YieldOp yield = op.getStructure().getYield();
  SmallVector<Value> outputs, results, keeps;
  SmallVector<ValueRange> bins;
  SmallVector<SmallVector<Value>> updates;
  SmallVector<Attribute> groups;
  SmallVector<std::optional<int64_t>> newNumbers;
  auto maps = llvm::to_vector(op.getMaps().getAsValueRange<AffineMapAttr>());
  unsigned next = 0;
  for (auto [number, group] : llvm::enumerate(op.getOutputGroups())) {
    SmallVector<Combiner> combiners;
    SmallVector<Value> kept;
    for (auto [output, combiner, update] : llvm::zip(
             group.outputs, group.combiners, yield.getUpdates()[number])) {
      unsigned position = next++;
      if (!isKept(position))
        continue;
      outputs.push_back(output);
      if (op.getNumResults() != 0)
        results.push_back(op.getResult(position));
      combiners.push_back(combiner);
      kept.push_back(update);
    }
    newNumbers.emplace_back();
    if (combiners.empty())
      continue;
    newNumbers.back() = groups.size();
    groups.push_back(rewriter.getAttr<GroupAttr>(group.batchMap, combiners,
                                                 group.numRowDims));
    maps.push_back(group.batchMap);
    bins.push_back(yield.getBins()[number]);
    keeps.push_back(yield.getKeeps()[number]);
    updates.push_back(kept);
  }
  SmallVector<Value> yielded = keeps;
  for (auto [bin, update] : llvm::zip(bins, updates)) {
    llvm::append_range(yielded, bin);
    llvm::append_range(yielded, update);
  }
  // An output may be all that gives a loop its size, or an entry its number.
  if (getUnusedDimsBitVector(maps).any() ||
      llvm::any_of(op.getOps<EntryOp>(), [&](EntryOp entry) {
        return !newNumbers[entry.getGroup()] &&
               llvm::any_of(findDependents(entry), [&](Value value) {
                 return llvm::is_contained(yielded, value);
               });
      }))
    return rewriter.notifyMatchFailure(op, "it depends on another output");

  rewriter.setInsertionPoint(op);
  auto smaller = GenericOp::create(
      rewriter, op.getLoc(), ValueRange(results).getTypes(), op.getInputs(),
      op.getParams(), outputs, op.getMaps(), rewriter.getArrayAttr(groups),
      op.getOverwrite(), op.getDeterministic(), op.getHintAttr(),
      op.getPlanAttr());
  rewriter.inlineRegionBefore(op.getRegion(), smaller.getRegion(),
                              smaller.getRegion().end());
  // Nothing that is kept depends on the entry of a group that is not.
  for (EntryOp entry : smaller.getOps<EntryOp>())
    rewriter.modifyOpInPlace(entry, [&] {
      entry.setGroup(newNumbers[entry.getGroup()].value_or(0));
    });
  rewriter.setInsertionPoint(yield);
  rewriter.replaceOpWithNewOp<YieldOp>(yield, bins, keeps,
                                       llvm::to_vector_of<ValueRange>(updates));
  rewriter.replaceAllUsesWith(results, smaller.getResults());
  rewriter.eraseOp(op);
  return smaller;
}

static bool isPartlyUsed(Operation *op) {
  return !op->use_empty() &&
         llvm::any_of(op->getResults(), [](Value r) { return r.use_empty(); });
}

template <typename SortOp>
static LogicalResult removeUnusedOutputs(SortOp op, PatternRewriter &rewriter) {
  if (!isPartlyUsed(op))
    return rewriter.notifyMatchFailure(op, "all results are used, or none");
  SmallVector<Value> used;
  auto next = op->result_begin();
  for (auto getOutput : {&SortOp::getCountsMutable, &SortOp::getOffsetsMutable,
                         &SortOp::getOrderMutable, &SortOp::getPositionMutable,
                         &SortOp::getTileBinsMutable}) {
    MutableOperandRange output = (op.*getOutput)();
    if (output.empty())
      continue;
    if (Value result = *next++; !result.use_empty())
      used.push_back(result);
    else
      rewriter.modifyOpInPlace(op, [&] { output.clear(); });
  }
  Operation *smaller =
      mlir::clone(rewriter, op.getOperation(), ValueRange(used).getTypes(),
                  op->getOperands());
  rewriter.replaceAllUsesWith(used, smaller->getResults());
  rewriter.eraseOp(op);
  return success();
}

static LogicalResult removeUnusedResults(GenericOp op,
                                         PatternRewriter &rewriter) {
  if (!isPartlyUsed(op))
    return rewriter.notifyMatchFailure(op, "all results are used, or none");
  return keepOutputs(rewriter, op, [&](unsigned output) {
    return !op.getResult(output).use_empty();
  });
}

template <typename... OpTys>
static void addRemoveEmpty(RewritePatternSet &patterns) {
  patterns.addWithLabel<RemoveEmpty<OpTys>...>({kEmptyInputPatterns},
                                               patterns.getContext());
}

void HistoDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  addRemoveEmpty<GenericOp, HISTO_NAMED_HISTOGRAMS>(patterns);
  patterns.add(removeUnusedOutputs<GenericSortOp>);
  patterns.add(removeUnusedOutputs<SortByBinOp>);
  patterns.add(removeUnusedResults);
}
