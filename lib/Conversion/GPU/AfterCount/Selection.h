//===- Selection.h - What the kernels of histo.quantile share ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_AFTERCOUNT_SELECTION_H
#define HISTO_LIB_CONVERSION_GPU_AFTERCOUNT_SELECTION_H

#include "Common/Quantiles.h"
#include "GPU/AfterCount/Launches.h"

namespace mlir::histo {

/// The least of an unsigned integer over a warp, all of which calls this.
Expr findLeastInWarp(const ThreadBlock &block, Expr value);
/// The same over a block, with a barrier. `ofWarps` is shared memory for an i64
/// for each warp.
Expr findLeastInBlock(const ThreadBlock &block, Expr value, Array ofWarps);

/// Which counter has a rank, the rank among its own samples, and their number.
struct Place {
  Expr counter, rank, count;
};
/// `rank` is less than the sum of the counts, and of their type.
Place findRank(ArrayRef<Expr> counts, Expr rank);

/// A warp or a whole block finds each quantile, in one launch.
void selectInTeams(Launches &launches, const Quantiles &quantiles,
                   bool areWarps);

/// Many blocks share each entry, in a launch for each digit.
void selectInGrid(Launches &launches, const Quantiles &quantiles);
SmallVector<Requirement> requireGrid(Launches &launches,
                                     const Quantiles &quantiles);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_AFTERCOUNT_SELECTION_H
