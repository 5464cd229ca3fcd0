//===- Cached.h - The model of a cache of counters --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_CACHED_H
#define HISTO_LIB_PLANNING_TIERS_CACHED_H

#include "Planning/Parts/Counters.h"
#include "Planning/Parts/EdgeTables.h"
#include "Planning/Parts/MovingWindow.h"
#include "Planning/Tiers/Common/TierModel.h"

namespace mlir::histo {

enum class Cache : uint8_t { None, Single, Cuckoo };
enum class Aggregate : uint8_t { None, Run, Warp };

namespace field {
/// Whether a bin tries no slot of the cache, one or two.
inline constexpr Field<Cache> kCache{{"cache", "none single cuckoo"}};
/// Whether misses are merged within a thread's run of one bin, or in a warp.
inline constexpr Field<Aggregate> kAggregate{{"aggregate", "none run warp"}};
} // namespace field

class CachedModel final : public TierModel {
  /// It costs 2% at most, and beats `warp` 15 times on a hot bin with no slot.
  static constexpr Aggregate kAggregate = Aggregate::Run;
  /// Private copies are 1.2 times as slow at 65,536 bins, and 4 times at 1M.
  static constexpr Spill kSpill = Spill::Output;

  /// Up to this many samples, a cache only has to take the hottest bins.
  static constexpr int64_t kFewSamples = 1 << 19, kFewSlots = 1024;
  /// Up to this many, large blocks would leave most SMs idle.
  static constexpr int64_t kFewerSamples = 1 << 17, kFewThreads = 256;

  static bool hasFewSamples(const Planner &planner, const Variant &variant) {
    return planner.getExpectedSamples(variant) <= kFewSamples &&
           !variant.get(field::kCache);
  }

  Fields getFields(const Variant &variant) const override {
    Fields fields{{&field::kCache, &field::kAggregate, &field::kSpill},
                  {&field::kHold, &field::kFollow}};
    if (variant.get(field::kCache) != Cache::None)
      fields.required.append({&field::kReplicas, &field::kSlots});
    return fields;
  }

  TierTraits getTraits() const override {
    TierTraits traits;
    traits.sweep = {
        1 << 20, /*isUnsliced=*/true, {"cache=single", "cache=cuckoo"}};
    return traits;
  }

  llvm::Error verifyFields(const Variant &variant) const override {
    if (variant.get(field::kCache) == Cache::None &&
        (variant.get(field::kSlots) || variant.get(field::kReplicas)))
      return llvm::createStringError("cache=none has no 'slots' or 'replicas'; "
                                     "remove them or choose a cache");
    if (variant.get(field::kSpill) == Spill::Wide &&
        variant.launch.value_or(Launch::Plain) != Launch::Plain)
      return llvm::createStringError("spill=wide needs launch=plain");
    return llvm::Error::success();
  }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    BufferList buffers;
    if (variant.get(field::kCache) == Cache::None)
      return buffers;
    for (auto [number, group] : llvm::enumerate(workload.groups))
      declareCache(buffers, number, group.totals,
                   variant.get(field::kSlots).value_or(kMinSlots),
                   variant.get(field::kReplicas).value_or(1));
    return buffers;
  }

  bool hasPrivateCopies(const Variant &variant) const override {
    return variant.get(field::kSpill) == Spill::Private;
  }
  BufferList getScratch(const Workload &workload,
                        const Variant &variant) const override {
    if (variant.get(field::kSpill) == Spill::Wide)
      return getWideSums(workload);
    return hasPrivateCopies(variant) ? getPrivateCopies(workload)
                                     : BufferList();
  }

  /// Binning partly overlaps the wait for the misses.
  std::optional<TierCost> getCost(const Planner &, const Variant &,
                                  const Rates &rates) const override {
    return TierCost{std::max(rates.update, rates.binning) + rates.binning / 2};
  }

  void selectLaunch(Planner &planner, const Variant &variant) const override {
    if (variant.get(field::kSpill) == Spill::Wide)
      return planner.addLaunch(variant, Launch::Plain,
                               "kernels of their own clear and round the sums");
    if (!hasFewSamples(planner, variant) || !variant.isFlat() ||
        variant.hasPrivateCopies())
      return TierModel::selectLaunch(planner, variant);
    planner.addLaunch(variant, Launch::Plain,
                      "few samples do not pay for a grid barrier");
  }

  void selectTiling(Planner &planner, Variant variant) const override {
    // With one load for each thread, few samples still reach many SMs.
    if (hasFewSamples(planner, variant))
      selectItems(planner, variant, /*bytesInFlight=*/1);
    if (hasFewSamples(planner, variant) && !variant.threads &&
        !variant.blocksPerSM && variant.isFlat() &&
        variant.launch == Launch::Plain) {
      Variant fewer = variant;
      fewer.threads = kFewThreads;
      tighten(fewer.maxSamples, kFewerSamples);
      if (planner.admits(fewer)) {
        planner.explain("256 threads: so few samples then reach more SMs");
        TierModel::selectTiling(planner, fewer);
      }
      if (planner.covers(fewer, variant))
        return;
    }
    TierModel::selectTiling(planner, variant);
  }

  static int64_t countSlotsThatFit(const Planner &planner, Variant variant) {
    int64_t bins = planner.getWorkload(variant).bins.value_or(0);
    int64_t slots = kMinSlots;
    for (;; slots *= 2) {
      variant.set(field::kSlots, 2 * slots);
      if (planner.getSpareBytes(variant, bins) < 0)
        return slots;
    }
  }

  void selectCache(Planner &planner, Variant variant) const override {
    if (hasFewSamples(planner, variant)) {
      planner.choose(variant, field::kCache, Cache::Single, "");
      planner.choose(
          variant, field::kSlots,
          std::min(countSlotsThatFit(planner, variant),
                   variant.threads == kFewThreads ? kFewThreads : kFewSlots),
          "a small cache: few samples do not pay for clearing a large one");
    }
    if (planner.getExpectedSamples(variant) > kFewSamples &&
        variant.launch == Launch::Plain && !variant.hasPrivateCopies())
      MovingWindowShape::select(planner, variant);
    Cache cache = planner.getTuned(Tier::Cached)
                      .get(field::kCache)
                      .value_or(Cache::Cuckoo);
    planner.choose(variant, field::kCache, cache,
                   "cache " + field::kCache.print(cache) + ": as tuned");
    planner.choose(
        variant, field::kAggregate, kAggregate,
        "aggregate run: a hot bin that has no slot costs one atomic for each "
        "run");
    planner.choose(
        variant, field::kSpill, kSpill,
        "spill output: one copy of the bins stays in L2, and needs no scratch");
    if (variant.get(field::kCache) != Cache::None) {
      planner.choose(variant, field::kReplicas, 1,
                     "1 replica: more slots are worth more than shorter chains "
                     "of atomics");
      int64_t slots = countSlotsThatFit(planner, variant);
      planner.choose(variant, field::kSlots, slots,
                     llvm::formatv("{0} slots: the most that fit", slots));
    }
    addWithTables(planner, variant);
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_CACHED_H
