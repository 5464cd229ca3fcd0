//===- Cached.cpp - A cache of counters in shared memory ------------------===//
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

#include "GPU/Combiner/SharedCounters.h"
#include "GPU/Tiers/Common/GlobalCounters.h"
#include "GPU/Tiers/Common/TierEmitter.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CacheHash.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
/// The slots of one group.
class SlotCache {
public:
  /// A block barrier must follow.
  SlotCache(Kernel &kernel, unsigned group);

  /// Takes the update if its bin has or can claim a slot, and says if it did.
  Expr tryAdd(const Update &update) const;

  /// A block barrier must come between the last add and this.
  void flush(const GlobalCounters &spill) const;

private:
  Expr claim(Expr slot, Expr bin) const;

  Kernel &kernel;
  Emitter &e;
  unsigned group;
  int64_t slots;
  Array owners;
  SharedCounters counters;
};
} // namespace

SlotCache::SlotCache(Kernel &kernel, unsigned group)
    : kernel(kernel), e(kernel.e), group(group), slots(*kernel.variant.slots),
      owners(kernel.shared.view({"owners", group})),
      counters(kernel, kernel.getTotals(group), group,
               *kernel.variant.replicas) {
  kernel.forEachInBlock(e.i32(slots),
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

Expr SlotCache::tryAdd(const Update &update) const {
  size_t probes = kernel.variant.cache == Cache::Cuckoo ? 2 : 1;
  Variable hit = e.variable(e.boolean(false));
  for (uint32_t multiplier : ArrayRef(kProbeMultipliers).take_front(probes)) {
    e.when(update.keep & !hit.get(), [&] {
      Expr hash = update.bin * static_cast<int32_t>(multiplier);
      Expr slot = hash >> (32 - llvm::Log2_64(slots));
      hit.set(claim(slot, update.bin));
      e.when(hit.get(), [&] { counters.mergeInto(slot, update.state); });
    });
  }
  return hit.get();
}

void SlotCache::flush(const GlobalCounters &spill) const {
  kernel.forEachInBlock(e.i32(slots), [&](Expr slot) {
    Expr owner = owners.load(slot);
    spill.add({group, owner, owner != kNoBin, counters.read(slot)});
  });
}

static void emitBody(Kernel &kernel) {
  Reader reader(kernel.team);
  std::vector<SlotCache> caches;
  if (kernel.variant.hasCache())
    for (unsigned group : kernel.getGroupNumbers())
      caches.emplace_back(kernel, group);
  kernel.setUpBinner(reader);
  GlobalCounters spill(kernel);

  Aggregate aggregate = *kernel.variant.aggregate;
  HeldBins runs = kernel.holdBins();
  kernel.forEachUpdate(reader, [&](Update update) {
    if (!caches.empty())
      update.keep = update.keep & !caches[update.group].tryAdd(update);
    if (aggregate == Aggregate::Run)
      kernel.e.when(update.keep, [&] { spill.add(runs.holdLatest(update)); });
    else
      spill.add(aggregate == Aggregate::Warp ? kernel.mergeInWarp(update)
                                             : update);
  });
  if (aggregate == Aggregate::Run)
    runs.release([&](const Update &update) { spill.add(update); });

  if (!caches.empty())
    kernel.syncBlock();
  for (const SlotCache &cache : caches)
    cache.flush(spill);
  spill.finish();
}

template <>
TierEmitter histo::getEmitter<Tier::Cached>() {
  return {emitBody, GlobalCounters::getNeeds};
}
