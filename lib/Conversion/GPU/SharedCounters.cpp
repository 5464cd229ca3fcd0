//===- SharedCounters.cpp - Replicated counters in shared memory ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/SharedCounters.h"

using namespace mlir;
using namespace mlir::histo;

SharedCounters::SharedCounters(Kernel &kernel, Expr count)
    : kernel(kernel), replicas(*kernel.variant.replicas) {
  Type i32 = kernel.e.getI32Type();
  replica = kernel.thread.to(i32) % replicas;
  Expr size = count * replicas;
  words = kernel.allocateShared(i32, size);
  kernel.forEachInBlock(size.to(i32), [&](Expr i) { words.store(i, 0); });
}

void SharedCounters::increment(Expr counter) const {
  kernel.atomicAdd(Scope::Block, words, counter * replicas + replica,
                   kernel.e.i32(1));
}

Expr SharedCounters::sum(Expr counter) const {
  Expr total = kernel.e.i32(0);
  // Each lane starts at another copy, so that no two read the same bank.
  for (int64_t copy : llvm::seq(replicas))
    total =
        total + words.load(counter * replicas + (counter + copy) % replicas);
  return total;
}
