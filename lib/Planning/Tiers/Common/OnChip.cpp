//===- OnChip.cpp - Tiers whose blocks hold all their bins ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Common/OnChip.h"

#include "Planning/Parts/Counters.h"
#include "Planning/Tuning.h"

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

/// One block takes 2.1 us at this size and 2.9 at twice; a grid takes 2.4.
static constexpr int64_t kSingleBlockBytes = 16384;
/// A second wave of blocks costs 1% at this many bins, and 3 to 6% at 50,000.
static constexpr int64_t kQuickFlushBins = 16384;
/// Up to this many blocks leave memory idle, unless others share their entries.
static constexpr int64_t kFewBlocks = 256;

BufferList OnChipModel::getShared(const Workload &workload,
                                  const Variant &variant) const {
  BufferList buffers;
  // A spare bin takes the samples that are dropped.
  for (auto [number, group] : llvm::enumerate(workload.groups))
    declareCounters(
        buffers, number, group.totals,
        (Size(Size::Unknown::Bins, number) + 1 + getSpreadPadding(variant)) *
            getCopiesPerBlock(variant));
  return buffers;
}

void OnChipModel::selectLaunch(Planner &planner, const Variant &variant) const {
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
        formatv("up to {0} samples, one block that stores its counts "
                "beats a grid barrier",
                limit));
    if (planner.covers(tiny, variant))
      return;
  }
  // A second wave of blocks would flush the counters and fill the tables again.
  bool isSlowToRestart = planner.getExpectedBins(variant) > kQuickFlushBins ||
                         !workload.tables.empty();
  addSharingLaunches(planner, variant,
                     isSlowToRestart ? Large::BestTogether : Large::InWaves);
}

void OnChipModel::selectTiling(Planner &planner, Variant variant) const {
  if (!variant.threads && !variant.blocksPerSM && !variant.isFlat()) {
    Variant small = variant;
    small.threads = std::max(tuning::kBatchThreads, variant.window.value_or(1));
    small.blocksPerSM = tuning::kThreads / *small.threads;
    tighten(small.maxBins, planner.getMostBins(small));
    if (planner.admits(small)) {
      planner.explain(formatv("{0} threads: small blocks hide each other's "
                              "clearing and merging",
                              *small.threads));
      TierModel::selectTiling(planner, small);
    }
    if (planner.covers(small, variant))
      return;
  }
  TierModel::selectTiling(planner, variant);
}
