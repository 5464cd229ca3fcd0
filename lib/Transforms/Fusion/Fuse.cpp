//===- Fuse.cpp - Fold the ops round a histogram into it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"
#include "histo/IR/Combiners.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/Statistic.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOFUSEPASS
#include "histo/TransformPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

// A pass's own statistics count nothing in a release build of MLIR.
#define DEBUG_TYPE "histo-fuse"
ALWAYS_ENABLED_STATISTIC(numProducers, "Producers moved into a region");
ALWAYS_ENABLED_STATISTIC(numFills, "Fills turned into an overwrite");
ALWAYS_ENABLED_STATISTIC(numSiblings, "Pairs of histograms joined");

static LogicalResult count(LogicalResult result,
                           llvm::TrackingStatistic &successes) {
  successes += succeeded(result);
  return result;
}

/// The op that filled `output`. Between that of a memref and `op`, nothing
/// touches memory but fills of the other outputs.
static linalg::FillOp findFill(GenericOp op, Value output) {
  if (isa<TensorType>(output.getType()))
    return output.getDefiningOp<linalg::FillOp>();
  for (Operation *before = op->getPrevNode(); before;
       before = before->getPrevNode()) {
    auto fill = dyn_cast<linalg::FillOp>(before);
    if (fill && fill.output() == output)
      return fill;
    if (!(fill && llvm::is_contained(op.getOutputs(), fill.output())) &&
        !isMemoryEffectFree(before) && !isa<memref::AllocOp>(before))
      break;
  }
  return nullptr;
}

static bool isFilledWith(GenericOp op, Value output, Attribute identity) {
  if (linalg::FillOp fill = findFill(op, output)) {
    Attribute value;
    return matchPattern(fill.value(), m_Constant(&value)) && value == identity;
  }
  SplatElementsAttr splat;
  return matchPattern(output, m_Constant(&splat)) &&
         splat.getSplatValue<Attribute>() == identity;
}

static LogicalResult declineFills(GenericOp op, PatternRewriter &rewriter) {
  for (Value output : op.getOutputs())
    if (linalg::FillOp fill = findFill(op, output))
      return decline(fill, rewriter,
                     "not every output is filled with its combiner's identity");
  return failure();
}

/// Combining with the identity is overwriting, which needs no other kernel.
static LogicalResult fuseFills(GenericOp op, PatternRewriter &rewriter) {
  if (op.getOverwrite())
    return failure();
  for (const OutputGroup &group : op.getOutputGroups())
    for (auto [output, combiner] : llvm::zip(group.outputs, group.combiners))
      if (!isFilledWith(op, output,
                        getIdentity(combiner, getElementTypeOrSelf(output))))
        return declineFills(op, rewriter);

  rewriter.modifyOpInPlace(op, [&] {
    op.setOverwrite(true);
    for (OpOperand &output : op.getOutputsMutable()) {
      linalg::FillOp fill = findFill(op, output.get());
      if (!fill && isa<TensorType>(output.get().getType()))
        output.set(tensor::EmptyOp::create(
            rewriter, op.getLoc(), output.get().getType(), ValueRange()));
      else if (fill && fill.hasPureTensorSemantics())
        output.set(fill.output());
      else if (fill)
        rewriter.eraseOp(fill);
    }
  });
  return success();
}

/// Bufferization would count into one buffer for all uses of an empty tensor.
static LogicalResult unshareOutputs(StructuredOp op,
                                    PatternRewriter &rewriter) {
  for (OpOperand &output : op.getDpsInitsMutable()) {
    auto empty = output.get().getDefiningOp<tensor::EmptyOp>();
    if (!empty || empty->hasOneUse())
      continue;
    rewriter.modifyOpInPlace(
        op, [&] { output.set(rewriter.clone(*empty)->getResult(0)); });
    return success();
  }
  return failure();
}

LogicalResult histo::decline(Operation *op, PatternRewriter &rewriter,
                             const Twine &reason) {
  return rewriter.notifyMatchFailure(op, [&](Diagnostic &message) {
    message << "'" << op->getName() << "' did not fuse, as " << reason;
  });
}

namespace {
struct Explainer : RewriterBase::Listener {
  void notifyMatchFailure(Location loc,
                          function_ref<void(Diagnostic &)> describe) override {
    Diagnostic remark(loc, DiagnosticSeverity::Remark);
    describe(remark);
    loc.getContext()->getDiagEngine().emit(std::move(remark));
  }
};
} // namespace

/// A pattern may decline an op that it takes later, so the reasons are gathered
/// by trying each once more when nothing is left to fuse.
static void explainLeftovers(Operation *root) {
  Explainer explainer;
  PatternRewriter rewriter(root->getContext());
  rewriter.setListener(&explainer);
  root->walk([&](StructuredOp op) {
    auto histogram = dyn_cast<GenericOp>(*op);
    [[maybe_unused]] bool hasFused =
        succeeded(fuseProducer(op, rewriter)) ||
        (histogram && (succeeded(fuseFills(histogram, rewriter)) ||
                       succeeded(fuseSibling(histogram, rewriter))));
    assert(!hasFused && "the rewriting has converged");
  });
}

namespace {
/// Replaces the greedy rewriter's own folding, which turns `xori %x, %x` into a
/// constant even if the shape is dynamic. That is invalid IR.
struct FoldSafely : RewritePattern {
  explicit FoldSafely(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/100, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    auto isDynamic = [](Type type) {
      return isa<TensorType>(type) && !cast<TensorType>(type).hasStaticShape();
    };
    SmallVector<Value> folded;
    if (op->hasTrait<OpTrait::ConstantLike>() ||
        (op->hasTrait<OpTrait::Elementwise>() &&
         llvm::any_of(op->getResultTypes(), isDynamic)) ||
        failed(rewriter.tryFold(op, folded)))
      return failure();
    if (folded.empty())
      rewriter.modifyOpInPlace(op, [] {});
    else
      rewriter.replaceOp(op, folded);
    return success();
  }
};

struct FuseOperands : OpInterfaceRewritePattern<StructuredOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(StructuredOp op,
                                PatternRewriter &rewriter) const override {
    return success(succeeded(unshareOutputs(op, rewriter)) ||
                   succeeded(removeRepeatedInput(op, rewriter)) ||
                   succeeded(count(fuseProducer(op, rewriter), numProducers)));
  }
};

struct FusePass : histo::impl::HistoFusePassBase<FusePass> {
  using Base::Base;

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<FoldSafely>(&getContext());
    patterns.add(+[](GenericOp op, PatternRewriter &rewriter) {
      return count(fuseFills(op, rewriter), numFills);
    });

    // Producers go first, as they may show that two ops read the same input.
    patterns.add<FuseOperands>(&getContext(), /*benefit=*/2);
    patterns.add(+[](GenericOp op, PatternRewriter &rewriter) {
      return count(fuseSibling(op, rewriter), numSiblings);
    });
    populateViewPatterns(patterns);
    // Asking for a producer's size must not keep it alive.
    memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
    patterns.add(resolveElementwiseDim);
    // Each round fuses one more of a chain of producers, however long it is.
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().enableFolding(false).setMaxIterations(
        GreedyRewriteConfig::kNoLimit);
    if (failed(
            applyPatternsGreedily(getOperation(), std::move(patterns), config)))
      return signalPassFailure();
    if (explain)
      explainLeftovers(getOperation());
  }
};
} // namespace
