//===- FoldKernels.h - The kernels of histo.segment -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_AFTERCOUNT_FOLDKERNELS_H
#define HISTO_LIB_CONVERSION_GPU_AFTERCOUNT_FOLDKERNELS_H

#include "Common/Rows.h"
#include "GPU/AfterCount/RadixSort.h"
#include "GPU/Combiner/Totals.h"

namespace mlir::histo {

/// Equal parts of the sorted rows. Thousands of blocks may have rows of one
/// frequent bin, and an f32 output would drift under all their atomics. So each
/// part first sums the bin of its first row apart, and then adds that once.
struct Parts {
  Expr count, rows;
  /// A row for each part.
  Array sums;
};

/// The kernels of one fold.
class FoldKernels {
public:
  FoldKernels(Launches &launches, const Rows &rows, const Fold &fold)
      : launches(launches), e(launches.e), rows(rows), fold(fold),
        totals(e, fold.totals) {}

  void gather(const SortedIds &sorted) { gather(sorted, /*parts=*/nullptr); }
  /// The same, for a sum of f32.
  void gatherInParts(const SortedIds &sorted, const Parts &parts);
  void scatter(bool isShared);

  /// The most totals with which `scatter` can be shared.
  static int64_t getSharedCells(TargetAttr target, ArrayRef<Total> totals);

private:
  /// The states of a thread's neighbouring columns.
  using Strip = SmallVector<State, 4>;
  using Sink = function_ref<void(Expr bin, Expr column, const State &)>;

  std::string getRole(StringRef step) const {
    return (step + "_" + fold.role).str();
  }
  State getState(Expr element, Expr bin, Expr column) const {
    return totals.fromUpdates(fold.getUpdates(element, bin, column));
  }
  BufferList declareTotals(int64_t cells) const;
  /// Views them, and clears the first `cells`. It is a block barrier.
  SmallVector<Array> clearTotals(ThreadBlock &block, Expr cells) const;
  void mergeInShared(ArrayRef<Array> arrays, Expr cell,
                     const State &state) const;
  void mergeInto(Expr bin, Expr column, const State &state) const;
  /// Merges into the sums of the part that has the sorted row `first`, if they
  /// are those of `bin`, and otherwise into the output. `parts` may be null.
  void mergeSorted(const SortedIds &sorted, const Parts *parts, Expr first,
                   Expr bin, Expr column, const State &state) const;
  void storeStrip(Expr bin, Expr column, const Strip &strip) const;
  SmallVector<Expr> loadStrip(Expr row, Expr column, int64_t size) const;
  void withStripSize(function_ref<void(int64_t)> body) const;
  void clear(int64_t size);
  void gatherStretch(const SortedIds &sorted, Expr first, Expr end, Expr column,
                     int64_t size, Sink sink) const;
  void gatherInBlock(ThreadBlock &block, const SortedIds &sorted,
                     const Parts *parts, Expr stretch, int64_t size) const;
  void gather(const SortedIds &sorted, const Parts *parts);
  void walkColumn(Expr first, Expr step, Expr column, int64_t depth,
                  Sink sink) const;
  void scatterInBlock(ThreadBlock &block, Expr walkers) const;
  void scatterThroughCache(ThreadBlock &block, Expr walkers) const;

  Launches &launches;
  Emitter &e;
  const Rows &rows;
  const Fold &fold;
  Totals totals;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_AFTERCOUNT_FOLDKERNELS_H
