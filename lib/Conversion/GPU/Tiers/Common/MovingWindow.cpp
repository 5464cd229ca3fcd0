//===- MovingWindow.cpp - Count ids that come in order --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Rows of a sparse matrix, time stamps and scan lines come roughly in order, so
// all the samples that a block has at a time lie in a few bins.
//
//   for each round of the block's samples:
//     count those that lie outside the window
//     if they are too many: centre the window on this round, and count again
//       if they are still too many: stop; the tier takes the rest, this round
//       too else add the counters to the outputs, and move the window
//     add the samples to the window; the few outside go through a small cache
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
/// For each tile of a round, the updates of one group.
using Round = SmallVector<SmallVector<Update>>;

namespace {
/// The window of one group. All numbers are i32.
class Window {
public:
  Window(Kernel &kernel, ThreadBlock &block, unsigned group,
         UpdateHandler spill);

  /// The thread's updates that lie outside a window that begins at `first`.
  Expr countMisses(const Round &round, Expr first) const;
  /// A block barrier must come between these two, which choose a new beginning.
  void offerProbe(const Round &round) const;
  Expr centreOnProbes() const;

  /// `mayMiss` is the same for the whole block.
  void add(const Round &round, Expr mayMiss) const;
  /// These empty the counters, and the cache of misses. A block barrier must
  /// come between either and any add.
  void flush() const;
  void flushMisses() const { misses.flush(group, spill, /*empties=*/true); }

