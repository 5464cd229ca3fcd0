//===- Workers.cpp - The ops after the count, on a CPU --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/Workers.h"

#include "CPU/Schedule.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CpuTuning.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::histo;

Expr Workers::countTasks(Expr samples) const {
  if (!areThreads)
    return e.index(1);
  return e.emit<ThreadCountOp>().min(samples / cpu::kTaskSamples).max(1);
}

void Workers::run(Expr tasks, function_ref<void(Expr, Loop)> body) const {
  if (!areThreads)
    return body(e.index(0),
                [&](Expr begin, Expr end, function_ref<void(Expr)> step) {
                  e.loop(begin, end, 1, step);
                });
  e.when(!e.emit<HasFailedOp>(), [&] {
    runTasks(e, tasks, [&](Expr task) {
      Poller poller(e);
      body(task, [&](Expr begin, Expr end, function_ref<void(Expr)> step) {
        poller.loop(begin, end, 1, step);
      });
    });
  });
}

void Workers::share(Expr count, Expr tasks,
                    function_ref<void(Expr, Expr)> body) const {
  run(tasks, [&](Expr task, Loop loop) {
    auto [begin, end] = getShare(count, task, tasks);
    loop(begin, end, [&](Expr index) { body(task, index); });
  });
}

void Workers::withTemporaries(ArrayRef<Temporary> temporaries,
                              function_ref<void(ArrayRef<Array>)> use) const {
  SmallVector<Array> arrays;
  Expr exist = e.boolean(true);
  for (const Temporary &temporary : temporaries) {
    Value memory = memref::AllocOp::create(
        e, MemRefType::get(ShapedType::kDynamic, temporary.element),
        Value(temporary.count.max(1)));
    arrays.emplace_back(e, memory);
    exist =
        exist & (e.emit<memref::ExtractAlignedPointerAsIndexOp>(memory) != 0);
  }
  e.when(
      exist, [&] { use(arrays); },
      [&] {
        FailOp::create(e, Status::OutOfMemory,
                       "there is no memory for a temporary array");
      });
}
