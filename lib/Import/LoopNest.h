//===- LoopNest.h - Loops that only scatter updates -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_IMPORT_LOOPNEST_H
#define HISTO_LIB_IMPORT_LOOPNEST_H

#include "Raising.h"

namespace mlir::histo {

/// A load or a store, on a tensor or a memref.
struct Access {
  static std::optional<Access> ofLoad(Operation *op);

  Value array;
  SmallVector<Value> indices;
};

/// A nest of loops, with conditions, whose only effect is to update some bins.
struct LoopNest {
  struct Loop {
    Value index;
    OpFoldResult lower, upper, step;
  };

  struct Update {
    /// The store, insertion or atomic.
    Operation *op;
    /// The array is as it was before the nest.
    Access access;
    Combination combination = {};
    /// For a tensor, the result of the nest that has the update.
    Value result = {};
  };

  explicit LoopNest(Operation *root) : root(root) {}

  /// Fills in the other members.
  Refusal analyze(const RaisingOptions &options);
  /// Whether writing the outputs might change `array`.
  Refusal checkOverlap(Value array, const RaisingOptions &options) const;

  /// The loop whose index `value` is.
  std::optional<unsigned> findLoop(Value value) const;
  /// Null unless `value` is the same in every iteration.
  OpFoldResult getInvariant(OpFoldResult value) const;

  Operation *root;
  /// Outermost first.
  SmallVector<Loop> loops;
  SmallVector<Update, 1> updates;
  /// The loops and the `scf.if`s round the updates.
  DenseSet<Operation *> control;
  /// The ops that read, combine and write the bins.
  DenseSet<Operation *> updating;

private:
  Refusal addUpdate(Update update, const RaisingOptions &options);
  Refusal addControl(Operation *update);
  Refusal traceTensor(Update &update) const;

  Operation *innermost = nullptr;
};

} // namespace mlir::histo

#endif // HISTO_LIB_IMPORT_LOOPNEST_H
