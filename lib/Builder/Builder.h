//===- Builder.h - The IR of a request or a descriptor ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_BUILDER_BUILDER_H
#define HISTO_LIB_BUILDER_BUILDER_H

#include "histo/Builder/Request.h"
#include "histo/Compiler/Program.h"
#include "llvm/Support/Error.h"

namespace mlir::histo {

/// The forms must be those that the request takes. The ops' verifiers find the
/// other faults.
Source getSource(const Request &request, const Forms &forms);

/// Refuses only what cannot be built.
llvm::Expected<Source> getSource(const HistoDescriptor &descriptor);

/// The text of the IR. It is empty if that cannot be built.
std::string print(const Source &source);

HistoType toHistoType(ElementType type);

} // namespace mlir::histo

#endif // HISTO_LIB_BUILDER_BUILDER_H
