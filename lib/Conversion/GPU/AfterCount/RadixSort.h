//===- RadixSort.h - A stable sort of ids, a digit at a time ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_AFTERCOUNT_RADIXSORT_H
#define HISTO_LIB_CONVERSION_GPU_AFTERCOUNT_RADIXSORT_H

#include "Common/Sorting.h"
#include "GPU/AfterCount/Launches.h"

namespace mlir::histo {

/// The samples that are not dropped, in scratch memory. All are i32.
struct SortedIds {
  /// Each one's bin, and its index in the input.
  Array bins, indices;
  /// One word: how many there are.
  Array kept;
};

class RadixSort {
public:
  /// A digit has up to this many bits, and one pass sorts as many bins.
  static constexpr int64_t kDigitBits = 9, kMostDigits = 1 << kDigitBits;
  /// One block sorts this many samples in one launch.
  static constexpr int64_t kBlockSamples = 4096;

  /// There are fewer than 2^31 ids, and at least one bin. With `outputs`, a
  /// single pass fills them all. The last of several fills `order` and
  /// `position` unless bins are padded.
  RadixSort(Launches &launches, const RowMajor &ids, Expr bins,
            const Sorting *outputs = nullptr);

  /// Whether tiles of the smaller size are better.
  Expr hasFewSamples() const;
  /// The scratch memory that `sort` holds.
  SmallVector<Room> getRooms() const;

  /// Fills the outputs, for one digit and up to `kBlockSamples`.
  void sortInBlock();
  /// `use` may read the sorted ids, unless the outputs have all that it needs.
  void sort(Expr hasSmallTiles, function_ref<void(const SortedIds &)> use);

  const Expr passes;

private:
  struct Pass;
  class Scatter;

  Expr readKey(const Pass &pass, Expr sample) const;
  std::pair<Expr, Expr> getPart(const Pass &pass, Expr block) const;
  void countDigits(const Pass &pass);
  void scanParts(const Pass &pass);
  void scatter(const Pass &pass, int64_t items);
  void run(Pass pass, Expr hasSmallTiles);

  Launches &launches;
  Emitter &e;
  const RowMajor &ids;
  Expr samples, bins;
  const Sorting *outputs;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_AFTERCOUNT_RADIXSORT_H
