//===- Arguments.h - Check and pack the arguments of a call -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_COMPILER_ARGUMENTS_H
#define HISTO_LIB_COMPILER_ARGUMENTS_H

#include "histo/Compiler/Program.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::histo {

/// The 64-bit words that a HistoBody takes.
using PackedArguments = SmallVector<int64_t, 48>;

/// Fails `call` with HistoInvalidArgument, and returns false.
bool reject(HistoCall &call, const Twine &message);

/// Rejects the call if an argument contradicts what is static in its parameter.
bool pack(ArrayRef<Parameter> parameters, ArrayRef<HistoArgument> arguments,
          PackedArguments &words, HistoCall &call);

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_ARGUMENTS_H
