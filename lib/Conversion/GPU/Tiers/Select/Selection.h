//===- Selection.h - What the quantile tiers share --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_SELECTION_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_SELECTION_H

#include "GPU/Tiers/Common/Launcher.h"
#include "GPU/Tiers/Select/RadixSelect.h"
#include "GPU/Tiers/Select/SortingNetwork.h"
#include "Planning/Tiers/Select.h"

namespace mlir::histo {

inline Keyed readKeyed(const Kernel &kernel, Expr entry, Expr index) {
  return kernel.host.quantiles->getKeyed(kernel.read(entry, index));
}

/// It also reports the faults that the host could not see.
Target findTarget(const Kernel &kernel, const Census &census, Expr number);

/// That of a run which a network has sorted, whose first `kept` keys count.
Census takeCensus(const SortingNetwork &network, Expr row, Expr kept);
/// A group writes all the quantiles of such a run.
void writeFromSorted(const SortingNetwork &network, const Census &census);

struct Selected {
  Target target;
  RadixSelect::Found found;
};
/// Hands each of the thread's samples to its argument.
using SampleSource = function_ref<void(function_ref<void(const Keyed &)>)>;
/// The group of `radix` finds one quantile of the `length` samples of a row.
Selected selectByDigits(const Kernel &kernel, RadixSelect &radix, Expr row,
                        Expr length, Expr number, SampleSource forEachSample);

/// The least index of a kept sample with that key, among every `step`th from
/// `first` to `end`, as an i64. It is all ones if there is none.
Expr findFirstWithKey(const Kernel &kernel, Expr entry, Expr first, Expr end,
                      Expr step, Expr wanted);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_SELECTION_H
