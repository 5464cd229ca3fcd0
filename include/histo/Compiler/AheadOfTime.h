//===- AheadOfTime.h - Compile to files -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_COMPILER_AHEADOFTIME_H
#define HISTO_COMPILER_AHEADOFTIME_H

#include "histo/Compiler/Program.h"

namespace mlir::histo {

/// One PTX module with every kernel of `source`, or nothing after an error.
HISTO_EXPORT std::optional<std::string>
compileToPTX(const std::string &source, const CompileOptions &options);

/// `source` in generic form, with dispatches that IREE can compile in place of
/// each of histo's ops, or nothing after an error.
HISTO_EXPORT std::optional<std::string>
compileForIree(const std::string &source, const CompileOptions &options);

/// What to make a C function of each public function for.
struct Library {
  /// These take the place of the options' chip. One that is empty is the CPU.
  std::vector<std::string> chips;
  /// If not empty, the C name of the only function.
  std::string name;
};

/// An object file that links against the runtime, or nothing after an error.
HISTO_EXPORT std::optional<std::string>
compileToObject(const std::string &source, const CompileOptions &options,
                const Library &library);

/// The header that goes with it.
HISTO_EXPORT std::optional<std::string>
compileToHeader(const std::string &source, const CompileOptions &options,
                const Library &library);

} // namespace mlir::histo

#endif // HISTO_COMPILER_AHEADOFTIME_H
