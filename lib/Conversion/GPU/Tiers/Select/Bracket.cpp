//===- Bracket.cpp - One quantile in one read -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The sample shows a short range of keys, the *bracket*, that all but surely
// has the quantile. Only those keys are counted in cells, and they are copied
// to a *stash* as they are. The wanted cells are then collected from there.
//
// The keys on each side of the bracket make one cell. If the quantile is in one
// of those after all, it is selected from the input: slowly, but exactly.
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/Scan.h"
#include "GPU/Tiers/Select/CellSelector.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::histo;

/// How far a bracket reaches to each side. The quantile's place in a sample of
/// n has a standard deviation of at most sqrt(n) / 2, so fewer than one entry
/// in a million has it outside.
static constexpr double kDeviations = 5;
/// If ties put more than this share of the sample in a bracket, there is none.
static constexpr int64_t kSampledPerBracketed = 5;

/// Every thread of the block calls this, with the number of its sampled keys
/// that are `kept`. If there is no bracket, the result has all keys but the
/// greatest.
CellMap::Bracket CellSelector::findBracket(SortingNetwork &network,
                                           Expr sampled, Expr kept,
                                           Expr length) const {
  Expr top = keys.getGreatest() - 1;
  SmallVector<Variable> fields =
      e.variables({top.like(0), top, e.i32(0), sampled});
  e.when(stashRows != 0, [&] {
    // The fraction may be a rank among all the entry's samples. So the counts
    // of the sample are scaled up to the entry, and the rank that results back
    // down.
    Type f64 = e.getF64Type();
    Census ofSample = takeCensus(
        network, e.index(0), quantiles.mayDrop ? network.sum(kept) : sampled);
    Expr scale = length.max(1).to(f64) / sampled.max(1).to(f64);
    auto enlarge = [&](Expr count) {
      return (count.to(f64) * scale).to(index);
    };
    Target target = quantiles.findTarget(
        {ofSample.row, enlarge(ofSample.kept), enlarge(ofSample.nans)},
        e.index(0), [](const Requirement &) {});
    Expr numbers = (ofSample.kept - ofSample.nans).to(i32),
         place = (target.rank.to(f64) / scale).to(i32).min(numbers),
         margin = (e.emit<math::SqrtOp>(sampled.to(f64)) * (kDeviations / 2))
                      .to(i32);
    Expr low = (place > margin)
                   .select(network.get(place.max(margin) - margin), 0),
         high = e.valueIf(
             place + margin < numbers,
             [&] { return network.get(place + margin); }, top);
    auto countBelow = [&](Expr key) {
      return e.bisect(0, numbers, [&](Expr i) { return network.get(i) < key; });
    };
    Expr first = countBelow(low), count = countBelow(high + 1) - first;
    e.when(count * kSampledPerBracketed < sampled,
           [&] { setValues(fields, {low, high, first, count}); });
  });
  return {{fields[0].get(), fields[1].get()}, fields[2].get(), fields[3].get()};
}

Expr CellSelector::hasBracket(const CellMap &map) const {
  return (stashRows != 0) &
         (map.bracket.greatest - map.bracket.least != keys.getGreatest() - 1);
}

/// The number of the warp's stash.
Expr CellSelector::getStash(const Kernel &kernel, const Part &part) const {
  return (part.number * kernel.grid.threads + kernel.thread) / kWarpSize;
}

/// A lane's keys wait in shared memory until the warp can stash a row that has
/// few gaps. Only then are their cells found and counted.
void CellSelector::countBracket(Kernel &kernel, const Part &part,
                                const CellMap &map,
                                const SharedCounters &counters) const {
  int64_t threads = kernel.grid.threads;
  Array waiting = kernel.shared.view({"waiting"});
  Expr bottom = kernel.thread.to(i32), stash = getStash(kernel, part),
       first = stash * stashRows * kWarpSize + kernel.getLane().to(index);
  Variable top = e.variable(bottom), rows = e.variable(e.i32(0));
  // `others` counts the thread's kept samples that no ordinary cell has
  // counted. Of those, `below` are below the bracket, and `greatest` have the
  // greatest key.
  Variable others = e.variable(e.i32(0)), below = e.variable(e.i32(0)),
           greatest = e.variable(e.i32(0));
  auto add = [&](const Variable &count, Expr holds) {
    count.set(count.get() + holds.to(i32));
  };

  auto stashRow = [&] {
    Expr key = e.valueIf(
        top.get() != bottom,
        [&] {
          top.set(top.get() - threads);
          others.set(others.get() - 1);
          Expr own = waiting.load(top.get());
          counters.mergeInto(map.locate(own).front(), {e.i32(1)});
          return own;
        },
        keys.getGreatest());
    e.when(rows.get() < stashRows.to(i32), [&] {
      stashedKeys.store(first + rows.get().to(index) * kWarpSize, key);
    });
    rows.set(rows.get() + 1);
  };
  auto stashAllBut = [&](int64_t most) {
    e.loopWhile(
        [&] { return kernel.ballot(top.get() >= (most + 1) * threads) != 0; },
        stashRow);
  };
  auto sift = [&](ArrayRef<Keyed> samples) {
    Expr most = samples.front().key;
    for (const Keyed &sample : samples) {
      Expr isBelow = sample.key < map.bracket.least;
      add(others, sample.keep);
      add(below, isBelow);
      most = most.max(sample.key);
      e.when(!isBelow & (sample.key <= map.bracket.greatest), [&] {
        waiting.store(top.get(), sample.key);
        top.set(top.get() + threads);
      });
    }
    e.when(most == keys.getGreatest(), [&] {
      for (const Keyed &sample : samples)
        add(greatest, sample.keep & (sample.key == keys.getGreatest()));
    });
  };
  part.forEachTile(sift, [&] { stashAllBut(CellShape::kMostWaiting); });
  stashAllBut(0);

  for (auto [cell, own] :
       {std::pair(e.i32(0), below.get()),
        {mapSizes.getAbove(), others.get() - below.get() - greatest.get()},
        {mapSizes.getGreatest(), greatest.get()}}) {
    State count{scanWarp(kernel, own)};
    e.when(kernel.getLane() == kWarpSize - 1,
           [&, cell = cell] { counters.mergeInto(cell, count); });
  }
  e.when(kernel.getLane() == 0, [&] { stashedRows.store(stash, rows.get()); });
}

/// Hands `use` the part's keys that are in the bracket, and perhaps others.
/// They come from the stash, unless there is none or the warp's overflowed, as
/// some do if the input is sorted. The warp then reads its samples again.
void CellSelector::forEachInBracket(Kernel &kernel, const Part &part,
                                    const CellMap &map,
                                    LongEntries::TileUser use) const {
  Expr stash = getStash(kernel, part),
       first = stash * stashRows * kWarpSize + kernel.getLane().to(index);
  auto countRows = [&] { return stashedRows.load(stash).to(index); };
  Expr rows = e.valueIf(hasBracket(map), countRows, e.index(0));
  auto fromStash = [&] {
    loopInMaskedBatches(
        e, e.index(0), rows, 1, tuning::kElementsInFlight,
        [&](Expr row) { return stashedKeys.load(first + row * kWarpSize); },
        [&](Expr key, Expr) { use(Keyed{key, e.boolean(true)}); });
  };
  e.when(hasBracket(map) & (rows <= stashRows), fromStash,
         [&] { part.forEachTile(use, /*afterEach=*/nullptr); });
}
