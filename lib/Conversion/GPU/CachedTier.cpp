//===- CachedTier.cpp - A cache of counters in shared memory --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A slot belongs to the first bin that claims it, until the kernel ends. Hot
// bins tend to come first. The samples of other bins miss: they are merged
// where that is cheap, and spill to counters in global memory.
//
//===----------------------------------------------------------------------===//

#include "GPU/GlobalCounters.h"
#include "GPU/SharedCounters.h"
#include "GPU/Tiers.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CacheHash.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::histo;

/// No bin has this number.
static constexpr int64_t kNoBin = -1;

namespace {
/// Has `slots` slots for each output.
class SlotCache {
public:
  /// A block barrier must follow.
  explicit SlotCache(Kernel &kernel);

  /// Counts the sample if its bin has or can claim a slot, and says if it did.
  Expr tryCount(const Key &key) const;

  /// Follows the block's last count.
  void flush(const GlobalCounters &spill) const;

private:
  Expr claim(Expr slot, Expr bin) const;

  Kernel &kernel;
  Emitter &e;
  int64_t slots;
  Array owners;
  SharedCounters counters;
};

/// Takes misses to global memory, in as few atomics as the plan asks for.
class Misses {
public:
  Misses(Kernel &kernel, const GlobalCounters &spill);

  /// Every lane of a warp calls this before it branches on the tile's mask.
  void beginTile(const Tile &tile);
  void add(const Key &key, Expr missed) const;
  void flush() const;

private:
  /// The latest misses of a thread, all of one bin.
  struct Run {
    Variable bin, length;
  };

  void extendRun(const Key &key) const;
  void endRun(unsigned output) const;
  void mergeInWarp(const Key &key, Expr missed) const;

  Kernel &kernel;
  Emitter &e;
  const GlobalCounters &spill;
  SmallVector<Run> runs;
  Expr activeLanes;
};
} // namespace

//===----------------------------------------------------------------------===//
// SlotCache
//===----------------------------------------------------------------------===//

SlotCache::SlotCache(Kernel &kernel)
    : kernel(kernel), e(kernel.e), slots(*kernel.variant.slots),
      owners(kernel.allocateShared(
          e.getI32Type(), e.index(slots * kernel.histogram.outputs.size()))),
      counters(kernel, owners.size()) {
  kernel.forEachInBlock(owners.size().to(e.getI32Type()),
                        [&](Expr slot) { owners.store(slot, kNoBin); });
}

/// Whether `slot` belongs to `bin`, which takes it if it is free.
Expr SlotCache::claim(Expr slot, Expr bin) const {
  Type i32 = e.getI32Type();
  Value index = slot.to(e.getIndexType());
  Variable owner =
      e.variable(e.emit<AtomicLoadOp>(i32, Scope::Block, owners, index));
  e.when(owner.get() == kNoBin, [&] {
    Expr rival = e.emit<AtomicCasOp>(i32, Scope::Block, e.i32(kNoBin), bin,
                                     owners, index);
    owner.set((rival == kNoBin).select(bin, rival));
  });
  return owner.get() == bin;
}

Expr SlotCache::tryCount(const Key &key) const {
  size_t probes = kernel.variant.cache == Cache::Cuckoo ? 2 : 1;
  Variable hit = e.variable(e.boolean(false));
  for (uint32_t multiplier : ArrayRef(kProbeMultipliers).take_front(probes)) {
    e.when(key.keep & !hit.get(), [&] {
      Expr hash = key.bin * static_cast<int32_t>(multiplier);
      Expr slot = (hash >> (32 - llvm::Log2_64(slots))) + key.output * slots;
      hit.set(claim(slot, key.bin));
      e.when(hit.get(), [&] { counters.increment(slot); });
    });
  }
  return hit.get();
}

void SlotCache::flush(const GlobalCounters &spill) const {
  kernel.syncBlock();
  for (unsigned output : llvm::seq(kernel.histogram.outputs.size())) {
    kernel.forEachInBlock(e.i32(slots), [&](Expr i) {
      Expr slot = i + output * slots, owner = owners.load(slot);
      e.when(owner != kNoBin,
             [&] { spill.add(output, owner, counters.sum(slot)); });
    });
  }
}

//===----------------------------------------------------------------------===//
// Misses
//===----------------------------------------------------------------------===//

Misses::Misses(Kernel &kernel, const GlobalCounters &spill)
    : kernel(kernel), e(kernel.e), spill(spill) {
  if (kernel.variant.aggregate == Aggregate::Run)
    while (runs.size() < kernel.histogram.outputs.size())
      runs.push_back({e.variable(e.i32(kNoBin)), e.variable(e.i32(0))});
}

void Misses::beginTile(const Tile &tile) {
  if (kernel.variant.aggregate == Aggregate::Warp)
    activeLanes = e.emit<WarpBallotOp>(tile.mask, e.i32(-1));
}

void Misses::add(const Key &key, Expr missed) const {
  switch (*kernel.variant.aggregate) {
  case Aggregate::None:
    return e.when(missed, [&] { spill.add(key.output, key.bin, e.i32(1)); });
  case Aggregate::Run:
    return e.when(missed, [&] { extendRun(key); });
  case Aggregate::Warp:
    return mergeInWarp(key, missed);
  }
}

void Misses::extendRun(const Key &key) const {
  const Run &run = runs[key.output];
  e.when(key.bin != run.bin.get(), [&] {
    endRun(key.output);
    run.bin.set(key.bin);
    run.length.set(0);
  });
  run.length.set(run.length.get() + 1);
}

void Misses::endRun(unsigned output) const {
  Expr bin = runs[output].bin.get(), length = runs[output].length.get();
  e.when(length != 0, [&] { spill.add(output, bin, length); });
}

/// The lowest lane that misses a bin adds for all that do.
void Misses::mergeInWarp(const Key &key, Expr missed) const {
  Expr missing = e.emit<WarpBallotOp>(missed, activeLanes);
  e.when(missed, [&] {
    Expr peers = e.emit<WarpMatchOp>(key.bin, missing);
    Expr lowerLanes =
        (e.i32(1) << kernel.thread.to(e.getI32Type()) % kWarpSize) - 1;
    e.when((peers & lowerLanes) == 0, [&] {
      spill.add(key.output, key.bin, e.emit<math::CtPopOp>(peers));
    });
  });
}

void Misses::flush() const {
  for (unsigned output : llvm::seq(runs.size()))
    endRun(output);
}

//===----------------------------------------------------------------------===//
// The tier
//===----------------------------------------------------------------------===//

void histo::emitCachedTier(Kernel &kernel) {
  Reader reader(kernel);
  std::optional<SlotCache> cache;
  if (kernel.variant.hasCache())
    cache.emplace(kernel);
  kernel.setUpBinner();
  GlobalCounters spill(kernel);

  Misses misses(kernel, spill);
  reader.forEachTile([&](const Tile &tile) {
    misses.beginTile(tile);
    kernel.forEachKey(tile, [&](const Key &key) {
      misses.add(key, cache ? key.keep & !cache->tryCount(key) : key.keep);
    });
  });

  misses.flush();
  if (cache)
    cache->flush(spill);
  spill.finish();
}
