//===- FaultMarks.h - Make a fault show in the outputs ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_HOST_FAULTMARKS_H
#define HISTO_LIB_CONVERSION_GPU_HOST_FAULTMARKS_H

#include "GPU/Host/KernelModule.h"
#include "histo/IR/HistoOps.h"

namespace mlir::histo {

/// Emits, before `op`, a launch for callers that set `markFaults`. If the
/// status word is set, it fills the op's outputs with values that no result
/// has.
void emitFaultMarks(Operation *op, SmallVector<Value> outputs,
                    KernelModule &kernels);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_HOST_FAULTMARKS_H
