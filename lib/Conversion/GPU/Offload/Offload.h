//===- Offload.h - The steps of histo-offload -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_OFFLOAD_OFFLOAD_H
#define HISTO_LIB_CONVERSION_GPU_OFFLOAD_OFFLOAD_H

#include "GPU/Device/KernelModule.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::histo {

/// Replaces a loop that has no results with a launch.
void launchInParallel(scf::ParallelOp loop);

/// Replaces each copy and `linalg` op with parallel loops, or with a launch.
LogicalResult lowerLinalg(func::FuncOp function);

/// Replaces each loop or access of the host with a launch, but for the loads
/// that can as well be done later.
void launchLoops(func::FuncOp function);

/// Moves those loads into the kernels that use them.
void sinkLoads(func::FuncOp function);

/// Has the host wait for the values of the loads that it needs itself.
void readBackLoads(func::FuncOp function);

/// Whether the host has the same elements as the device.
inline bool isHostConstant(Value array) {
  return array.getDefiningOp<memref::GetGlobalOp>() != nullptr;
}

/// Says that `op` runs on the GPU, but slowly.
inline void remarkUntuned(Operation *op, StringRef how) {
  emitRemark(op->getLoc(), "'")
      << op->getName() << "' is not tuned: it runs " << how;
}

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_OFFLOAD_OFFLOAD_H
