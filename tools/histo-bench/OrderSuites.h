//===- OrderSuites.h - Sorts, rows and quantiles ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_ORDERSUITES_H
#define HISTO_TOOLS_HISTO_BENCH_ORDERSUITES_H

#include "HistoCall.h"
#include "Report.h"
#include "histo/Planning/TierTraits.h"
#include "llvm/Support/Regex.h"

#include <string>
#include <vector>

namespace bench {

/// Each prints its own table. The last also has cases that count.
inline const std::vector<std::string> kOrderSuites = {
    "order", "rows", "quantiles", "combinations"};

/// Runs the cases of `blank`'s suite whose labels match, with its forced plan.
std::vector<Result> runOrderSuite(const Result &blank, const Seeds &seeds,
                                  const mlir::histo::CompileOptions &options,
                                  const llvm::Regex &filter,
                                  llvm::raw_ostream &table);

/// The microseconds of a plan of that tier on so many samples in all: rows of
/// 16, or one entry. Empty if its result is wrong.
std::optional<double> timeOrderTier(HistoPrograms &programs,
                                    const mlir::histo::TierTraits &tier,
                                    const std::string &plan, int64_t samples,
                                    Shape shape);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_ORDERSUITES_H
