//===- Selection.h - What the kernels of histo.quantile share ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_SELECTION_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_SELECTION_H

#include "GPU/Tiers/Common/Launcher.h"
#include "Planning/Tiers/Select.h"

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

/// Calls `use` with the key of each of the thread's samples, and whether it is
/// kept.
void forEachKey(Kernel &kernel, const Team &team,
                function_ref<void(Expr key, Expr keep)> use);

/// The least index of a kept sample with that key, among those of the thread,
/// as an i64. It is all ones if there is none.
Expr findFirstWithKey(Kernel &kernel, const Team &team, Expr wanted);

/// Reports a fraction that is out of range, if the host could not see it.
void checkFraction(Kernel &kernel, Expr number);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_SELECTION_H
