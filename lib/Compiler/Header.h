//===- Header.h - Declare compiled functions in C ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_COMPILER_HEADER_H
#define HISTO_LIB_COMPILER_HEADER_H

#include "Signature.h"

namespace mlir::histo {

/// Why a C or C++ program could not have a function of this name, if so.
std::optional<StringRef> findFaultInName(StringRef name);

/// `chips` says what the functions were compiled for.
void printHeader(raw_ostream &os, ArrayRef<Signature> functions,
                 ArrayRef<std::string> chips);

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_HEADER_H
