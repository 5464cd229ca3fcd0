//===- KernelOps.h - Kernel ops to NVVM and inline PTX --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_NVVM_KERNELOPS_H
#define HISTO_LIB_CONVERSION_NVVM_KERNELOPS_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::histo {

/// Replaces the grid barriers and roll calls under `root` with their protocols,
/// in `scf`.
void expandGridBarriers(Operation *root);

/// Adds the patterns for the other kernel ops.
void populateKernelOpPatterns(const LLVMTypeConverter &converter,
                              RewritePatternSet &patterns);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_NVVM_KERNELOPS_H
