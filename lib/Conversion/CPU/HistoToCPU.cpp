//===- HistoToCPU.cpp - Lower histo.generic for a CPU ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/Lowerings.h"
#include "CPU/Workers.h"
#include "Common/RowScan.h"
#include "histo/Conversion/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOTOLOOPSPASS
#define GEN_PASS_DEF_HISTOTOTHREADSPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

using Lowering = decltype(&countInLoops);

static void lower(GenericOp op, Lowering count) {
  Emitter e(op);
  IndexSpace space(e, op);
  Binner binner(e, op);
  // The parameters are read only once their sizes are known to be right.
  llvm::append_range(space.requirements, binner.setUpScalars());
  requireArguments(e, space.requirements, [&] {
    auto setUpSearch = [&](RangeBinOp rule) {
      return setUpEdgeSearch(e, rule);
    };
    requireArguments(e, binner.setUpParams(setUpSearch),
                     [&] { count(e, op, space, binner); });
  });
  op.erase();
}

void histo::emitOnCpu(ScanOp op, const Workers &workers) {
  Emitter &e = workers.e;
  RowScan scan(e, op);
  requireArguments(e, scan.requirements, [&] {
    e.loop(0, scan.rows, 1, [&](Expr row) { scan.scanInOrder(row); });
  });
}

static LogicalResult lowerAll(Operation *root, Lowering count) {
  if (failed(verifyReadyToLower(root)))
    return failure();
  root->walk([&](Operation *op) {
    TypeSwitch<Operation *>(op).Case<HISTO_AFTER_COUNT_OPS>([&](auto after) {
      Emitter e(op);
      emitOnCpu(after, Workers(e, /*areThreads=*/count == countInThreads));
      op->erase();
    });
  });
  WalkResult result = root->walk([&](GenericOp op) -> WalkResult {
    if (op.getDeterministic())
      return op.emitOpError(
          "is deterministic; run --histo-to-fixed-point first");
    lower(op, count);
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

namespace {
struct HistoToLoopsPass : histo::impl::HistoToLoopsPassBase<HistoToLoopsPass> {
  void runOnOperation() override {
    if (failed(lowerAll(getOperation(), countInLoops)))
      signalPassFailure();
  }
};

struct HistoToThreadsPass
    : histo::impl::HistoToThreadsPassBase<HistoToThreadsPass> {
  void runOnOperation() override {
    if (failed(lowerAll(getOperation(), countInThreads)))
      signalPassFailure();
  }
};
} // namespace
