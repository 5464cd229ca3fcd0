//===- SortingNetwork.h - Sorts in registers --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_SORTINGNETWORK_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_SORTINGNETWORK_H

#include "GPU/Tiers/Common/Kernel.h"

namespace mlir::histo {

/// Each group of a block's threads sorts a run of keys, and leaves it in shared
/// memory. All the threads of the block make each call that is not `const`.
/// Numbers other than keys are i32.
class SortingNetwork {
public:
  /// A group has `size` threads, a power of two, and each of them `items` keys.
  /// If groups `interleave`, neighbouring threads are in neighbouring groups.
  SortingNetwork(Kernel &kernel, int64_t items, Expr size, bool interleave);

  /// `read` gets an index below `length`. It gets one a second time, with
  /// `isNew` false, in place of each that is beyond. No run is below
  /// `shortest`.
  void sort(Expr length, function_ref<Expr(Expr index, Expr isNew)> read,
            int64_t shortest = 0);
  Expr sum(Expr own);
  Expr findLeast(Expr own);

  /// The key of a rank.
  Expr get(Expr rank) const;
  /// How many of the first `length` keys are not the greatest.
  Expr countBelowGreatest(Expr length) const;
  /// Shares `count` iterations among the group.
  void forEachInGroup(Expr count, function_ref<void(Expr)> body) const {
    e.loop(member.to(count.getType()), count, size.to(count.getType()), body);
  }

  Kernel &kernel;
  Emitter &e;
  const Expr size, groups;
  /// The thread's group, and its number there.
  Expr group, member;

private:
  void exchange(Expr distance, bool isMirrored);
  void storeKeys();
  Expr reduce(Expr own, Expr identity, function_ref<void(Array, Expr)> merge);

  const Keys &keys;
  int64_t items;
  /// The thread, and how far it is from the next of its group.
  Expr thread, stride;
  Array sorted;
  SmallVector<Variable> own;
  /// Whether any group that has a thread in this warp has a run.
  Expr isBusy;
};

/// A run of keys in memory.
struct KeyRun {
  /// An index, and an i32.
  Expr start, length;
};

/// Each thread for which `hasRun` holds brings a run of `array`, no longer than
/// the block can sort. Groups of the fitting size sort them all, and call `use`
/// with the run and the thread that brought it.
void forEachSortedRun(
    Kernel &kernel, Array array, Expr hasRun, const KeyRun &run,
    function_ref<void(const SortingNetwork &, const KeyRun &, Expr owner)> use);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_SORTINGNETWORK_H
