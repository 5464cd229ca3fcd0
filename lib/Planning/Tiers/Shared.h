//===- Shared.h - The model of counters in shared memory --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_SHARED_H
#define HISTO_LIB_PLANNING_TIERS_SHARED_H

#include "Planning/Parts/EdgeTables.h"
#include "Planning/Parts/Lookups.h"
#include "Planning/Tiers/Common/OnChip.h"

namespace mlir::histo {

class SharedModel final : public OnChipModel {
  /// Copies cost 0.3 us at 1.3M uniform bytes, and save 0.5 us at 4M.
  static constexpr int64_t kUnreplicatedSamples = 1 << 21;
  /// A block that has an entry to itself has little time to clear more.
  static constexpr int64_t kBatchReplicas = 4;

  /// With so few bins a bank holds at most 8, and conflicts cost nothing.
  static constexpr int64_t kUnspreadBins = 256;

  Fields getFields(const Variant &variant) const override {
    return {{variant.mapping == Mapping::Columns ? &field::kWindow
                                                 : &field::kReplicas},
            {&field::kMapping, &field::kSpread, &field::kHold, &field::kLookups,
             &field::kWidth}};
  }

  llvm::Error verifyFields(const Variant &variant) const override {
    if (variant.get(field::kReplicas) && variant.mapping == Mapping::Columns)
      return llvm::createStringError(
          "mapping=columns has a 'window' in place of 'replicas'");
    if (variant.get(field::kSpread) == Spread::Hashed && !hasOneEntry(variant))
      return llvm::createStringError("'spread' needs mapping=flat or block");
    return llvm::Error::success();
  }

  static bool hasOneEntry(const Variant &variant) {
    return variant.isFlat() || variant.mapping == Mapping::Block;
  }

  static void addWithCopies(Planner &planner, Variant variant,
                            const Twine &reason = "") {
    selectLookups(planner, variant);
    addWithTables(planner, variant, reason);
  }

  /// Adds `variant`, with its counters spread if a stride could pile up more
  /// than a few in one bank.
  static void addSpread(Planner &planner, const Variant &variant,
                        const Twine &reason) {
    Variant spread = variant;
    spread.set(field::kSpread, Spread::Hashed);
    // Later variants take the few bins that the padding displaces.
    if (spread.maxBins)
      tighten(spread.maxBins, planner.getMostBins(spread));
    if (!variant.get(field::kSpread) && hasOneEntry(variant) &&
        variant.get(field::kReplicas) < kWarpSize &&
        planner.getExpectedBins(spread) > kUnspreadBins &&
        planner.getSpareBytes(spread, planner.getExpectedBins(spread)) >= 0) {
      planner.explain("spread hashed: no stride then keeps to one bank");
      return addWithCopies(planner, spread, reason);
    }
    addWithCopies(planner, variant, reason);
  }

  /// Adds `variant` with the most replicas that fit, up to `most`. With
  /// run-time sizes, it tries those that are `factor` apart.
  static void replicate(Planner &planner, const Variant &variant, int64_t most,
                        int64_t factor, StringRef why) {
    const Workload &workload = planner.getWorkload(variant);
    for (int64_t replicas = most; replicas > 1;
         replicas /= workload.bins ? 2 : factor) {
      Variant replicated = variant;
      replicated.set(field::kReplicas, replicas);
      // The edges come first.
      tighten(replicated.maxBins, getMostBinsWithEdges(planner, replicated));
      addSpread(planner, replicated,
                llvm::formatv("{0} replicas: {1}", replicas, why));
      if (planner.covers(replicated, variant))
        return;
    }
    addSpread(planner, variant, "1 replica: copies of more bins do not fit");
  }

  void selectTiling(Planner &planner, Variant variant) const override {
    if (variant.width > 1 && planner.getWorkload(variant).hasFloatTotal())
      planner.choose(variant.items, *variant.width,
                     "one vector at a time: the registers hold a hot bin of "
                     "each of its columns");
    OnChipModel::selectTiling(planner, variant);
  }

  void selectCache(Planner &planner, Variant variant) const override {
    if (variant.get(field::kReplicas) || variant.window)
      return addWithCopies(planner, variant);
    const Workload &workload = planner.getWorkload(variant);
    auto groups = static_cast<int64_t>(workload.groups.size());
    variant.set(field::kReplicas, 1);
    if (variant.mapping == Mapping::Thread)
      return addWithCopies(planner, variant,
                           "1 replica: no other thread has these bins");
    if (workload.hasTotal([](const Total &total) {
          return total.combiner == Combiner::Add && !total.isCount;
        }))
      return replicate(planner, variant,
                       variant.isFlat() || variant.launch != Launch::SingleBlock
                           ? kWarpSize
                           : kBatchReplicas,
                       /*factor=*/8,
                       "weights for one address are added one by one");
    if (workload.layout.getPointBytes() >= 2 * groups)
      return addSpread(
          planner, variant,
          "1 replica: wide samples arrive slowly enough for one copy "
          "of the counters");

    Variant small = variant;
    int64_t limit = kUnreplicatedSamples / groups;
    tighten(small.maxSamples, limit);
    addWithCopies(planner, small,
                  llvm::formatv("1 replica: up to {0} samples, clearing and "
                                "merging copies costs more than it saves",
                                limit));
    if (!planner.covers(small, variant))
      replicate(planner, variant, tuning::kByteReplicas, tuning::kByteReplicas,
                "bytes outrun one copy, and a copy for each lane has no bank "
                "conflicts");
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_SHARED_H
