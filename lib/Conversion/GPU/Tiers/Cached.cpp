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

#include "Planning/Tiers/Cached.h"
#include "GPU/Combiner/SlotCache.h"
#include "GPU/Tiers/Common/GlobalCounters.h"
#include "GPU/Tiers/Common/MovingWindow.h"
#include "histo/Planning/CacheHash.h"

using namespace mlir;
using namespace mlir::histo;

static void emitBody(Kernel &kernel) {
  Reader reader(kernel.threadGroup);
  kernel.setUpBinner(reader);
  GlobalCounters spill(kernel);
  if (kernel.variant.get(field::kFollow)) {
    Expr done = countInOrder(kernel, reader.getStretch(),
                             [&](const Update &update) { spill.add(update); });
    reader.moveTo({done, reader.getStretch().end});
  }
  std::vector<SlotCache> caches;
  if (kernel.variant.get(field::kCache) != Cache::None)
    for (unsigned group : kernel.getGroupNumbers())
      caches.emplace_back(kernel, kernel.getTotals(group), group,
                          *kernel.variant.get(field::kSlots),
                          *kernel.variant.get(field::kReplicas));
  kernel.syncBlock();

  SmallVector<Expr> probes;
  for (int32_t multiplier :
       ArrayRef(kProbeMultipliers)
           .take_front(kernel.variant.get(field::kCache) == Cache::Cuckoo ? 2
                                                                          : 1))
    probes.push_back(kernel.e.i32(multiplier));
  Aggregate aggregate = *kernel.variant.get(field::kAggregate);
  HeldBins runs = kernel.holdBins();
  auto add = [&](Update update) {
    if (!caches.empty())
      update.keep = update.keep & !caches[update.group].tryAdd(update, probes);
    if (aggregate == Aggregate::Run)
      kernel.e.when(update.keep, [&] { spill.add(runs.holdLatest(update)); });
    else
      spill.add(aggregate == Aggregate::Warp ? kernel.mergeInWarp(update)
                                             : update);
  };
  kernel.forEachUpdate(reader, add,
                       /*needsLanes=*/aggregate == Aggregate::Warp);
  if (aggregate == Aggregate::Run)
    runs.release([&](const Update &update) { spill.add(update); });

  if (!caches.empty())
    kernel.syncBlock();
  for (auto [group, cache] : llvm::enumerate(caches))
    cache.flush(group, [&](const Update &update) { spill.add(update); });
  spill.finish();
}

template <>
TierEmitter histo::getEmitter<Tier::Cached>() {
  return {emitBody, GlobalCounters::getNeeds};
}
