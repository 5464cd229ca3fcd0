//===- RadixSort.h - A stable sort, a digit at a time -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_SORT_RADIXSORT_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_SORT_RADIXSORT_H

#include "GPU/Tiers/Common/Launcher.h"
#include "Planning/Parts/RadixSort.h"

namespace mlir::histo {

/// The samples that are not dropped, in scratch memory. Each entry has room for
/// all of its own.
struct SortedItems {
  /// Each one's key, which for a bin is an i32, and anything that moved with
  /// it.
  Array keys, payloads;
  /// For each entry: how many there are.
  Array kept;
};

struct SortItem {
  Expr keep, key, payload = {};
};

/// A stable sort of entries that have fewer than 2^31 samples each.
class RadixSort {
public:
  using ItemReader = function_ref<SortItem(Kernel &, Expr entry, Expr sample)>;

  /// With no `readItem`, it sorts the indices of the op's samples or rows.
  RadixSort(Launcher &launcher, const RadixSortShape &shape,
            ItemReader readItem = nullptr);
  /// For a sort op.
  explicit RadixSort(Launcher &launcher);

  /// Fills the outputs of a sort op whose bins are one digit, and whose samples
  /// fit a tile of `items` for each thread.
  void sortInBlock(int64_t items);
  /// For a sort op, a single pass fills all the outputs, and leaves nothing in
  /// scratch memory. The last of several fills `order` and `position`, unless
  /// bins are padded.
  SortedItems sort();
  /// Has `sort` set that word, which must start as 0, unless the samples are in
  /// order already, with any dropped ones last. It then only counts the others.
  void skipIfSorted(Array word) { isUnsorted = word; }
  /// In a kernel: whether that word is set.
  Expr mustSort() const;
  /// A sample's bin as an i32, or all ones if it is dropped.
  Expr readBin(Kernel &kernel, Expr sample) const;

  const Expr passes;

private:
  struct Pass;
  class Scatter;

  Expr readKey(Kernel &kernel, const Pass &pass, Expr sample) const;
  Expr countSamples(const Pass &pass) const;
  /// The part of a pass that one of its blocks sees.
  Pass forBlock(Pass pass, Expr block) const;
  Expr countPadders() const;
  void countDigits(const Pass &pass);
  void scanTiles(const Pass &pass);
  void scatter(const Pass &pass, int64_t items);
  void run(const Pass &pass);

  Launcher &launcher;
  Emitter &e;
  RadixSortShape shape;
  /// Null if the payloads are indices.
  ItemReader readItem;
  Expr entries, samples;
  /// Null unless the op is a sort.
  const Sorting *outputs;
  Array isUnsorted;
};

/// Launches a kernel that calls `use` for each of `bins`, and for one more,
/// which is empty. It gets where the bin starts among the sorted samples, and
/// how many it has, as i32.
void findBins(Launcher &launcher, const SortedItems &sorted, Expr bins,
              function_ref<void(Expr bin, Expr start, Expr count)> use);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_SORT_RADIXSORT_H
