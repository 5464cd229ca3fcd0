//===- HostJIT.h - Compile a module for this CPU ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_COMPILER_HOSTJIT_H
#define HISTO_LIB_COMPILER_HOSTJIT_H

#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/IR/BuiltinOps.h"

#include <map>

namespace mlir::histo {

using HostSymbols = std::map<std::string, void *>;

/// Compiles a module in the LLVM dialect, with `symbols` linked to it.
llvm::Expected<std::unique_ptr<ExecutionEngine>>
compileHostCode(ModuleOp module, HostSymbols symbols,
                llvm::CodeGenOptLevel level);

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_HOSTJIT_H
