//===- CountingSort.h - Places by bin, for several tasks --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_CPU_COUNTINGSORT_H
#define HISTO_LIB_CONVERSION_CPU_COUNTINGSORT_H

#include "CPU/Workers.h"
#include "Common/Binner.h"

namespace mlir::histo {

/// Each task counts a stretch of the samples. The counts then become the place
/// of each task's first sample in each bin, and the tasks walk their stretches
/// again. Places are i32.
class CountingSort {
public:
  CountingSort(const Workers &workers, Expr samples, Expr bins);

  Temporary getCursors() const { return {e.getI32Type(), tasks * stride}; }

  /// `finishBin` gets each bin in turn, with where it starts and ends, and
  /// returns where the next is to start. `finishAll` gets the last of those.
  void count(Array cursors, SampleReader read,
             function_ref<Expr(Expr bin, Expr start, Expr end)> finishBin,
             function_ref<void(Expr end)> finishAll) const;
  /// Gives each sample the next place of its bin, or -1 if it is dropped.
  void advance(Array cursors, SampleReader read,
               function_ref<void(Expr sample, const Contribution &, Expr place)>
                   use) const;

private:
  const Workers &workers;
  Emitter &e;
  Expr samples, bins, tasks, stride;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_CPU_COUNTINGSORT_H
