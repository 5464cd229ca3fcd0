//===- Cached.h - The model of a cache of counters --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_CACHED_H
#define HISTO_LIB_PLANNING_TIERS_CACHED_H

#include "Planning/Parts/Counters.h"
#include "Planning/Parts/EdgeTables.h"
#include "Planning/Tiers/Common/TierModel.h"

namespace mlir::histo {

class CachedModel final : public TierModel {
  /// It costs 2% at most, and is 15 times as fast as `warp` on one starved bin.
  static constexpr Aggregate kAggregate = Aggregate::Run;
  /// Private copies are 1.2 times as slow at 65,536 bins, and 4 times at 1M.
  static constexpr Spill kSpill = Spill::Output;

  Holds getHolds() const override { return Holds::Neither; }

  Fields getFields(const Variant &variant) const override {
    Fields fields{{"cache", "aggregate", "spill"}, {"hold"}};
    if (variant.cache != Cache::None)
      fields.required.append({"replicas", "slots"});
    return fields;
  }

  TierTraits getTraits() const override {
    TierTraits traits;
    traits.sweep = {
        1 << 20, /*isUnsliced=*/true, {"cache=single", "cache=cuckoo"}};
    return traits;
  }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    BufferList buffers;
    if (variant.cache == Cache::None)
      return buffers;
    int64_t slots = variant.slots.value_or(kMinSlots);
    for (auto [number, group] : llvm::enumerate(workload.groups)) {
      buffers.push_back({{"owners", number},
                         IntegerType::get(workload.getContext(), 32),
                         slots});
      declareCounters(buffers, number, group.totals,
                      slots * variant.replicas.value_or(1));
    }
    return buffers;
  }

  bool hasPrivateCopies(const Variant &variant) const override {
    return variant.spill == Spill::Private;
  }
  BufferList getScratch(const Workload &workload,
                        const Variant &variant) const override {
    return hasPrivateCopies(variant) ? getPrivateCopies(workload)
                                     : BufferList();
  }

  /// Binning partly overlaps the wait for the misses.
  std::optional<TierCost> getCost(const Planner &, Variant,
                                  const Rates &rates) const override {
    return TierCost{std::max(rates.update, rates.binning) + rates.binning / 2};
  }

  void selectCache(Planner &planner, Variant variant) const override {
    Cache cache = planner.getTuned(Tier::Cached).cache.value_or(Cache::Cuckoo);
    planner.choose(variant.cache, cache,
                   "cache " + stringifyCache(cache) + ": as tuned");
    planner.choose(
        variant.aggregate, kAggregate,
        "aggregate run: a hot bin that has no slot costs one atomic for each "
        "run");
    planner.choose(
        variant.spill, kSpill,
        "spill output: one copy of the bins stays in L2, and needs no scratch");
    if (variant.hasCache()) {
      planner.choose(variant.replicas, 1,
                     "1 replica: more slots are worth more than shorter chains "
                     "of atomics");
      Variant larger = variant;
      int64_t slots = kMinSlots;
      for (larger.slots = 2 * slots;
           planner.getSpareBytes(
               larger, planner.getWorkload(variant).bins.value_or(0)) >= 0;
           larger.slots = 2 * slots)
        slots *= 2;
      planner.choose(variant.slots, slots,
                     llvm::formatv("{0} slots: the most that fit", slots));
    }
    addWithTables(planner, variant);
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_CACHED_H
