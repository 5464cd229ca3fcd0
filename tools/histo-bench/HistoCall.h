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
  /// A number in the first variant that runs.
  int64_t getField(llvm::StringRef name, int64_t otherwise) const;
  Aim getAim(const Job &job) const;

  Work work;
  /// The variants that are launched, separated by semicolons.
  std::string variant;
  int64_t scratchBytes = 0;
};

/// Compiles each distinct program once.
class HistoPrograms {
public:
  explicit HistoPrograms(mlir::histo::CompileOptions options)
      : options(std::move(options)) {}

  /// Returns nothing, after a diagnostic, if `plan` does not suit the job.
  std::optional<PreparedHisto> prepare(const Job &job, const std::string &plan,
                                       const Buffers &buffers);
  std::optional<PreparedHisto>
  prepare(const std::string &source, const std::string &plan, bool raises,
          const std::vector<mlir::histo::Argument> &arguments);

private:
  mlir::histo::CompileOptions options;
  llvm::StringMap<std::unique_ptr<mlir::histo::Program>> programs;
};

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_HISTOCALL_H
