//===- Fuse.cpp - Fold the ops round a histogram into it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"
#include "histo/IR/Combiners.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOFUSEPASS
#include "histo/TransformPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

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

/// Combining with the identity is overwriting, which needs no other kernel.
static LogicalResult fuseFills(GenericOp op, PatternRewriter &rewriter) {
  if (op.getOverwrite())
    return failure();
  for (const OutputGroup &group : op.getOutputGroups())
    for (auto [output, combiner] : llvm::zip(group.outputs, group.combiners))
      if (!isFilledWith(op, output,
                        getIdentity(combiner, getElementTypeOrSelf(output))))
        return failure();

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
static LogicalResult unshareOutputs(GenericOp op, PatternRewriter &rewriter) {
  for (OpOperand &output : op.getOutputsMutable()) {
    auto empty = output.get().getDefiningOp<tensor::EmptyOp>();
    if (!empty || empty->hasOneUse())
      continue;
    rewriter.modifyOpInPlace(
        op, [&] { output.set(rewriter.clone(*empty)->getResult(0)); });
    return success();
  }
  return failure();
}

namespace {
struct FusePass : histo::impl::HistoFusePassBase<FusePass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(fuseFills);
    patterns.add(unshareOutputs);
    patterns.add(removeRepeatedInput);
    patterns.add(fuseProducer);
    patterns.add(fuseSibling);
    // Asking for a producer's size must not keep it alive.
    memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
    patterns.add(resolveElementwiseDim);
    // Each round fuses one more of a chain of producers, however long it is.
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setMaxIterations(
        GreedyRewriteConfig::kNoLimit);
    if (failed(
            applyPatternsGreedily(getOperation(), std::move(patterns), config)))
      signalPassFailure();
  }
};
} // namespace
