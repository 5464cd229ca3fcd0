//===- SharedCounters.cpp - A group's totals in shared memory -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/SharedCounters.h"

#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

SharedCounters::SharedCounters(Kernel &kernel, const Totals &totals, Expr count,
                               int64_t replicas)
    : e(kernel.e), totals(totals), replicas(replicas),
      ownReplica(kernel.thread.to(e.getI32Type()) % replicas) {
  Type i32 = e.getI32Type();
  Expr size = count * replicas;
  for (size_t output : llvm::seq(totals.size())) {
    Type type = totals[output].getStateType();
    bool isSplit =
        type.isInteger(64) && totals[output].combiner == Combiner::Add;
    Words &words = outputs.emplace_back();
    words.low = kernel.allocateShared(isSplit ? i32 : type, size);
    if (isSplit)
      words.high = kernel.allocateShared(i32, size);
  }
  kernel.forEachInBlock(size.to(i32), [&](Expr i) {
    for (auto [output, words] : llvm::enumerate(outputs))
      for (Array array : {words.low, words.high})
        if (Value(array))
          array.store(i, totals.getIdentity(output, array.getElementType()));
  });
}

void SharedCounters::mergeInto(Expr counter, const State &state) const {
  Type i32 = e.getI32Type();
  Expr index = (counter * replicas + ownReplica).to(e.getIndexType());
  for (size_t output : llvm::seq(totals.size())) {
    const Words &words = outputs[output];
    if (!Value(words.high)) {
      totals.mergeInto(output, Scope::Block, words.low, index, state[output]);
      continue;
    }
    Expr old = e.emit<AtomicFetchAddOp>(
        i32, Scope::Block, state[output].to(i32), words.low, index);
    Expr carry = ((state[output] + old.to(e.getI64Type())) >> 32).to(i32);
    e.when(carry != 0, [&] {
      totals.mergeInto(output, Scope::Block, words.high, index, carry);
    });
  }
}

State SharedCounters::read(Expr counter, Expr replica) const {
  Type i64 = e.getI64Type();
  Expr index = counter * replicas + replica;
  State state;
  for (const Words &words : outputs) {
    Expr &value = state.emplace_back(words.low.load(index));
    if (Value(words.high)) {
      value = value.to(i64);
      value = value | words.high.load(index).to(i64) << 32;
    }
  }
  return state;
}

State SharedCounters::read(Expr counter) const {
  // Each lane starts at another replica, so that no two read the same bank.
  State state = read(counter, counter % replicas);
  for (int64_t replica : llvm::seq<int64_t>(1, replicas))
    state = totals.merge(state, read(counter, (counter + replica) % replicas));
  return state;
}
