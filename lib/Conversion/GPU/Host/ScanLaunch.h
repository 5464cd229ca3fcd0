//===- ScanLaunch.h - The kernels of histo.scan -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_HOST_SCANLAUNCH_H
#define HISTO_LIB_CONVERSION_GPU_HOST_SCANLAUNCH_H

#include "GPU/Host/KernelModule.h"
#include "histo/IR/HistoOps.h"

namespace mlir::histo {

/// Emits the kernels of `op`, and before it the host code that launches them.
void emitScan(ScanOp op, TargetAttr target, KernelModule &kernels);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_HOST_SCANLAUNCH_H
