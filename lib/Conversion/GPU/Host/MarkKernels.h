//===- MarkKernels.h - Find faults and mark outputs -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_HOST_MARKKERNELS_H
#define HISTO_LIB_CONVERSION_GPU_HOST_MARKKERNELS_H

#include "Common/Emitter.h"

namespace mlir::histo {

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

#endif // HISTO_LIB_CONVERSION_GPU_HOST_MARKKERNELS_H
