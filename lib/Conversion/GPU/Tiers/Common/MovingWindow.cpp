//===- MovingWindow.cpp - Count ids that come in order --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Rows of a sparse matrix, time stamps and scan lines come roughly in order, so
// all the samples that a block has at a time lie in a few bins.
//
//   centre a window of bins on the block's first samples; stop if they do not
//   fit for each round of samples:
//     add those that lie inside the window, and count the others
//     if those are many: add the counters to the outputs, and move the window
//     if there are any: read the round again, and add them to the moved window,
//                       or else through a small cache to the outputs
//     stop if many lay outside even so
//
// The tier takes the rest. So samples in no order cost at most one slow round.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/MovingWindow.h"

#include "GPU/Combiner/SlotCache.h"
#include "Planning/Parts/MovingWindow.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CacheHash.h"

using namespace mlir;
using namespace mlir::histo;

using WindowShape = MovingWindowShape;

namespace {
/// The window of one group. All numbers are i32.
class Window {
public:
  Window(Kernel &kernel, ThreadBlock &block, unsigned group,
         UpdateHandler spill);

  Expr isOutside(const Update &update, Expr from) const {
    return update.keep & (update.bin - from >= bins);
  }
  /// Adds those of a tile's updates that lie inside. Every lane calls this.
  void add(ArrayRef<Update> tile) const;
  /// Counts those that lie outside, and remembers one.
  Expr noteMisses(ArrayRef<Update> tile) const;
  void forgetMiss() const { missedBin.set(kNoBin); }
  void spillMiss(Update update) const;

  /// Centres the window on the bins that threads have remembered, if any have.
  /// It must be empty, and a block barrier must follow.
  void move() const;
  /// These empty the counters, and the cache of misses. A block barrier must
  /// come between either and any add.
  void flush() const;
  void flushMisses() const { misses.flush(group, spill, /*empties=*/true); }

  Variable first;

private:
  void addInside(const Update &update) const;

  const Kernel &kernel;
  const ThreadBlock &block;
  Emitter &e;
  unsigned group;
  const Totals &totals;
  UpdateHandler spill;
  int64_t bins;
  SharedCounters counters;
  SlotCache misses;
  Array probes;
  Variable missedBin, lastBin;
  HeldBins held;
};

/// Sums a number over the block, with one barrier.
class BlockSum {
public:
  /// A block barrier must follow.
  explicit BlockSum(ThreadBlock &block)
      : block(block), e(block.e), words(block.shared.view({"misses"})),
        turn(e.variable(e.i32(0))), seen(e.variables({e.i32(0), e.i32(0)})) {
    block.forEachInBlock(e.i32(2), [&](Expr i) { words.store(i, 0); });
  }

  /// Two running sums take turns, so that neither is added to while it is read.
  Expr operator()(Expr value) const {
    e.when(value != 0, [&] {
      AtomicAddOp::create(e, Scope::Block, value, words,
                          turn.get().to(e.getIndexType()));
    });
    block.syncBlock();
    Expr now = words.load(turn.get()), before = seen[0].get();
    setValues(seen, {seen[1].get(), now});
    turn.set(turn.get() ^ 1);
    return now - before;
  }

private:
  const ThreadBlock &block;
  Emitter &e;
  Array words;
  Variable turn;
  SmallVector<Variable> seen;
};

/// The windows of all groups, and the rounds that go through them.
class Follower {
public:
  Follower(Kernel &kernel, UpdateHandler spill);

  /// Places the windows by a thread's first tile, and returns whether that
  /// fits.
  Expr place(Expr begin) const;
  /// Returns where it stopped.
  Expr follow(const Stretch &stretch) const;

private:
  using TileHandler = function_ref<void(const Window &, ArrayRef<Update>)>;
  void forEachGroup(const Tile &tile, TileHandler handle) const;
  void read(const Stretch &stretch, TileHandler handle) const;
  Expr takeRounds(const Stretch &stretch, const Variable &misses) const;
  Expr takeMisses(const Stretch &round, Expr moves) const;

