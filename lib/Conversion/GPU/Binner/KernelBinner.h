//===- KernelBinner.h - From a point to its updates -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_BINNER_KERNELBINNER_H
#define HISTO_LIB_CONVERSION_GPU_BINNER_KERNELBINNER_H

#include "Common/Binner.h"
#include "GPU/Combiner/Totals.h"
#include "GPU/Reader/Reader.h"

namespace mlir::histo {

/// Runs an op's region in a kernel, and reports a fault in the status word.
class KernelBinner {
public:
  /// `binner` has the set-up that the host did.
  KernelBinner(const Binner &binner, ArrayRef<GroupOutputs> groups,
               Array statusWord, const Workload &workload,
               const Variant &variant)
      : binner(binner), groups(groups), statusWord(statusWord),
        workload(workload), variant(variant) {}

  /// Finishes the set-up, given what is the same for all of the thread's
  /// points, and the block's slice. A block barrier must follow.
  void setUp(ThreadBlock &block, Buffers &scratch, const Point &fixed,
             Expr slice);

  /// Emits `body` twice if a rule has a shortcut: with all of those, and for
  /// when one does not apply.
  void withShortcuts(function_ref<void(const KernelBinner &)> body) const;

  /// What a point does to each group.
  SmallVector<Update, 1> evaluate(const Point &point) const;
  /// What neighbouring columns of a row add to that `row` of the output.
  SmallVector<State, 4> evaluateColumns(ArrayRef<Point> points, Expr row) const;

  /// The same for each of a tile's points in turn, whatever its mask.
  void forEachUpdate(const Tile &tile, UpdateHandler handle) const;
  /// The updates of a tile for each group. Any that is dropped has kNoBin.
  SmallVector<SmallVector<Update>> getUpdates(const Tile &tile) const;
  /// What a point does, as the region yields it, in an op that has one group.
  Contribution contribute(const Point &point) const;

  /// Sets the status word unless the requirement holds.
  void check(const Requirement &requirement) const;

private:
  void copyLookup(ThreadBlock &block, unsigned param);
  SmallVector<Update, 1> toUpdates(const Point &point,
                                   ArrayRef<Contribution> contributions) const;

  Binner binner;
  ArrayRef<GroupOutputs> groups;
  Array statusWord;
  const Workload &workload;
  const Variant &variant;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_BINNER_KERNELBINNER_H