  Variable first;

private:
  void addInside(const Update &update) const;
  void addWeights(ArrayRef<Update> tile) const;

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
} // namespace

Window::Window(Kernel &kernel, ThreadBlock &block, unsigned group,
               UpdateHandler spill)
    : first(kernel.e.variable(kernel.e.i32(0))), kernel(kernel), block(block),
      e(kernel.e), group(group), totals(kernel.getTotals(group)), spill(spill),
      bins(*kernel.variant.get(field::kFollow)),
      counters(block, totals, group, /*replicas=*/1, /*isSpread=*/true),
      misses(block, totals, kernel.host.groups.size() + group,
             WindowShape::kSlots, /*replicas=*/1),
      probes(block.shared.view({"probes"})), held(kernel.holdBins()) {}

Expr Window::countMisses(const Round &round, Expr from) const {
  // Most threads have none, which takes fewer steps to see.
  Expr farthest = e.i32(0);
  for (ArrayRef<Update> tile : round)
    for (const Update &update : tile)
      farthest = farthest.max(update.bin - from);
  auto countEach = [&] {
    Expr count = e.i32(0);
    for (ArrayRef<Update> tile : round)
      for (const Update &update : tile)
        count = count +
                (update.keep & (update.bin - from >= bins)).to(e.getI32Type());
    return count;
  };
  return e.valueIf(farthest >= bins, countEach, e.i32(0));
}

void Window::offerProbe(const Round &round) const {
  Expr bin = e.i32(kNoBin);
  for (ArrayRef<Update> tile : round)
    for (const Update &update : tile)
      bin = update.keep.select(update.bin, bin);
  int64_t apart = kernel.division.readers / WindowShape::kProbes;
  Expr thread = block.thread.to(e.getI32Type()), probe = thread / apart;
  e.when((thread % apart == 0) & (probe < WindowShape::kProbes),
         [&] { probes.store(probe + group * WindowShape::kProbes, bin); });
}

Expr Window::centreOnProbes() const {
  auto load = [&](int64_t probe) {
    return probes.load(e.i32(group * WindowShape::kProbes + probe));
  };
  Expr a = load(0), b = load(1), median = a.min(b).max(a.max(b).min(load(2)));
  // No window reaches as far as kNoBin.
  return median.min(kMaxBins).max(bins / 2) - bins / 2;
}

void Window::addInside(const Update &update) const {
  Expr place = update.bin - first.get();
  if (isSingleCount(totals, update.state))
    return counters.mergeInto(place.min(bins), update.state);
  e.when(update.keep & (place < bins),
         [&] { counters.mergeInto(place, update.state); });
}

/// The hardware merges counts for one bin, but not weights.
void Window::addWeights(ArrayRef<Update> tile) const {
  auto addRuns = [&](ArrayRef<Update> runs) {
    for (const Update &update : runs)
      addInside(update);
  };
  mergeRuns(block, totals, tile, addRuns, [&] {
    Expr crowded;
    for (Update update : tile) {
      update.keep = update.keep & (update.bin - first.get() < bins);
      addInside(kernel.mergeHot(held, update, crowded));
    }
  });
}

void Window::add(const Round &round, Expr mayMiss) const {
  for (ArrayRef<Update> tile : round) {
    if (!isSingleCount(totals, tile.front().state)) {
      addWeights(tile);
      continue;
    }
    for (const Update &update : tile)
      addInside(update);
  }
  e.when(mayMiss, [&] {
    SmallVector<Expr> hashes;
    for (int32_t multiplier : kProbeMultipliers)
      hashes.push_back(e.i32(multiplier));
    for (ArrayRef<Update> tile : round) {
      for (Update update : tile) {
        update.keep = update.keep & (update.bin - first.get() >= bins);
        e.when(update.keep & !misses.tryAdd(update, hashes),
               [&] { spill(update); });
      }
    }
  });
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

static int64_t getItems(const Kernel &kernel) {
  return WindowShape::getItems(kernel.workload, kernel.variant);
}

static Expr followRounds(Kernel &kernel, const Stretch &stretch,
                         UpdateHandler spill) {
  Emitter &e = kernel.e;
  Reader reader(kernel.threadGroup, stretch, getItems(kernel));
  ThreadBlock block(
      kernel.grid,
      Buffers(kernel.shared.sizes,
              WindowShape::getShared(kernel.workload,
                                     *kernel.variant.get(field::kFollow))));
  std::vector<Window> windows;
  for (unsigned group : kernel.getGroupNumbers())
    windows.emplace_back(kernel, block, group, spill);
  BlockSum sum(block);
  block.syncBlock();

  int64_t mostMisses = kernel.division.readers * getItems(kernel) *
                       windows.size() / WindowShape::kSamplesPerMiss;
  bool stopsTogether = kernel.scratch.has({"most left"});
  // Only one thread loads this, a round before it is needed.
  Variable othersStopped = e.variable(e.i32(0));
  Variable cachedMisses = e.variable(e.i32(0));
  auto takeRound = [&](ArrayRef<Tile> tiles, Emitter::Body loadNext) {
    SmallVector<Round, 1> rounds(windows.size());
    for (const Tile &tile : tiles)
      for (auto [round, updates] :
           llvm::zip(rounds, kernel.binner.getUpdates(tile)))
        round.push_back(updates);
    Expr veto = othersStopped.get().min(1) * (mostMisses + 1);
    loadNext();
    e.when(e.boolean(stopsTogether) & (block.thread == 0), [&] {
      othersStopped.set(e.emit<AtomicLoadOp>(e.getI32Type(), Scope::Device,
                                             kernel.scratch.view({"most left"}),
                                             e.index(0)));
    });

    auto countMisses = [&](ArrayRef<Expr> firsts) {
      Expr count = veto;
      for (auto [window, round, first] : llvm::zip(windows, rounds, firsts))
        count = count + window.countMisses(round, first);
      return sum(count);
    };
    Variable misses = e.variable(countMisses(llvm::map_to_vector(
        windows, [](const Window &window) { return window.first.get(); })));
    e.when(misses.get() > mostMisses, [&] {
      for (auto [window, round] : llvm::zip(windows, rounds))
        window.offerProbe(round);
      block.syncBlock();
      auto firsts =
          llvm::map_to_vector(windows, std::mem_fn(&Window::centreOnProbes));
      misses.set(countMisses(firsts));
      e.when(misses.get() <= mostMisses, [&] {
        for (auto [window, first] : llvm::zip(windows, firsts)) {
          window.flush();
          window.first.set(first);
        }
        block.syncBlock();
      });
    });

    Expr fits = misses.get() <= mostMisses;
    e.when(fits, [&] {
      // Cold bins must not keep a hot one out of the cache for long.
      e.when(cachedMisses.get() > WindowShape::kSlots / 4, [&] {
        for (const Window &window : windows)
          window.flushMisses();
        cachedMisses.set(0);
        block.syncBlock();
      });
      cachedMisses.set(cachedMisses.get() + misses.get());
      for (auto [window, round] : llvm::zip(windows, rounds))
        window.add(round, misses.get() != 0);
    });
    return fits;
  };
  Expr done = reader.forEachRound(takeRound, getenv("X_WPRE"));

  block.syncBlock();
  e.when(done != stretch.begin, [&] {
    for (const Window &window : windows) {
      window.flush();
      window.flushMisses();
    }
    block.syncBlock();
  });
  return done.min(stretch.end);
}

Expr histo::countInOrder(Kernel &kernel, const Stretch &stretch,
                         UpdateHandler spill) {
  int64_t perRound = kernel.division.readers * getItems(kernel) /
                     kernel.workload.layout.pointsPerVector;
  return kernel.e.valueIf(
      kernel.division.share >= WindowShape::kFewestRounds * perRound,
      [&] { return followRounds(kernel, stretch, spill); }, stretch.begin);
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
