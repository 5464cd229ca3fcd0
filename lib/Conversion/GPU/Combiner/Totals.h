//===- Totals.h - Totals, their updates and their outputs -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_COMBINER_TOTALS_H
#define HISTO_LIB_CONVERSION_GPU_COMBINER_TOTALS_H

#include "Common/FlatView.h"
#include "Common/IndexSpace.h"
#include "histo/Planning/Workload.h"

namespace mlir::histo {

/// A part of each total of one bin, in its state type.
using State = SmallVector<Expr, 1>;

/// The combiners of a group's outputs.
class Totals {
public:
  Totals(Emitter &e, ArrayRef<Total> totals) : e(e), totals(totals) {}

  void assign(ArrayRef<Total> others) { totals = others; }
  size_t size() const { return totals.size(); }
  const Total &operator[](size_t output) const { return totals[output]; }

  State getIdentity() const;
  State fromUpdates(ArrayRef<Expr> updates) const;
  State merge(const State &a, const State &b) const;

  /// The rest are for one output, and take values of its type or its state's.
  Expr getIdentity(size_t output, Type type) const;
  Expr merge(size_t output, Expr a, Expr b) const;
  /// Merges `value` into an element that other threads may be merging into.
  /// `mayBeHot` says that many of a warp's lanes may have the same element.
  void mergeInto(size_t output, Scope scope, Array array, Expr index,
                 Expr value, bool mayBeHot = true) const;

private:
  Emitter &e;
  ArrayRef<Total> totals;
};

/// Whether `state` is that of one sample in a group that only counts.
bool isSingleCount(const Totals &totals, const State &state);

State select(Expr condition, const State &ifTrue, const State &ifFalse);

/// No bin has this number.
constexpr int64_t kNoBin = -1;

/// What one or more samples do to one bin.
struct Update {
  unsigned group;
  /// An i32. Under `mapping = flat` it is a key, and under `rows` a row.
  Expr bin;
  /// If not, `bin` and `state` may be poison.
  Expr keep;
  State state;
  /// The sample's place in its tile.
  int64_t point = 0;
  /// The lanes that have an update at the same time.
  Expr lanes = {};
};

using UpdateHandler = function_ref<void(const Update &)>;

/// The outputs of one group of a histogram. Other ops have only the shape.
struct GroupOutputs : OutputShape {
  /// For a key that no other thread touches.
  void store(Expr key, const State &state) const;
  /// Merges `state` into a key that other threads may be merging into.
  void mergeInto(Expr key, const State &state) const;
  /// The same, for one output.
  void mergeInto(size_t output, Expr key, Expr value) const;
  /// The same, but it leaves out each total that is the identity.
  void mergeUnlessEmpty(Expr key, const State &state) const;

  Emitter &e;
  Totals totals;
  std::vector<RowMajor> outputs;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_COMBINER_TOTALS_H
