//===- OrderSuites.h - Sorts, rows and quantiles ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_ORDERSUITES_H
#define HISTO_TOOLS_HISTO_BENCH_ORDERSUITES_H

#include "HistoCall.h"
#include "histo/Planning/TierTraits.h"

#include <functional>
#include <string>
#include <vector>

namespace bench {

/// Each prints its own table.
inline const std::vector<std::string> kOrderSuites = {"order", "rows",
                                                      "quantiles"};

/// Runs the cases whose labels are wanted. Returns false if a result is wrong.
bool runOrderSuite(
    const std::string &suite, const mlir::histo::CompileOptions &options,
    const std::string &plan,
    const std::function<bool(const std::string &label)> &isWanted);

/// The microseconds of a plan of that tier on so many samples in all: rows of
/// 16, or one entry. Empty if its result is wrong.
std::optional<double> timeOrderTier(HistoPrograms &programs,
                                    const mlir::histo::TierTraits &tier,
                                    const std::string &plan, int64_t samples,
                                    Shape shape);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_ORDERSUITES_H
