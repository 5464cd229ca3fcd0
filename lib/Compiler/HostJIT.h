//===- HostJIT.h - Compile host code in this process ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_COMPILER_HOSTJIT_H
#define HISTO_LIB_COMPILER_HOSTJIT_H

#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::histo {

/// Compiles a module in the LLVM dialect, with the runtime linked to it.
llvm::Expected<std::unique_ptr<ExecutionEngine>>
compileHostCode(ModuleOp module);

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_HOSTJIT_H
