//===- Workers.h - The ops after the count, on a CPU ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_CPU_WORKERS_H
#define HISTO_LIB_CONVERSION_CPU_WORKERS_H

#include "Common/Emitter.h"
#include "histo/IR/HistoOps.h"

namespace mlir::histo {

/// Runs tasks on the CPU's threads, or else as the plain loops that define an
/// op.
class Workers {
public:
  /// A long loop from `begin` to `end`, which ends early if the call fails.
  using Loop =
      function_ref<void(Expr begin, Expr end, function_ref<void(Expr)> body)>;

  Workers(Emitter &e, bool areThreads) : e(e), areThreads(areThreads) {}

  /// As many as so many samples are worth.
  Expr countTasks(Expr samples) const;
  /// Does nothing once the call has failed.
  void run(Expr tasks, function_ref<void(Expr task, Loop)> body) const;
  /// Shares `count` iterations among the tasks.
  void share(Expr count, Expr tasks,
             function_ref<void(Expr task, Expr index)> body) const;
  /// Fails the call if there is no memory.
  void withRooms(ArrayRef<Room> rooms, RoomUser use) const;

  Emitter &e;
  const bool areThreads;
};

/// These emit an op's work before it.
void emitOnCpu(QuantileOp op, const Workers &workers);
void emitOnCpu(ScanOp op, const Workers &workers);
void emitOnCpu(SegmentOp op, const Workers &workers);
void emitOnCpu(SortByBinOp op, const Workers &workers);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_CPU_WORKERS_H
