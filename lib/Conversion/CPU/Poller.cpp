//===- Poller.cpp - Loops that the caller can interrupt -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/Poller.h"

#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CpuTuning.h"

using namespace mlir;
using namespace mlir::histo;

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
