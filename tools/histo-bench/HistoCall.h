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

#include <mutex>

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

  /// Compiles the program and the kernels that the job needs, and says quietly
  /// whether `plan` suits it. Several threads may call this at once.
  bool preload(const Job &job, const std::string &plan);

private:
  struct Compiled {
    std::once_flag once;
    std::unique_ptr<mlir::histo::Program> program;
    std::string diagnostics;
  };
  const Compiled &compile(const std::string &source, const std::string &plan,
                          bool raises);

  const mlir::histo::CompileOptions options;
  std::mutex mutex;
  llvm::StringMap<Compiled> programs;
};

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_HISTOCALL_H