  Kernel &kernel;
  Emitter &e;
  ThreadBlock block;
  BlockSum sum;
  std::vector<Window> windows;
  /// The misses that have gone through the caches since those were emptied.
  Variable cachedMisses;
  Variable othersLeft;
};
} // namespace

//===----------------------------------------------------------------------===//
// One window
//===----------------------------------------------------------------------===//

Window::Window(Kernel &kernel, ThreadBlock &block, unsigned group,
               UpdateHandler spill)
    // It starts beyond every bin.
    : first(kernel.e.variable(kernel.e.i32(INT32_MIN))), kernel(kernel),
      block(block), e(kernel.e), group(group), totals(kernel.getTotals(group)),
      spill(spill), bins(*kernel.variant.get(field::kFollow)),
      counters(block, totals, group, /*replicas=*/1, /*isSpread=*/true),
      misses(block, totals, kernel.host.groups.size() + group,
             WindowShape::kSlots, /*replicas=*/1),
      probes(block.shared.view({"probes", group})),
      missedBin(e.variable(e.i32(kNoBin))), lastBin(e.variable(e.i32(kNoBin))),
      held(kernel.holdBins()) {}

void Window::addInside(const Update &update) const {
  Expr place = update.bin - first.get();
  if (isSingleCount(totals, update.state))
    return counters.mergeInto(place.min(bins), update.state);
  e.when(update.keep & (place < bins),
         [&] { counters.mergeInto(place, update.state); });
}

void Window::add(ArrayRef<Update> tile) const {
  auto addEach = [&](ArrayRef<Update> updates) {
    for (const Update &update : updates)
      addInside(update);
  };
  // The hardware merges counts for one bin, but not weights.
  if (isSingleCount(totals, tile.front().state))
    return addEach(tile);
  // If a bin lasts from one tile to the next, every warp would contend for its
  // counter. So it is no run, and each thread holds it in registers instead.
  mergeRuns(block, totals, tile, lastBin.get(), addEach, [&] {
    Expr crowded;
    for (Update update : tile) {
      update.keep = update.keep & !isOutside(update, first.get());
      addInside(kernel.mergeIfCrowded(held.holdRepeated(update), crowded));
    }
  });
  lastBin.set(tile.back().bin);
}

Expr Window::noteMisses(ArrayRef<Update> tile) const {
  // Most threads have none, which takes fewer steps to see.
  Expr farthest = e.i32(0);
  for (const Update &update : tile)
    farthest = farthest.max(update.bin - first.get());
  auto countEach = [&] {
    Expr count = e.i32(0);
    for (const Update &update : tile) {
      Expr isMiss = isOutside(update, first.get());
      missedBin.set(isMiss.select(update.bin, missedBin.get()));
      count = count + isMiss.to(e.getI32Type());
    }
    return count;
  };
  return e.valueIf(farthest >= bins, countEach, e.i32(0));
}

void Window::spillMiss(Update update) const {
  SmallVector<Expr> hashes;
  for (int32_t multiplier : kProbeMultipliers)
    hashes.push_back(e.i32(multiplier));
  update.keep = isOutside(update, first.get());
  e.when(update.keep & !misses.tryAdd(update, hashes), [&] { spill(update); });
}

void Window::move() const {
  Type i32 = e.getI32Type();
  block.forEachInBlock(probes.size(),
                       [&](Expr probe) { probes.store(probe, kNoBin); });
  block.syncBlock();
  // Whichever thread comes last sets a probe, so one outlier seldom sets two.
  e.when(missedBin.get() != kNoBin, [&] {
    AtomicSwapOp::create(e, i32, Scope::Block, missedBin.get(), probes,
                         block.thread % WindowShape::kProbes);
  });
  block.syncBlock();
  Expr a = probes.load(e.i32(0)), b = probes.load(e.i32(1));
  Expr median = a.min(b).max(a.max(b).min(probes.load(e.i32(2))));
  first.set(
      (median == kNoBin).select(first.get(), median.max(bins / 2) - bins / 2));
}

