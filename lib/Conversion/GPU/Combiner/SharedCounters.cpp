//===- SharedCounters.cpp - A group's totals in shared memory -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Combiner/SharedCounters.h"

#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CacheHash.h"

using namespace mlir;
using namespace mlir::histo;

Expr histo::shuffleRuns(Expr number, int64_t bits) {
  auto multiplier = static_cast<int32_t>(kProbeMultipliers[0]);
  return number ^ ((number >> bits) * multiplier >> (32 - bits));
}

SharedCounters::SharedCounters(ThreadBlock &block, const Totals &totals,
                               size_t group, int64_t replicas, bool isSpread)
    : e(block.e), totals(totals), replicas(replicas), isSpread(isSpread),
      ownReplica(block.thread.to(e.getI32Type()) % replicas) {
  assert(llvm::isPowerOf2_64(replicas) && "lanes must map evenly to replicas");
  for (size_t output : llvm::seq(totals.size())) {
    Arrays &words = outputs.emplace_back();
    words.low = block.shared.view({"counters", group, output});
    if (Buffer::Name high{"high words", group, output}; block.shared.has(high))
      words.high = block.shared.view(high);
  }
  block.forEachInBlock(outputs.front().low.size().to(e.getI32Type()),
                       [&](Expr i) { clearElement(i); });
}

Expr SharedCounters::locate(Expr counter, Expr replica) const {
  if (isSpread)
    counter = shuffleRuns(counter);
  return counter * replicas + replica;
}

void SharedCounters::clearElement(Expr index) const {
  for (auto [output, words] : llvm::enumerate(outputs))
    for (Array array : {words.low, words.high})
      if (Value(array))
        array.store(index, totals.getIdentity(output, array.getElementType()));
}

void SharedCounters::mergeInto(Expr counter, const State &state,
                               bool mayBeHot) const {
  Type i32 = e.getI32Type(), i64 = e.getI64Type();
  Expr index = locate(counter, ownReplica).to(e.getIndexType());
  for (size_t output : llvm::seq(totals.size())) {
    const Arrays &words = outputs[output];
    if (!Value(words.high)) {
      totals.mergeInto(output, Scope::Block, words.low, index, state[output],
                       mayBeHot);
      continue;
    }
    Expr low = state[output].to(i32);
    Expr old =
        e.emit<AtomicFetchAddOp>(i32, Scope::Block, low, words.low, index);
    Expr sum = old + low;
    Expr overflows = ((old ^ sum) & (low ^ sum)).lessThan(0, /*isSigned=*/true);
    Expr high =
        ((state[output] - low.to(i64, /*isSigned=*/true)) >> 32).to(i32);
    e.when(overflows | (high != 0), [&] {
      Expr carry = overflows.select((sum >> 31) * 2 - 1, 0);
      totals.mergeInto(output, Scope::Block, words.high, index, high + carry);
    });
  }
}

State SharedCounters::read(Expr counter, Expr replica) const {
  Type i64 = e.getI64Type();
  Expr index = locate(counter, replica);
  State state;
  for (const Arrays &words : outputs) {
    Expr &value = state.emplace_back(words.low.load(index));
    if (Value(words.high)) {
      value = value.to(i64, /*isSigned=*/true);
      value = value + (words.high.load(index).to(i64) << 32);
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
