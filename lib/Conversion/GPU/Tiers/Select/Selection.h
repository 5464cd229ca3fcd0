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

/// Which counter has a rank, the rank among its own samples, and their number.
struct Place {
  Expr counter, rank, count;
};
/// `rank` is less than the sum of the counts, and of their type.
Place findRank(ArrayRef<Expr> counts, Expr rank);

/// Calls `use` with what `read` makes of each of the thread's samples, and with
/// that sample's index. The variant's layout must have no vector loads.
void forEachByIndex(Kernel &kernel, const ThreadGroup &threadGroup,
                    function_ref<Expr(const Contribution &)> read,
                    function_ref<void(Expr value, Expr index)> use);

/// The least index of a kept sample with that key, among those of the thread,
/// as an i64. It is all ones if there is none.
Expr findFirstWithKey(Kernel &kernel, const ThreadGroup &threadGroup,
                      Expr wanted);

/// Reports a fraction that is out of range, if the host could not see it.
void checkFraction(Kernel &kernel, Expr number);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_SELECTION_H
