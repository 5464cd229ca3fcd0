//===- RadixSort.h - A stable sort of ids, a digit at a time ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_SORT_RADIXSORT_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_SORT_RADIXSORT_H

#include "GPU/Tiers/Common/Launcher.h"

namespace mlir::histo {

/// The samples that are not dropped, in scratch memory. All are i32.
struct SortedIds {
  /// Each one's bin, and its index in the input.
  Array bins, indices;
  /// One word: how many there are.
  Array kept;
};

/// Sorts the samples of a sort op by their bins, or the rows of a histogram by
/// the rows of its output. There are fewer than 2^31.
class RadixSort {
public:
  explicit RadixSort(Launcher &launcher);

  /// Fills the outputs of a sort op whose bins are one digit, and whose samples
  /// fit a tile of `items` for each thread.
  void sortInBlock(int64_t items);
  /// For a sort op, a single pass fills all the outputs, and leaves nothing in
  /// scratch memory. The last of several fills `order` and `position`, unless
  /// bins are padded.
  SortedIds sort();

  const Expr passes;

private:
  struct Pass;
  class Scatter;

  Expr readKey(Kernel &kernel, const Pass &pass, Expr sample) const;
  std::pair<Expr, Expr> getPart(const Pass &pass, Expr block) const;
  void countDigits(const Pass &pass);
  void scanParts(const Pass &pass);
  void scatter(const Pass &pass, int64_t items);
  void run(const Pass &pass);

  Launcher &launcher;
  Emitter &e;
  Expr samples, bins;
  /// Null for rows.
  const Sorting *outputs;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_SORT_RADIXSORT_H
