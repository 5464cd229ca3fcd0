//===- Schedule.h - How tasks share an index space --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_CPU_SCHEDULE_H
#define HISTO_LIB_CONVERSION_CPU_SCHEDULE_H

#include "CPU/Poller.h"
#include "Common/IndexSpace.h"

namespace mlir::histo {

/// The dimensions of the index space in the order of memory, and the one that
/// is split among tasks. That is chosen at run time.
class Schedule {
public:
  /// A position in each dimension, innermost first.
  using Point = ArrayRef<Expr>;

  Schedule(Emitter &e, GenericOp op, const IndexSpace &space);

  /// Visits a task's rows: the first point of each, and where it ends.
  void forEachRow(Expr task, const Poller &poller,
                  function_ref<void(Point, Expr end)> body) const;

  /// Where `point` is in an array with these strides, which `map` indexes.
  Expr getOffset(Point point, AffineMap map, ArrayRef<Expr> strides) const;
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
  /// The loops that each dimension stands for, innermost first.
  SmallVector<SmallVector<unsigned>> dims;
  SmallVector<Expr> sizes;
  Expr split;
};

/// The part of `size` that a task takes.
std::pair<Expr, Expr> getShare(Expr size, Expr task, Expr tasks);

/// Fetches `count` elements some way after `position`, if there are that many.
void prefetch(Emitter &e, const Array &elements, Expr position, int64_t count);

/// Emits `body` for each task, on the threads of the runtime.
void runTasks(Emitter &e, Expr tasks, function_ref<void(Expr task)> body);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_CPU_SCHEDULE_H
