//===- HistoCall.h - A job as a histo program -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_HISTOCALL_H
#define HISTO_TOOLS_HISTO_BENCH_HISTOCALL_H

#include "Device.h"
#include "histo/Compiler/Program.h"
#include "llvm/ADT/StringMap.h"

namespace bench {

struct PreparedHisto {
  Work work;
  /// The variant that runs; known once `work` has been called.
  std::shared_ptr<std::string> variant;
};

/// Compiles each distinct program once.
class HistoPrograms {
public:
  explicit HistoPrograms(std::string chip) : chip(std::move(chip)) {}

  /// Returns nothing, after a diagnostic, if `plan` does not suit the job.
  std::optional<PreparedHisto> prepare(const Job &job, const std::string &plan,
                                       void *input, void *counts);

private:
  std::string chip;
  llvm::StringMap<std::unique_ptr<mlir::histo::Program>> programs;
};

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_HISTOCALL_H
