//===- NVVM.h - The parts of the lowering to PTX ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_NVVM_NVVM_H
#define HISTO_LIB_CONVERSION_NVVM_NVVM_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/IR/Module.h"

namespace mlir::histo {

/// Expands the grid barriers and co-residency checks under `root` to `scf`.
void expandGridBarriers(Operation *root);

/// Adds the patterns for the other kernel ops.
void populateKernelOpPatterns(const LLVMTypeConverter &converter,
                              RewritePatternSet &patterns);

/// The bitcode of NVIDIA's math library. Empty if the build did not find it.
llvm::StringRef getLibdevice();

/// Defines the functions of it that `module` calls, to be inlined. Returns
/// whether that worked.
bool linkLibdevice(llvm::Module &module);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_NVVM_NVVM_H
