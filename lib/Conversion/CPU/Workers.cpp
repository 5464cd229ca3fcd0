//===- Workers.cpp - Run loops on the CPU's threads -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/Workers.h"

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

std::pair<Expr, Expr> histo::getShare(Expr size, Expr task, Expr tasks) {
  Expr share = size.ceilDiv(tasks);
  Expr begin = (task * share).min(size);
  return {begin, (begin + share).min(size)};
}

void histo::runTasks(Emitter &e, Expr tasks, function_ref<void(Expr)> body) {
  OpBuilder::InsertionGuard guard(e);
  Region &region = RunTasksOp::create(e, tasks).getRegion();
  Block *block = e.createBlock(&region, {}, e.getIndexType(), e.getLoc());
  body(e.wrap(block->getArgument(0)));
}

Poller::Poller(Emitter &e)
    : e(e), stepsSincePoll(e.variable(e.index(0))),
      isStopped(e.variable(e.boolean(false))) {}

void Poller::loop(Term begin, Expr end, int64_t step,
                  function_ref<void(Expr)> body) const {
  Variable next = e.variable(end.like(begin));
  auto goesOn = [&] {
    Expr isLeft = next.get() < end;
    return isLeft & !isStopped.get();
  };
  e.loopWhile(goesOn, [&] {
    Expr first = next.get(), length = (end - first).min(cpu::kPollSteps);
    next.set(first + length);
    e.loop(first, first + length, step, body);
    stepsSincePoll.set(stepsSincePoll.get() + length);
    e.when(stepsSincePoll.get() >= cpu::kPollSteps, [&] {
      stepsSincePoll.set(0);
      isStopped.set(e.emit<PollOp>());
    });
  });
}

void Poller::loopNest(ArrayRef<Expr> sizes,
                      function_ref<void(ArrayRef<Expr>)> body) const {
  e.loopNest(sizes, body, [&](Expr size, function_ref<void(Expr)> step) {
    loop(0, size, 1, step);
  });
}
