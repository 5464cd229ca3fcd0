//===- MultiSelect.h - Many ranks of keys in memory -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_CPU_MULTISELECT_H
#define HISTO_LIB_CONVERSION_CPU_MULTISELECT_H

#include "CPU/Lowerings.h"

namespace mlir::histo {

/// Keys that a selection may reorder, with their masses if the op has weights.
struct KeyBuffer {
  Array keys, masses;
  Expr begin, end;
};

/// Finds the quantiles of one row of the output at a time, inside a task. A
/// *pick* is a wanted rank. Each quantile has two: its own, and the next.
class MultiSelect {
public:
  static SmallVector<Temporary> getTemporaries(const Quantiles &quantiles,
                                               Expr tasks);
  /// `temporaries` start with those.
  MultiSelect(const Quantiles &quantiles, ArrayRef<Array> temporaries,
              Expr task);

  /// Lists the picks of the row's quantiles, and returns how many there are.
  /// `isOpen` may instead give a pick its key with `setKey`, and return false.
  Expr list(const Census &census,
            function_ref<Expr(Expr pick, Expr rank)> isOpen = nullptr) const;
  void setKey(Expr pick, Expr key) const { found.store(first + pick, key); }
  void changeRanks(Expr count, function_ref<Expr(Expr rank)> change) const;
  /// Finds the keys of the `count` picks that are listed.
  void select(const KeyBuffer &buffer, Expr count) const;
  /// An op that locates reads the row's samples again.
  void write(const Census &census, SampleReader read) const;

private:
  struct Frame;

  Expr choosePivot(const KeyBuffer &buffer, const Frame &frame) const;
  void sortLeaf(const KeyBuffer &buffer, const Frame &frame) const;
  std::pair<Frame, Frame> split(const KeyBuffer &buffer,
                                const Frame &frame) const;

  const Quantiles &quantiles;
  Emitter &e;
  /// The listed picks and their ranks; and the key of each pick.
  Array picks, ranks, found;
  /// Where the task's part of those starts.
  Expr first;
};

/// For few long entries with no weights: the tasks share the reading of each.
void selectFromLongEntries(const Samples &samples, const Workers &workers);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_CPU_MULTISELECT_H
