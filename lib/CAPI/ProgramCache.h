//===- ProgramCache.h - Programs in memory ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CAPI_PROGRAMCACHE_H
#define HISTO_LIB_CAPI_PROGRAMCACHE_H

#include "histo/Compiler/Program.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <mutex>

namespace mlir::histo {

using SharedProgram = std::shared_ptr<const Program>;

/// The program under `key`, or else what `compile` gives, which may be null.
/// Threads that miss together compile once.
SharedProgram findOrCompile(const std::string &key,
                            llvm::function_ref<SharedProgram()> compile);

} // namespace mlir::histo

/// The C API's handle to one of those.
struct HistoProgram {
  mlir::histo::SharedProgram program;
  mlir::histo::Source source;
  std::vector<HistoParameter> parameters;
  /// The source is printed when it is first asked for.
  mutable std::once_flag isPrinted = {};
  mutable std::string text = {};
};

#endif // HISTO_LIB_CAPI_PROGRAMCACHE_H
