//===- Libdevice.h - NVIDIA's math library ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_NVVM_LIBDEVICE_H
#define HISTO_LIB_CONVERSION_NVVM_LIBDEVICE_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::histo {

/// Its bitcode, or nothing if the build did not find it.
llvm::StringRef getLibdevice();

/// Defines the functions of it that `module` calls, to be inlined. Returns
/// whether that worked.
bool linkLibdevice(llvm::Module &module);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_NVVM_LIBDEVICE_H
