//===- CheckHost.cpp - Keep the host away from arrays on a GPU ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Host/Placement.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOCHECKHOSTPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static constexpr StringLiteral kAdvice =
    "; remove it, or run the function on the CPU";

/// The ops under `root`, other than histograms, that touch or allocate arrays.
static SmallVector<Operation *> findArrayOps(Operation *root) {
  SmallVector<Operation *> found;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<StructuredOp>(op))
      return WalkResult::skip();
    auto isArray = llvm::IsaPred<TensorType, BaseMemRefType>;
    if ((llvm::none_of(op->getOperandTypes(), isArray) &&
         llvm::none_of(op->getResultTypes(), isArray)) ||
        isa<RegionBranchOpInterface, CallOpInterface, memref::DeallocOp>(op) ||
        isMemoryEffectFree(op) || isTemporary(op))
      return WalkResult::advance();
    found.push_back(op);
    return WalkResult::skip();
  });
  return found;
}

static bool isSampleOf(OpOperand &use) {
  auto histogram = dyn_cast<StructuredOp>(use.getOwner());
  return histogram && use.getOperandNumber() < histogram.getInputs().size();
}

/// Whether a histogram counts what `op` writes.
static bool isCounted(Operation *op) {
  auto producer = dyn_cast<linalg::LinalgOp>(op);
  return producer && llvm::any_of(producer.getDpsInits(), [](Value output) {
           return llvm::any_of(output.getUses(), isSampleOf);
         });
}

/// For an op whose scalar ops could all run on a GPU.
static StringRef explain(linalg::LinalgOp op) {
  if (op.getNumReductionLoops() != 0)
    return "it is a reduction";
  if (!isCounted(op))
    return isa<linalg::FillOp>(op)
               ? "it does not fill an output with its combiner's identity"
               : "no histogram takes its whole result as samples";
  for (Value output : op.getDpsInits()) {
    if (isa<BlockArgument>(output))
      return "the caller needs its result";
    for (OpOperand &use : output.getUses())
      if (use.getOwner() != op && !isSampleOf(use) &&
          !isa<memref::DimOp>(use.getOwner()))
        return "another op needs its result";
  }
  if (isa<linalg::BroadcastOp>(op))
    return "nothing else gives the size of a dimension that it adds";
  return "it is not an elementwise op on tensors";
}

/// The op that the user wrote, if `op` only maps it over arrays.
static Operation *getWrittenOp(linalg::LinalgOp op) {
  auto body = op.getBlock()->without_terminator();
  return isa<linalg::GenericOp>(op) && llvm::hasSingleElement(body)
             ? &*body.begin()
             : op;
}

static LogicalResult refuseUnfused(Operation *op, StringRef reason) {
  return emitError(op->getLoc(), "'")
         << op->getName() << "' did not fuse into a histogram, as " << reason
         << kAdvice;
}

/// An op that does not fuse also strands its producers and their allocations,
/// so this looks for the one that is the cause.
LogicalResult histo::verifyHostLeavesArrays(Operation *root) {
  SmallVector<Operation *> ops = findArrayOps(root);
  if (ops.empty())
    return success();
  for (Operation *producer :
       llvm::make_filter_range(ops, llvm::IsaPred<linalg::LinalgOp>))
    for (Operation &scalar :
         cast<linalg::LinalgOp>(producer).getBlock()->without_terminator())
      if (!runsOnGpu(&scalar) && !isa<linalg::IndexOp>(scalar))
        return refuseUnfused(&scalar, "a GPU cannot run it");

  Operation *culprit = *llvm::max_element(ops, [](Operation *a, Operation *b) {
    auto rank = [](Operation *op) {
      return std::pair(isCounted(op), !isa<memref::AllocOp>(op));
    };
    return rank(a) < rank(b);
  });
  if (auto producer = dyn_cast<linalg::LinalgOp>(culprit))
    return refuseUnfused(getWrittenOp(producer), explain(producer));
  return emitError(culprit->getLoc(), "this needs a '")
         << culprit->getName() << "' on the host, but the arrays are on the GPU"
         << kAdvice;
}

namespace {
struct CheckHostPass : histo::impl::HistoCheckHostPassBase<CheckHostPass> {
  void runOnOperation() override {
    for (Operation *function : findDeviceFunctions(getOperation()))
      if (failed(verifyHostLeavesArrays(function)))
        return signalPassFailure();
  }
};
} // namespace
