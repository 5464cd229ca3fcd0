//===- Descriptor.h - The IR that a descriptor stands for -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_BUILDER_DESCRIPTOR_H
#define HISTO_LIB_BUILDER_DESCRIPTOR_H

#include "histo/Compiler/Program.h"
#include "llvm/Support/Error.h"

namespace mlir::histo {

/// Refuses only what cannot be built; the ops' verifiers find the other faults.
llvm::Expected<std::string> getSource(const HistoDescriptor &descriptor);

/// Whether one of the named ops says all that the descriptor does.
bool isNamedOp(const HistoDescriptor &descriptor);

/// The function that a descriptor stands for, once that has been checked.
llvm::Expected<std::string> buildFunction(const HistoDescriptor &descriptor);

HistoType toHistoType(ElementType type);

} // namespace mlir::histo

#endif // HISTO_LIB_BUILDER_DESCRIPTOR_H
