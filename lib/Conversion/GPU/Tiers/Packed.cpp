//===- Packed.cpp - Narrow counters that share a word ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Slices of narrow counters, so that there are fewer of them. An add returns
// the old word, which shows if a counter wrapped and carried into the next. The
// outputs then get what it lost, and give back what its neighbour gained.
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Packed.h"
#include "GPU/Tiers/Common/KeySpace.h"
#include "GPU/Tiers/Common/TierEmitter.h"
#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
class PackedCounters {
public:
  /// A block barrier must follow.
  PackedCounters(Kernel &kernel, const KeySpace &keys);

  /// The adds are all in flight before the first is checked.
  void count(ArrayRef<Expr> batch) const;
  void flush() const;

private:
  Expr getShift(Expr place) const { return place % perWord * bits; }
  Expr getCounter(Expr word, Expr place) const {
    return word >> getShift(place) & full;
  }
  void carry(Expr place, Expr old) const;

  Kernel &kernel;
  Emitter &e;
  const KeySpace &keys;
  int64_t bits, perWord, full;
  Expr first, size;
  Array words;
};
} // namespace

PackedCounters::PackedCounters(Kernel &kernel, const KeySpace &keys)
    : kernel(kernel), e(kernel.e), keys(keys),
      bits(*kernel.variant.get(field::kBits)), perWord(32 / bits),
      full((1 << bits) - 1) {
  Type i32 = e.getI32Type();
  words = kernel.shared.view({"words"});
  Expr count = words.size();
  size = count.to(i32) * perWord;
  first = kernel.threadGroup.slice.to(i32) * size;
  kernel.forEachInBlock(count.to(i32), [&](Expr i) { words.store(i, 0); });
}

/// Follows a carry through the full counters of a word.
void PackedCounters::carry(Expr place, Expr old) const {
  Variable next = e.variable(place);
  auto step = [&] {
    keys.add(first + next.get(), e.i32(full + 1));
    next.set(next.get() + 1);
    Expr isInWord = next.get() % perWord != 0;
    e.when(isInWord, [&] { keys.add(first + next.get(), e.i32(-1)); });
    return isInWord & (getCounter(old, next.get()) == full);
  };
  e.loopWhile(step, [] {});
}

void PackedCounters::count(ArrayRef<Expr> batch) const {
  SmallVector<Expr> places, olds, wrapped;
  for (Expr key : batch) {
    Expr place = places.emplace_back(key - first);
    Variable old = e.variable(e.i32(0));
    e.when(place < size, [&] {
      Expr one = e.i32(1) << getShift(place);
      old.set(e.emit<AtomicFetchAddOp>(e.getI32Type(), Scope::Block, one, words,
                                       (place / perWord).to(e.getIndexType())));
    });
    olds.push_back(old.get());
  }

  Expr anyWrapped = e.boolean(false);
  for (auto [place, old] : llvm::zip(places, olds))
    anyWrapped =
        anyWrapped | wrapped.emplace_back(getCounter(old ^ -1, place) == 0);
  e.when(anyWrapped, [&] {
    for (size_t i : llvm::seq(batch.size()))
      e.when(wrapped[i], [&] { carry(places[i], olds[i]); });
  });
}

void PackedCounters::flush() const {
  kernel.forEachInBlock(size, [&](Expr place) {
    Expr count = getCounter(words.load(place / perWord), place);
    e.when(count != 0, [&] { keys.add(first + place, count); });
  });
}

static void emitBody(Kernel &kernel) {
  Reader reader(kernel.threadGroup);
  KeySpace keys(kernel);
  PackedCounters counters(kernel, keys);
  kernel.setUpBinner(reader);
  kernel.beginClearing();
  kernel.awaitClearing();
  reader.forEachTile([&](const Tile &tile) {
    counters.count(keys.getKeys(tile, kernel.e.i32(kNoBin)));
  });
  kernel.syncBlock();
  counters.flush();
}

static LaunchNeeds getNeeds(const Call &call) {
  return {{requireAtMost(call.host.keys, kMaxBins, "bins")}};
}

template <>
TierEmitter histo::getEmitter<Tier::Packed>() {
  return {emitBody, getNeeds};
}