void Window::flush() const {
  if (!kernel.workload.onlyCounts()) {
    addInside(held.release(group));
    block.syncBlock();
  }
  block.forEachInBlock(e.i32(bins), [&](Expr place) {
    State state = counters.read(place);
    Expr isUsed = e.boolean(false);
    for (auto [value, identity] : llvm::zip(state, totals.getIdentity()))
      isUsed = isUsed | (value != identity);
    e.when(isUsed, [&] {
      spill({group, first.get() + place, e.boolean(true), state});
      counters.clear(place);
    });
  });
}

//===----------------------------------------------------------------------===//
// The rounds
//===----------------------------------------------------------------------===//

Follower::Follower(Kernel &kernel, UpdateHandler spill)
    : kernel(kernel), e(kernel.e),
      block(kernel.grid,
            Buffers(kernel.shared.sizes,
                    WindowShape::getShared(
                        kernel.workload, *kernel.variant.get(field::kFollow)))),
      sum(block), cachedMisses(e.variable(e.i32(0))),
      othersLeft(e.variable(e.i32(0))) {
  for (unsigned group : kernel.getGroupNumbers())
    windows.emplace_back(kernel, block, group, spill);
  block.syncBlock();
}

void Follower::forEachGroup(const Tile &tile, TileHandler handle) const {
  for (auto [window, updates] :
       llvm::zip(windows, kernel.binner.getUpdates(tile)))
    handle(window, updates);
}

/// A tile at a time, which is slow but takes few registers.
void Follower::read(const Stretch &stretch, TileHandler handle) const {
  Reader(kernel.threadGroup, stretch, kernel.workload.layout.pointsPerVector)
      .forEachTile([&](const Tile &tile) { forEachGroup(tile, handle); },
                   /*hasEnds=*/e.boolean(false));
}

/// The most misses with which a stretch of so many vectors fits the windows.
static int64_t getMostMisses(const Kernel &kernel, int64_t vectors) {
  return vectors * kernel.workload.layout.pointsPerVector *
         kernel.host.groups.size() / WindowShape::kSamplesPerMiss;
}

Expr Follower::place(Expr begin) const {
  Variable misses = e.variable(e.i32(0));
  e.loopRolled(e.i32(2), [&](Expr attempt) {
    misses.set(0);
    read({begin, begin + kernel.division.readers},
         [&](const Window &window, ArrayRef<Update> tile) {
           misses.set(misses.get() + window.noteMisses(tile));
         });
    e.when(attempt == 0, [&] {
      for (const Window &window : windows)
        window.move();
    });
  });
  return sum(misses.get()) <= getMostMisses(kernel, kernel.division.readers);
}

/// Reads a round again for the samples that lay outside, after moving the
/// windows if `moves`. Returns how many still do.
Expr Follower::takeMisses(const Stretch &round, Expr moves) const {
  auto firsts = llvm::map_to_vector(
      windows, [](const Window &window) { return window.first.get(); });
  e.when(moves, [&] {
    for (const Window &window : windows) {
      window.flush();
      window.move();
    }
  });
  // Cold bins must not keep a hot one out of the cache for long.
  e.when(cachedMisses.get() > WindowShape::kSlots / 4, [&] {
    for (const Window &window : windows)
      window.flushMisses();
    cachedMisses.set(0);
  });
  block.syncBlock();

  Variable misses = e.variable(e.i32(0));
  read(round, [&](const Window &window, ArrayRef<Update> tile) {
    SmallVector<Update> left(tile);
    for (Update &update : left) {
      update.keep = window.isOutside(update, firsts[update.group]);
      update.bin = update.keep.select(update.bin, kNoBin);
    }
    e.when(moves, [&] { window.add(left); });
    misses.set(misses.get() + window.noteMisses(left));
    for (const Update &update : left)
      window.spillMiss(update);
  });
  Expr total = sum(misses.get());
  cachedMisses.set(cachedMisses.get() + total);
  return total;
}

