//===- CheckScratch.cpp - Refuse what no call could run -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Conversion/Passes.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOCHECKSCRATCHPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

/// Follows the ops that every call runs. The runtime takes scratch memory back
/// only once all of its pieces are released.
static LogicalResult check(Block &entry, int64_t limit) {
  int64_t held = 0, pieces = 0;
  for (Operation &op : entry) {
    if (auto fault = dyn_cast<FailOp>(op);
        fault && fault.getStatus() == Status::Unsupported)
      return emitError(op.getLoc(), fault.getMessage());
    if (auto acquire = dyn_cast<AcquireScratchOp>(op)) {
      ++pieces;
      held += getConstantIntValue(acquire.getBytes()).value_or(0);
    } else if (isa<ReleaseScratchOp>(op) && --pieces == 0) {
      held = 0;
    }
    if (held > limit)
      return emitError(op.getLoc(), "temporary arrays of ")
             << held << " bytes would pass the scratch limit of " << limit
             << " bytes";
  }
  return success();
}

namespace {
struct CheckScratchPass
    : histo::impl::HistoCheckScratchPassBase<CheckScratchPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!hasTarget(module))
      return;
    for (auto function : module.getOps<FunctionOpInterface>())
      if (!function.isExternal() &&
          failed(check(function.front(), getTarget(module)->getScratchLimit())))
        return signalPassFailure();
  }
};
} // namespace
