//===- HistoToGPU.cpp - A plan to kernels and launches --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/IndexSpace.h"
#include "GPU/Host/Host.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Planning/Workload.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOTOGPUPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static LogicalResult verifyPlan(StructuredOp op, TargetAttr target) {
  if (!expandPlan(op))
    return op.emitOpError("has no plan; run the histo-select passes first");
  FailureOr<std::vector<Variant>> plan = getPlan(op);
  if (failed(plan))
    return failure();
  for (const Variant &variant : *plan) {
    if (std::optional<StringRef> field = variant.findMissingField(
            !op.getBody()->getOps<RangeBinOp>().empty()))
      return op.emitOpError("has a plan without '")
             << *field << "'; run the histo-select passes first";
    if (failed(Workload::verify(op, variant, target)))
      return failure();
  }
  return success();
}

/// Makes a kernel of what histo-offload or histo-mark-faults left.
static void outline(gpu::LaunchOp op, KernelModule &kernels) {
  Emitter e(op);
  int64_t threads = getConstantIntValue(op.getBlockSizeX()).value_or(1);
  SymbolRefAttr name =
      kernels.declare(op, threads == 1 ? "serial" : "parallel", threads, 1);
  Expr blocks = e.wrap(op.getGridSizeX());
  e.setInsertionPointAfter(op);
  SmallVector<Value> args = kernels.define(name, op);
  e.when(blocks != 0, [&] {
    LaunchOp::create(e, name, /*cooperative=*/false, threads, e.index(0),
                     blocks, args);
  });
}

static LogicalResult lowerModule(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<StructuredOp>(op) ||
        (isa<gpu::LaunchOp, memref::AllocOp>(op) && isOnDevice(op)))
      ops.push_back(op);
  });
  if (ops.empty())
    return success();
  FailureOr<TargetAttr> target = getTarget(module);
  if (failed(target))
    return failure();
  for (Operation *op : ops) {
    if (op->getParentWithTrait<OpTrait::SymbolTable>() != module)
      return op->emitOpError("is in a nested module; run the pass on that one");
    if (auto planned = dyn_cast<StructuredOp>(op);
        planned && failed(verifyPlan(planned, *target)))
      return failure();
    if (!isa<gpu::LaunchOp>(op))
      reuseScratchInLoops(op);
  }

  llvm::erase_if(ops, llvm::IsaPred<memref::AllocOp>);
  DenseMap<Operation *, SideJobs> sideJobs;
  for (Operation *op : SmallVector(ops)) {
    auto planned = dyn_cast<StructuredOp>(op);
    if (!planned)
      continue;
    // The op's kernels copy these launches, so they are outlined last.
    for (gpu::LaunchOp launch :
         sideJobs.try_emplace(op, planned).first->second.getLaunches()) {
      llvm::erase(ops, launch);
      ops.push_back(launch);
    }
  }
  lowerTemporaries(module, *target);
  KernelModule kernels(module, *target);
  for (Operation *op : ops)
    if (auto launch = dyn_cast<gpu::LaunchOp>(op))
      outline(launch, kernels);
    else
      emitDispatch(cast<StructuredOp>(op), *target, kernels,
                   sideJobs.find(op)->second);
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
