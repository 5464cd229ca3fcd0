//===- Atomics.cpp - The atomics tier for rows ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Sorting narrow rows costs more than atomics do. So each thread walks down one
// column of the input, and combines its most frequent bin in registers. Other
// bins go to the output, through a cache that takes the block's frequent ones.
// While the ids are sorted, a thread instead combines each run of one bin.
//
//===----------------------------------------------------------------------===//

#include "GPU/Combiner/SlotCache.h"
#include "GPU/Tiers/Common/GlobalCounters.h"
#include "Planning/Tiers/Rows.h"
#include "histo/Planning/CacheHash.h"

#include <numeric>

using namespace mlir;
using namespace mlir::histo;

/// Takes what a thread has combined for one element of the output, and whether
/// other threads may well have much more for it.
using Sink = function_ref<void(Expr key, const State &, bool mayBeHot)>;

namespace {
/// The threads that have a warp's worth of neighbouring elements share a
/// stretch of the rows. Each takes `depth` rows at a time, of one column.
class ColumnWalker {
public:
  ColumnWalker(Kernel &kernel, Expr walker, Expr walkers, Expr entry,
               Sink sink);

  void walk() {
    takeInOrder();
    takeInAnyOrder();
    evict(held.get(), getValues(sum), /*mayBeHot=*/true);
  }

private:
  SmallVector<Update, 8> read(int64_t count, bool mayPassEnd) const;
  void evict(Expr bin, const State &state, bool mayBeHot) const;
  void takeInOrder() const;
  void takeInAnyOrder() const;

  Kernel &kernel;
  Emitter &e;
  const Input &input;
  const GroupOutputs &group;
  Sink sink;
  int64_t depth, burst;
  /// `apart` is from one of the thread's bursts to the next.
  Expr entry, end, step, apart;
  /// The next row; and the bin that is in registers, with its totals.
  Variable next, held;
  SmallVector<Variable> sum;
};
} // namespace

ColumnWalker::ColumnWalker(Kernel &kernel, Expr walker, Expr walkers,
                           Expr entry, Sink sink)
    : kernel(kernel), e(kernel.e), input(kernel.division.input),
      group(kernel.host.groups.front()), sink(sink),
      depth(*kernel.variant.items),
      burst(std::gcd(depth, AtomicsModel::kBurst)), entry(entry),
      next(e.variable(walker)), held(e.variable(e.i32(kNoBin))),
      sum(e.variables(group.totals.getIdentity())) {
  Expr together = (e.index(kWarpSize) / input.entries).max(1).min(walkers);
  step = together * depth;
  Expr length = input.samples.ceilDiv(walkers / together).roundUp(step),
       first = walker / together * length;
  // Threads that take turns at bursts of rows touch fewer lines of L1 with each
  // load. But narrow rows have so many threads for each column that every run
  // of one bin would be split among too many of them, each with its own atomic.
  Expr takeTurns = input.entries >= AtomicsModel::kNarrowestInBursts;
  apart = takeTurns.select(together * burst, burst);
  next.set(first + walker % together * takeTurns.select(e.index(burst), depth));
  end = (first + length).min(input.samples);
}

/// A row that is dropped, or beyond the input, has no bin.
SmallVector<Update, 8> ColumnWalker::read(int64_t count,
                                          bool mayPassEnd) const {
  SmallVector<Tile, 8> tiles;
  for (int64_t ahead : llvm::seq(count)) {
    Expr row = next.get() + apart * (ahead / burst) + ahead % burst,
         inside = mayPassEnd ? row.min(input.samples - 1) : row;
    tiles.push_back({{input.load(entry, inside)},
                     mayPassEnd ? row == inside : e.boolean(true)});
  }
  return llvm::map_to_vector<8>(tiles, [&](const Tile &tile) {
    Update update = kernel.binner.evaluate(tile.points.front()).front();
    update.keep = tile.mask & update.keep;
    update.bin = update.keep.select(update.bin, kNoBin);
    return update;
  });
}

