//===- Tune.h - Measure the costs that the planner uses ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_TUNE_H
#define HISTO_TOOLS_HISTO_BENCH_TUNE_H

#include "HistoCall.h"
#include "histo/Tools/Gpu.h"
#include "llvm/Support/Error.h"

namespace bench {

/// Tries plans for each tier for many bins, and writes the costs of the best.
llvm::Error tune(HistoPrograms &programs, const mlir::histo::Gpu &gpu,
                 llvm::raw_ostream &os);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_TUNE_H