/// One thread loads whether other blocks have stopped, a round before that is
/// needed. It tells its block as if it had more misses than a block can have.
static constexpr int64_t kVeto = 1 << 30;

/// Takes rounds until one has misses, and returns where that ended.
Expr Follower::takeRounds(const Stretch &stretch,
                          const Variable &misses) const {
  auto takeRound = [&](ArrayRef<Tile> tiles, Emitter::Body loadNext) {
    Expr own = (othersLeft.get() != 0).select(e.i32(kVeto), 0);
    loadNext();
    e.when(e.boolean(kernel.scratch.has({"most left"})) & (block.thread == 0),
           [&] {
             othersLeft.set(e.emit<AtomicLoadOp>(
                 e.getI32Type(), Scope::Device,
                 kernel.scratch.view({"most left"}), e.index(0)));
           });
    for (const Tile &tile : tiles)
      forEachGroup(tile, [&](const Window &window, ArrayRef<Update> updates) {
        window.add(updates);
        own = own + window.noteMisses(updates);
      });
    misses.set(sum(own));
    return misses.get() == 0;
  };
  for (const Window &window : windows)
    window.forgetMiss();
  return Reader(kernel.threadGroup, stretch,
                WindowShape::getItems(kernel.workload, kernel.variant))
      .forEachRound(takeRound, /*prefetches=*/false);
}

Expr Follower::follow(const Stretch &stretch) const {
  int64_t perRound = kernel.division.readers *
                     WindowShape::getItems(kernel.workload, kernel.variant) /
                     kernel.workload.layout.pointsPerVector;
  int64_t mostMisses = getMostMisses(kernel, perRound);
  Variable done = e.variable(stretch.begin), misses = e.variable(e.i32(0));
  e.loopWhile(
      [&] { return (done.get() < stretch.end) & (misses.get() <= mostMisses); },
      [&] {
        Expr end = takeRounds({done.get(), stretch.end}, misses);
        done.set(end.min(stretch.end));
        Expr own = misses.get() % kVeto;
        e.when(own != 0, [&] {
          misses.set(
              misses.get() - own +
              takeMisses({end - perRound, done.get()}, own > mostMisses));
        });
      });
  for (const Window &window : windows) {
    window.flush();
    window.flushMisses();
  }
  return done.get();
}

Expr histo::countInOrder(Kernel &kernel, const Stretch &stretch,
                         UpdateHandler spill) {
  Emitter &e = kernel.e;
  auto tryToFollow = [&] {
    Follower follower(kernel, spill);
    Expr done = e.valueIf(
        follower.place(stretch.begin), [&] { return follower.follow(stretch); },
        stretch.begin);
    kernel.syncBlock();
    return done;
  };
  return e.valueIf(stretch.end - stretch.begin >=
                       WindowShape::kFewestVectors * kernel.division.readers,
                   tryToFollow, stretch.begin);
}

Array histo::countInOrderTogether(Kernel &kernel, const Stretch &stretch) {
  Emitter &e = kernel.e;
  e.when((kernel.block == 0) & (kernel.thread == 0),
         [&] { kernel.scratch.view({"most left"}).store(e.index(0), 0); });
  if (kernel.host.overwrite)
    kernel.clearOutputs();
  kernel.syncGrid();

  Expr done = countInOrder(kernel, stretch, [&](const Update &update) {
    kernel.addToOutputs(update);
  });
  Array stopped = kernel.scratch.view({"stopped"});
  Total maximum{Combiner::Max, e.getI32Type(), /*isCount=*/false};
  e.when(kernel.thread == 0, [&] {
    stopped.store(kernel.block, done);
    Totals(e, maximum)
        .mergeInto(0, Scope::Device, kernel.scratch.view({"most left"}),
                   e.index(0), stretch.end - done);
  });
  kernel.syncGrid();
  return stopped;
}
