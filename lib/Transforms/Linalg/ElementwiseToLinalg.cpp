//===- ElementwiseToLinalg.cpp - Elementwise ops that stay ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOELEMENTWISETOLINALGPASS
#include "histo/TransformPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;

namespace {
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
