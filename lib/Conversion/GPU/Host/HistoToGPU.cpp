//===- HistoToGPU.cpp - A plan to kernels and launches --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/IndexSpace.h"
#include "GPU/Host/Dispatcher.h"
#include "GPU/Host/FaultMarks.h"
#include "GPU/Host/Temporaries.h"
#include "histo/Conversion/Passes.h"
#include "histo/Planning/Workload.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOTOGPUPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static LogicalResult verifyPlan(GenericOp op, TargetAttr target) {
  PlanAttr plan = op.getPlanAttr();
  if (!plan)
    return op.emitOpError("has no plan; run the histo-select passes first");
  bool samples = false;
  for (const Variant &variant : plan.getVariants()) {
    samples |= variant.maxRepeats.has_value();
    if (samples && !variant.isFlat())
      return op.emitOpError("needs mapping=flat in each variant from the first "
                            "with 'max_repeats' on");
    if (std::optional<StringRef> field =
            variant.findMissingField(!op.getOps<RangeBinOp>().empty()))
      return op.emitOpError("has a plan without '")
             << *field << "'; run the histo-select passes first";
    if (failed(Workload::verify(op, variant, target)))
      return failure();
  }
  return success();
}

static LogicalResult lowerModule(ModuleOp module) {
  SmallVector<GenericOp> ops;
  module.walk([&](GenericOp op) { ops.push_back(op); });
  if (ops.empty())
    return success();
  FailureOr<TargetAttr> target = getTarget(module);
  if (failed(target))
    return failure();
  for (GenericOp op : ops) {
    if (op->getParentWithTrait<OpTrait::SymbolTable>() != module)
      return op.emitOpError("is in a nested module; run the pass on that one");
    if (failed(verifyPlan(op, *target)))
      return failure();
  }

  lowerTemporaries(module, *target);
  KernelModule kernels(module, *target);
  DenseSet<Operation *> mayFault;
  for (GenericOp op : ops)
    if (emitDispatch(op, *target, kernels))
      mayFault.insert(op->getParentOfType<FunctionOpInterface>());
  for (GenericOp op : ops) {
    // One op's fault spoils the outputs of those that read its own.
    if (mayFault.contains(op->getParentOfType<FunctionOpInterface>()))
      emitFaultMarks(op, kernels);
    op.erase();
  }
  return success();
}

namespace {
struct HistoToGPUPass : histo::impl::HistoToGPUPassBase<HistoToGPUPass> {
  void runOnOperation() override {
    if (failed(verifyReadyToLower(getOperation())) ||
        failed(lowerModule(getOperation())))
      signalPassFailure();
  }
};
} // namespace
