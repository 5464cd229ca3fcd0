//===- Report.h - Results as JSON lines and as a table --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_REPORT_H
#define HISTO_TOOLS_HISTO_BENCH_REPORT_H

#include "Case.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"

#include <optional>

namespace bench {

struct PeerResult {
  std::string name;
  double microseconds;
  bool correct;
};

struct Result {
  std::string suite;
  Case cell;
  std::string gpu;
  /// The fields that were forced, and the variant that ran.
  std::string forced, plan;
  bool correct = false;
  /// Those that have a call for the case.
  std::vector<PeerResult> peers = {};
  int64_t scratchBytes = 0;
  /// Median microseconds.
  double histo = 0, read = 0;
  /// If the case has one.
  std::optional<double> yardstick = std::nullopt;
  /// The plans that were forced to compare the default one with.
  std::vector<PeerResult> tiers = {};
};

/// What --filter matches.
std::string getLabel(const Case &cell);

void printJSONLine(llvm::raw_ostream &os, const Result &result);

/// A Markdown table for each suite, with the shapes of a case in one row. Cases
/// that have a yardstick get a row each, the slowest first.
void printTables(llvm::raw_ostream &os, llvm::ArrayRef<Result> results);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_REPORT_H
