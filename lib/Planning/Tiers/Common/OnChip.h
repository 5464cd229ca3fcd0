//===- OnChip.h - Tiers whose blocks hold all their bins --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_COMMON_ONCHIP_H
#define HISTO_LIB_PLANNING_TIERS_COMMON_ONCHIP_H

#include "Planning/Parts/Counters.h"
#include "Planning/Tiers/Common/TierModel.h"
#include "Planning/Tuning.h"

namespace mlir::histo {

/// A block has counters for every bin of its entries in shared memory. Only
/// such a tier can map the entries of a batch to threads.
class OnChipModel : public TierModel {
  /// One block takes 2.1 us at this size and 2.9 at twice; a grid takes 2.4.
  static constexpr int64_t kSingleBlockBytes = 16384;
  /// A second wave of blocks costs 1% at this many bins, and 3 to 6% at 50,000.
  static constexpr int64_t kQuickFlushBins = 16384;
  /// This few blocks leave memory idle, unless more share their entries.
  static constexpr int64_t kFewBlocks = 256;

public:
  Holds getHolds() const final { return Holds::AllBins; }

  llvm::Error verifySupport(const Workload &,
                            const Variant &variant) const override {
    if (variant.mapping == Mapping::Rows)
      return llvm::createStringError("this tier has no mapping=rows");
    return llvm::Error::success();
  }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    BufferList buffers;
    // A spare bin takes the samples that are dropped.
    for (auto [number, group] : llvm::enumerate(workload.groups))
      declareCounters(
          buffers, number, group.totals,
          (Size(Size::Unknown::Bins, number) + 1 + getSpreadPadding(variant)) *
              getCopiesPerBlock(variant));
    return buffers;
  }

  void selectLaunch(Planner &planner, const Variant &variant) const override {
    if (variant.mapping == Mapping::Thread || variant.mapping == Mapping::Warp)
      return planner.addLaunch(variant, Launch::SingleBlock,
                               "no entry is shared by two blocks");

    const Workload &workload = planner.getWorkload(variant);
    if (!variant.isFlat()) {
      Variant split = variant;
      tighten(split.maxEntries, kFewBlocks * getEntriesPerBlock(variant));
      addSharingLaunches(planner, split, Large::InWaves);
      if (workload.overwrite || !planner.covers(split, variant))
        planner.addLaunch(variant, Launch::SingleBlock,
                          "where no blocks share an entry, none need wait");
      return;
    }

    if (workload.overwrite) {
      Variant tiny = variant;
      int64_t limit = kSingleBlockBytes / workload.layout.getPointBytes();
      tighten(tiny.maxSamples, limit);
      planner.addLaunch(
          tiny, Launch::SingleBlock,
          llvm::formatv("up to {0} samples, one block that stores its counts "
                        "beats a grid barrier",
                        limit));
      if (planner.covers(tiny, variant))
        return;
    }
    // A second wave would flush the counters and fill the tables again.
    bool isSlowToRestart = planner.getExpectedBins(variant) > kQuickFlushBins ||
                           !workload.tables.empty();
    addSharingLaunches(planner, variant,
                       isSlowToRestart ? Large::BestTogether : Large::InWaves);
  }

  void selectTiling(Planner &planner, Variant variant) const override {
    if (!variant.threads && !variant.blocksPerSM && !variant.isFlat()) {
      Variant small = variant;
      small.threads =
          std::max(tuning::kBatchThreads, variant.window.value_or(1));
      small.blocksPerSM = tuning::kThreads / *small.threads;
      tighten(small.maxBins, planner.getMostBins(small));
      if (planner.admits(small)) {
        planner.explain(
            llvm::formatv("{0} threads: small blocks hide each other's "
                          "clearing and merging",
                          *small.threads));
        TierModel::selectTiling(planner, small);
      }
      if (planner.covers(small, variant))
        return;
    }
    TierModel::selectTiling(planner, variant);
  }
};

/// The threads of a block merge their registers in shared memory.
class RegisterModel final : public OnChipModel {
  Fields getFields(const Variant &variant) const override {
    Fields fields{{}, {&field::kMapping, &field::kWidth}};
    if (variant.mapping == Mapping::Columns)
      fields.required = {&field::kWindow};
    return fields;
  }

  TierTraits getTraits() const override {
    TierTraits traits;
    traits.mostTotals = 64;
    return traits;
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_COMMON_ONCHIP_H
