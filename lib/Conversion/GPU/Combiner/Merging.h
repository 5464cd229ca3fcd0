//===- Merging.h - Merge updates before they reach memory -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_COMBINER_MERGING_H
#define HISTO_LIB_CONVERSION_GPU_COMBINER_MERGING_H

#include "GPU/Combiner/Totals.h"
#include "GPU/Device/ThreadBlock.h"

namespace mlir::histo {

/// Warp aggregation: the lowest lane that updates a bin gets the updates of
/// them all, and the others keep nothing. The lanes must share an entry.
Update mergeInWarp(const ThreadBlock &block, const Totals &totals,
                   const Update &update);

/// Whether several lanes update the bin of the first lane that updates any. It
/// is a cheap guess at whether merging pays, and the same for all the lanes.
Expr isCrowded(Emitter &e, const Update &update);
Update mergeInWarpIf(Expr condition, const ThreadBlock &block,
                     const Totals &totals, const Update &update);

/// If most of the warp has runs of one bin, merges each and hands on the
/// result: within a thread's `updates`, and then across lanes. Every lane calls
/// this, with kNoBin for what it drops. The `hot` bin does not count as a run.
void mergeRuns(const ThreadBlock &block, const Totals &totals,
               ArrayRef<Update> updates, Expr hot,
               function_ref<void(ArrayRef<Update>)> handle,
               Emitter::Body otherwise);

/// For each group, one bin whose updates a thread merges in its registers.
class HeldBins {
public:
  /// With `mergesInWarp`, the lanes of a warp must share a batch entry.
  HeldBins(const ThreadBlock &block, ArrayRef<GroupOutputs> outputs,
           bool mergesInWarp);

  /// These take an update, and return what has to go to memory now. The first
  /// holds the latest bin, and the second the latest to come twice in a row.
  Update holdLatest(const Update &update) const;
  Update holdRepeated(const Update &update) const;

  /// These three hold a bin in fewer instructions, for lanes that do not merge
  /// with each other. This notes the bin of an update, for `switchIfRepeated`.
  void remember(const Update &update) const;
  /// If the last two bins that were noted are the update's, starts to hold that
  /// bin. It calls `handle` with the old one, in a branch that only some lanes
  /// take.
  void switchIfRepeated(const Update &update, UpdateHandler handle) const;
  /// Merges an update to the held bin, and returns any other.
  Update mergeIfHeld(const Update &update) const;

  /// Every thread must call this once it has no more updates.
  void release(UpdateHandler handle) const;
  /// The same for one group, which can then go on.
  Update release(unsigned group) const;

private:
  struct Held {
    const Totals &totals;
    Variable bin, previous, earlier;
    SmallVector<Variable> state;
  };

  Update hold(const Update &update, Expr bin, Expr replaces) const;

  const ThreadBlock &block;
  Emitter &e;
  bool mergesInWarp;
  std::vector<Held> groups;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_COMBINER_MERGING_H
