//===- RunCase.h - Time and check one case ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_RUNCASE_H
#define HISTO_TOOLS_HISTO_BENCH_RUNCASE_H

#include "HistoCall.h"
#include "Report.h"
#include "llvm/Support/Error.h"

namespace bench {

/// What each case is run with.
struct RunOptions {
  /// Fields to force; each gives a result of its own.
  std::vector<std::string> plans;
  /// If this is empty, all peers are timed.
  std::vector<std::string> peers;
  /// Whether to force each tier in turn too, and note the fastest.
  bool triesTiers = false;
};

llvm::Error checkPeers(llvm::ArrayRef<std::string> names);

/// Compiles all that the cases need, on every core.
void preload(llvm::ArrayRef<Result> cases, const RunOptions &options,
             HistoPrograms &programs);

/// Appends a result for each plan. Returns false if a plan did not compile.
bool runCase(Result result, const RunOptions &options, HistoPrograms &programs,
             std::vector<Result> &results);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_RUNCASE_H
