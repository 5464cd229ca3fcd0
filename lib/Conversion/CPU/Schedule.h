//===- Schedule.h - How tasks share an index space --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_CPU_SCHEDULE_H
#define HISTO_LIB_CONVERSION_CPU_SCHEDULE_H

#include "CPU/Workers.h"
#include "Common/Input.h"

namespace mlir::histo {

/// The dimensions of the index space in the order of memory, and the one that
/// is split among tasks. That is chosen at run time.
class Schedule {
public:
  /// A position in each dimension, innermost first.
  using Point = ArrayRef<Expr>;

  Schedule(Emitter &e, GenericOp op, const Input &input);

  /// Visits a task's rows: the first point of each, and its end column.
  void forEachRow(Expr task, const Poller &poller,
                  function_ref<void(Point, Expr end)> body) const;

  bool changesInRow(AffineMap map) const;

  Expr samples, threads, tasks;
  /// Whether no two tasks have a batch entry in common.
  Expr ownsEntries;
  /// That private counters are worth their cost, and 32 bits hold a count.
  Expr suitsCounters;

private:
  void walk(size_t dim, Expr task, const Poller &poller,
            SmallVector<Expr> point,
            function_ref<void(Point, Expr)> body) const;

  Emitter &e;
  const Input &input;
  Expr split;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_CPU_SCHEDULE_H