void ColumnWalker::evict(Expr bin, const State &state, bool mayBeHot) const {
  e.when(bin != kNoBin, [&] {
    sink(bin.to(e.getIndexType()) * group.rowSize + input.getNumber(entry),
         state, mayBeHot);
  });
}

/// While the bins never fall, each run goes straight to the output. It looks
/// one row ahead, so that a stray bin among frequent ones does not pass for
/// order.
void ColumnWalker::takeInOrder() const {
  Expr reach = apart * (depth / burst),
       last = end.min(input.samples.max(reach) - reach);
  Variable isOrdered = e.variable(e.boolean(true));
  e.loopWhile(
      [&] { return isOrdered.get() & (next.get() < last); },
      [&] {
        SmallVector<Update, 8> updates = read(depth + 1, /*mayPassEnd=*/false);
        // With one added, no bin comes first.
        Expr before = held.get() + 1, rises = updates.front().keep;
        for (const Update &update : updates)
          rises =
              rises & (std::exchange(before, update.bin + 1) <= update.bin + 1);
        isOrdered.set(rises);
        // A branch round all of this would delay the rows' loads until their
        // bins had arrived.
        Expr bin = held.get();
        State state = getValues(sum);
        for (const Update &update : ArrayRef(updates).drop_back()) {
          Expr goesOn = update.bin == bin;
          e.when(rises & !goesOn,
                 [&] { evict(bin, state, /*mayBeHot=*/false); });
          bin = update.bin;
          state = select(goesOn, group.totals.merge(state, update.state),
                         update.state);
        }
        held.set(rises.select(bin, held.get()));
        setValues(sum, select(rises, state, getValues(sum)));
        next.set(next.get() + rises.select(step, 0));
      });
}

/// The bin in registers is chosen by a majority vote.
void ColumnWalker::takeInAnyOrder() const {
  Variable credit = e.variable(e.i32(0));
  auto take = [&](const Update &update) {
    State old = getValues(sum);
    auto hit = [&] {
      setValues(sum, group.totals.merge(old, update.state));
      credit.set((credit.get() + 1).min(AtomicsModel::kMostCredit));
    };
    e.when(update.bin == held.get(), hit, [&] {
      Expr stays = credit.get() != 0,
           leaving = stays.select(update.bin, held.get());
      held.set(stays.select(held.get(), update.bin));
      setValues(sum, select(stays, old, update.state));
      credit.set(credit.get().max(1) - 1);
      evict(leaving, select(stays, update.state, old), /*mayBeHot=*/true);
    });
  };
  e.loop(next.get(), end, step, [&](Expr row) {
    next.set(row);
    for (const Update &update : read(depth, /*mayPassEnd=*/true))
      e.when(update.keep, [&] { take(update); });
  });
}

static void emitAtomics(Kernel &kernel) {
  Emitter &e = kernel.e;
  SlotCache cache(kernel, kernel.getTotals(0), /*number=*/0,
                  *kernel.variant.get(field::kSlots), /*replicas=*/1);
  GlobalCounters output(kernel);
  // The cache numbers its keys in 32 bits.
  Expr mayCache = kernel.host.keys <= kMaxBins,
       probe = e.i32(static_cast<int32_t>(kProbeMultipliers[0]));
  auto add = [&](Expr key, const State &state, bool mayBeHot) {
    Update update{0, key.to(e.getI32Type()), mayCache, state};
    output.add({0, key,
                mayBeHot ? !cache.tryAdd(update, probe) : e.boolean(true),
                state});
  };
  const Input &input = kernel.division.input;
  kernel.setUpBinner(Point(input.numInputs));
  kernel.syncBlock();
  Expr columns = input.entries,
       walkers = (kernel.grid.blocks * kernel.grid.threads / columns).max(1);
  kernel.forEachInGrid(walkers * columns, [&](Expr thread) {
    ColumnWalker(kernel, thread / columns, walkers, thread % columns, add)
        .walk();
  });
  kernel.syncBlock();
  cache.flush(0, [&](const Update &update) { output.add(update); });
}

template <>
TierEmitter histo::getEmitter<Tier::Atomics>() {
  return {emitAtomics, GlobalCounters::getNeeds};
}
