//===- Elementwise.cpp - Make few linalg ops of elementwise ones ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's passes for this also replace destinations, which would change the
// arguments that a function writes. These call only its patterns.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Arrays.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOELEMENTWISETOLINALGPASS
#define GEN_PASS_DEF_HISTOFUSELINALGPASS
#include "histo/TransformPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static bool isElementwiseOnTensors(linalg::LinalgOp op) {
  return op.getNumReductionLoops() == 0 && op.hasPureTensorSemantics() &&
         isMemoryEffectFree(op);
}

/// Whether fusing saves a pass over memory, and computes nothing twice.
static bool paysToFuse(linalg::GenericOp consumer, OpOperand &operand) {
  auto producer = operand.get().getDefiningOp<linalg::GenericOp>();
  // An argument that is a destination is one of the function's outputs.
  if (!producer || !isElementwiseOnTensors(producer) ||
      llvm::any_of(producer.getOutputs(), llvm::IsaPred<BlockArgument>))
    return false;
  bool onlyMoves = llvm::hasSingleElement(*producer.getBlock());
  return producer->hasOneUse() &&
         (onlyMoves ||
          (producer->getBlock() == consumer->getBlock() &&
           consumer.getMatchingIndexingMap(&operand).isPermutation()));
}

static LogicalResult fuse(linalg::GenericOp consumer,
                          PatternRewriter &rewriter) {
  if (!isElementwiseOnTensors(consumer))
    return failure();
  for (OpOperand *operand : consumer.getDpsInputOperands()) {
    if (!paysToFuse(consumer, *operand) ||
        !linalg::areElementwiseOpsFusable(operand))
      continue;
    auto fused = linalg::fuseElementwiseOps(rewriter, operand);
    if (failed(fused))
      continue;
    rewriter.replaceOp(
        consumer, llvm::map_to_vector(consumer.getResults(), [&](Value result) {
          return fused->replacements.lookup(result);
        }));
    return success();
  }
  return failure();
}

namespace {
struct FuseLinalgPass : histo::impl::HistoFuseLinalgPassBase<FuseLinalgPass> {
  void runOnOperation() override {
    SetVector<Operation *> functions;
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](linalg::LinalgOp op) {
      // As a generic op, a copy would be folded away.
      if (!isInDeviceFunction(op) || !isElementwiseOnTensors(op) ||
          isa<linalg::CopyOp>(op))
        return;
      functions.insert(op->getParentOfType<FunctionOpInterface>());
      rewriter.setInsertionPoint(op);
      (void)linalg::generalizeNamedOp(rewriter, op);
    });
    for (Operation *function : functions) {
      RewritePatternSet patterns(&getContext());
      patterns.add(fuse);
      linalg::populateEraseUnusedOperandsAndResultsPatterns(patterns);
      memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
      // What is left unfused is still right.
      (void)applyPatternsGreedily(function, std::move(patterns));
    }
  }
};

struct ElementwiseToLinalgPass
    : histo::impl::HistoElementwiseToLinalgPassBase<ElementwiseToLinalgPass> {
  void runOnOperation() override {
    DenseSet<Operation *> given;
    getOperation()->walk([&](linalg::GenericOp op) { given.insert(op); });

    RewritePatternSet patterns(&getContext());
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));

    getOperation()->walk([&](linalg::GenericOp op) {
      if (given.contains(op))
        return;
      OpBuilder builder(op);
      for (OpOperand &output : op.getOutputsMutable())
        output.set(tensor::EmptyOp::create(
            builder, op.getLoc(),
            tensor::getMixedSizes(builder, op.getLoc(), output.get()),
            getElementTypeOrSelf(output.get())));
    });
  }
};
} // namespace
