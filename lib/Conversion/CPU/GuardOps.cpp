//===- GuardOps.cpp - A status in place of a crash ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Guards.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOGUARDOPSPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

namespace {
struct GuardOpsPass : histo::impl::HistoGuardOpsPassBase<GuardOpsPass> {
  void runOnOperation() override {
    guardSizes(getOperation());
    // Only a loop can skip the rest of an iteration.
    getOperation()->walk([](linalg::LinalgOp op) {
      IRRewriter rewriter(op);
      if (op.hasPureBufferSemantics() &&
          !op.getBlock()->getOps<cf::AssertOp>().empty() &&
          succeeded(linalg::linalgOpToLoops(rewriter, op)))
        op.erase();
    });
    replaceAssertions(getOperation(), [](Emitter &e, StringRef message) {
      FailOp::create(e, Status::InvalidArgument, message);
    });
  }
};
} // namespace
