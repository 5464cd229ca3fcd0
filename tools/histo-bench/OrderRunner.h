//===- OrderRunner.h - Times a sort, rows or quantiles ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_ORDERRUNNER_H
#define HISTO_TOOLS_HISTO_BENCH_ORDERRUNNER_H

#include "HistoCall.h"
#include "QuantilePeers.h"
#include "Report.h"
#include "llvm/Support/Regex.h"

namespace bench {

/// Each `run` checks and times one case beside its peers, if its label matches.
class OrderRunner {
public:
  OrderRunner(HistoPrograms &programs, Result blank, const llvm::Regex &filter)
      : programs(programs), blank(std::move(blank)), filter(filter) {}

  void runSort(int64_t samples, int64_t bins, Shape shape);
  /// The sort of a router that pads each expert's tokens.
  void runRouting(int64_t tokens, int64_t align, bool hasTileBins, Shape shape);
  void runRows(int64_t count, int64_t width, int64_t bins, Shape shape);
  /// Rows that are gathered from a table, and scaled.
  void runMessages(int64_t edges, int64_t width, int64_t nodes, Shape shape);
  void runQuantiles(const QuantileJob &job);

  /// Labels start with this.
  std::string prefix;
  std::vector<Result> results;

private:
  std::optional<Case> startCase(const std::string &name, SampleType type,
                                int64_t bins, int64_t elements,
                                Shape shape) const;
  /// Adds a result. Its read is that of the first argument.
  Result &time(const std::string &source,
               const std::vector<mlir::histo::Argument> &arguments,
               const Case &cell);

  HistoPrograms &programs;
  Result blank;
  const llvm::Regex &filter;
};

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_ORDERRUNNER_H
