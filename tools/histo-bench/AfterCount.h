//===- AfterCount.h - The suites of the ops after the count -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_AFTERCOUNT_H
#define HISTO_TOOLS_HISTO_BENCH_AFTERCOUNT_H

#include "histo/Compiler/Program.h"

#include <functional>
#include <string>
#include <vector>

namespace bench {

/// Each prints its own table.
inline const std::vector<std::string> kAfterCountSuites = {"order", "rows",
                                                           "quantiles"};

/// Runs the cases whose labels are wanted. Returns false if a result is wrong.
bool runAfterCount(
    const std::string &suite, const mlir::histo::CompileOptions &options,
    const std::function<bool(const std::string &label)> &isWanted);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_AFTERCOUNT_H
