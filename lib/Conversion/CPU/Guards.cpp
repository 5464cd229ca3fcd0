//===- Guards.cpp - Fail a call instead of crashing the CPU ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Guards.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoOps.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOGUARDOPSPASS
#define GEN_PASS_DEF_HISTOCHECKALLOCATIONSPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static void failIfNull(memref::AllocOp alloc) {
  Emitter e(alloc);
  e.setInsertionPointAfter(alloc);
  e.when(e.emit<memref::ExtractAlignedPointerAsIndexOp>(alloc) == 0, [&] {
    FailOp::create(e, Status::OutOfMemory,
                   "there is no memory for a temporary array");
  });
}

/// After a failure, the op's results are zero.
static void skipAfterFailure(Operation *op) {
  Emitter e(op);
  auto guard = scf::IfOp::create(e, op->getResultTypes(), e.emit<HasFailedOp>(),
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  op->replaceAllUsesWith(guard);
  e.setInsertionPointToEnd(guard.thenBlock());
  SmallVector<Value> zeros;
  for (Type type : op->getResultTypes())
    zeros.push_back(e.castSign(e.constant(getSignlessType(type), 0), type));
  scf::YieldOp::create(e, zeros);
  e.setInsertionPointToEnd(guard.elseBlock());
  op->moveBefore(scf::YieldOp::create(e, op->getResults()));
}

/// Guards whole loops where it can, as a guard is a call of the runtime.
static void guardWithin(Operation *parent) {
  SmallVector<Operation *> ops;
  for (Region &region : parent->getRegions())
    llvm::append_range(ops, llvm::make_pointer_range(region.getOps()));
  for (Operation *op : ops) {
    bool givesScalars = llvm::all_of(op->getResultTypes(), [](Type type) {
      return type.isIntOrIndexOrFloat();
    });
    bool mayTouchArrays =
        op->getNumRegions() != 0 ||
        llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>);
    if (auto alloc = dyn_cast<memref::AllocOp>(op))
      failIfNull(alloc);
    else if (!givesScalars || containsOp(op, llvm::IsaPred<memref::AllocOp>))
      guardWithin(op);
    else if (mayTouchArrays && !isMemoryEffectFree(op) &&
             !op->hasTrait<OpTrait::IsTerminator>())
      skipAfterFailure(op);
  }
}

namespace {
struct CheckAllocationsPass
    : histo::impl::HistoCheckAllocationsPassBase<CheckAllocationsPass> {
  void runOnOperation() override {
    getOperation()->walk([](FunctionOpInterface function) {
      if (containsOp(function, llvm::IsaPred<FailOp>) ||
          (containsOp(function, llvm::IsaPred<StructuredOp>) &&
           containsOp(function, llvm::IsaPred<memref::AllocOp>)))
        guardWithin(function);
    });
  }
};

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
    replaceAssertions(getOperation(), [](Emitter &e, cf::AssertOp op) {
      FailOp::create(e, Status::InvalidArgument, op.getMsg());
    });
  }
};
} // namespace
