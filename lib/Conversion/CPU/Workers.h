//===- Workers.h - Run loops on the CPU's threads ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_CPU_WORKERS_H
#define HISTO_LIB_CONVERSION_CPU_WORKERS_H

#include "Common/Emitter.h"

namespace mlir::histo {

/// The part of `size` that a task takes.
std::pair<Expr, Expr> getShare(Expr size, Expr task, Expr tasks);

/// Emits `body` for each task, on the threads of the runtime.
void runTasks(Emitter &e, Expr tasks, function_ref<void(Expr task)> body);

/// A temporary array that is yet to be allocated.
struct Temporary {
  Type element;
  Expr count;
};

/// Runs tasks on the CPU's threads, or as the plain loops that define an op.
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
  void withTemporaries(ArrayRef<Temporary> temporaries,
                       function_ref<void(ArrayRef<Array>)> use) const;

  Emitter &e;
  const bool areThreads;
};

/// Emits the long loops of one task. They run in strips, between which they
/// poll now and then, and all of them end early once the call has failed.
class Poller {
public:
  explicit Poller(Emitter &e);

  /// As those of Emitter. The step is a small power of two.
  void loop(Term begin, Expr end, int64_t step,
            function_ref<void(Expr)> body) const;
  void loopNest(ArrayRef<Expr> sizes,
                function_ref<void(ArrayRef<Expr>)> body) const;

private:
  Emitter &e;
  Variable stepsSincePoll, isStopped;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_CPU_WORKERS_H
