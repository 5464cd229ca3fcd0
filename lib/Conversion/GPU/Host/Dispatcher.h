//===- Dispatcher.h - Launch the first variant that can run -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_HOST_DISPATCHER_H
#define HISTO_LIB_CONVERSION_GPU_HOST_DISPATCHER_H

#include "GPU/Device/KernelModule.h"
#include "histo/IR/HistoOps.h"

namespace mlir::histo {

/// Emits the kernels of a planned op and, before it, the host code.
void emitDispatch(StructuredOp op, TargetAttr target, KernelModule &kernels);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_HOST_DISPATCHER_H
