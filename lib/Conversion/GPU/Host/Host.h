//===- Host.h - The steps that make the host code ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_HOST_HOST_H
#define HISTO_LIB_CONVERSION_GPU_HOST_HOST_H

#include "GPU/Device/KernelModule.h"
#include "GPU/Tiers/Common/SideJobs.h"
#include "histo/IR/HistoOps.h"

namespace mlir::histo {

/// Replaces a planned op with its kernels, and the code that launches them.
void emitDispatch(StructuredOp op, TargetAttr target, KernelModule &kernels,
                  SideJobs &sideJobs);

/// The functions that calls join to one with an op that `isWanted`.
SetVector<Operation *>
findJoinedFunctions(ModuleOp module, function_ref<bool(Operation *)> isWanted);

/// Replaces each temporary under `root` with scratch memory.
void lowerTemporaries(Operation *root, TargetAttr target);

/// Lets each iteration of any loop round `op` reuse the same scratch memory.
void reuseScratchInLoops(Operation *op);

/// Whether `op` has bounds, edges or fractions that only a kernel can check.
bool mayFault(Operation *op);

/// Emits launches that check those. A fault sets the word `flag`, unless that
/// is null. With `marks`, the outputs that it touches become NaN, or the least
/// signed integer.
void emitOperandChecks(Emitter &e, Operation *op, Value flag, bool marks);

/// Emits a launch that marks every element of `outputs` in that way, if
/// `readFlag`, which runs in the kernel, gives other than 0.
void emitMarksIf(Emitter &e, ArrayRef<Value> outputs,
                 function_ref<Expr()> readFlag);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_HOST_HOST_H
