//===- Atomics.cpp - The atomics tier for rows ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Sorting narrow rows costs more than atomics do. So each thread walks down one
// column of the input, and combines its most frequent bin in registers. Other
// bins go to the output, through a cache that takes the block's frequent ones.
//
//===----------------------------------------------------------------------===//

#include "GPU/Combiner/SlotCache.h"
#include "GPU/Tiers/Common/GlobalCounters.h"
#include "Planning/Tiers/Rows.h"
#include "histo/Planning/CacheHash.h"

using namespace mlir;
using namespace mlir::histo;

/// Takes what a thread has combined for one element of the output.
using Sink = function_ref<void(Expr key, const State &)>;

/// The thread takes every `walkers`th row from `walker` on. The bin in its
/// registers is chosen by a majority vote.
static void walkColumn(Kernel &kernel, Expr walker, Expr walkers, Expr entry,
                       Sink sink) {
  Emitter &e = kernel.e;
  const Input &input = kernel.division.input;
  const GroupOutputs &group = kernel.host.groups.front();
  const Totals &totals = group.totals;
  Expr column = input.getNumber(entry);
  auto evict = [&](Expr bin, const State &state) {
    e.when(bin != kNoBin, [&] {
      sink(bin.to(e.getIndexType()) * group.rowSize + column, state);
    });
  };

  Variable held = e.variable(e.i32(kNoBin)), credit = e.variable(e.i32(0));
  SmallVector<Variable> sum = e.variables(totals.getIdentity());
  auto take = [&](const Update &update) {
    State old = getValues(sum);
    auto hit = [&] {
      setValues(sum, totals.merge(old, update.state));
      credit.set((credit.get() + 1).min(AtomicsModel::kMostCredit));
    };
    e.when(update.bin == held.get(), hit, [&] {
      Expr stays = credit.get() != 0,
           leaving = stays.select(update.bin, held.get());
      held.set(stays.select(held.get(), update.bin));
      setValues(sum, select(stays, old, update.state));
      credit.set(credit.get().max(1) - 1);
      evict(leaving, select(stays, update.state, old));
    });
  };
  int64_t depth = *kernel.variant.items;
  e.loop(walker, input.samples, walkers * depth, [&](Expr start) {
    SmallVector<Tile, 8> tiles;
    for (int64_t ahead : llvm::seq(depth)) {
      Expr row = start + walkers * ahead, inside = row.min(input.samples - 1);
      tiles.push_back({{input.load(entry, inside)}, row == inside});
    }
    for (const Tile &tile : tiles) {
      Update update = kernel.binner.evaluate(tile.points.front()).front();
      e.when(tile.mask & update.keep, [&] { take(update); });
    }
  });
  evict(held.get(), getValues(sum));
}

static void emitAtomics(Kernel &kernel) {
  Emitter &e = kernel.e;
  SlotCache cache(kernel, kernel.getTotals(0), /*number=*/0,
                  *kernel.variant.get(field::kSlots), /*replicas=*/1);
  GlobalCounters output(kernel);
  // The cache numbers its keys in 32 bits.
  Expr mayCache = kernel.host.keys <= kMaxBins,
       probe = e.i32(static_cast<int32_t>(kProbeMultipliers[0]));
  auto add = [&](Expr key, const State &state) {
    Update update{0, key.to(e.getI32Type()), mayCache, state};
    output.add({0, key, !cache.tryAdd(update, probe), state});
  };
  const Input &input = kernel.division.input;
  kernel.setUpBinner(Point(input.numInputs));
  kernel.syncBlock();
  Expr columns = input.entries,
       walkers = (kernel.grid.blocks * kernel.grid.threads / columns).max(1);
  kernel.forEachInGrid(walkers * columns, [&](Expr thread) {
    walkColumn(kernel, thread / columns, walkers, thread % columns, add);
  });
  kernel.syncBlock();
  cache.flush(0, [&](const Update &update) { output.add(update); });
}

template <>
TierEmitter histo::getEmitter<Tier::Atomics>() {
  return {emitAtomics, GlobalCounters::getNeeds};
}
