//===- TierModel.cpp - The choices that most tiers share ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Common/TierModel.h"

#include "Planning/Parts/EdgeTables.h"
#include "Planning/Tuning.h"

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

void TierModel::addSharingLaunches(Planner &planner, const Variant &variant,
                                   Large large) {
  const Workload &workload = planner.getWorkload(variant);
  Variant small = variant;
  small.fill = variant.fill.value_or(tuning::kSharingFill);
  int64_t mostPoints = tuning::kSharingBytes / workload.layout.getPointBytes();
  // Finding bins makes the SMs the limit, so idle ones cost twice as soon.
  if (workload.hasBinRules())
    mostPoints /= 2;
  // A variant for few samples is followed by others, which it can fall back on.
  bool isForFew =
      variant.isFlat() && variant.maxSamples.value_or(INT64_MAX) <= mostPoints;
  if (!isForFew)
    tighten(small.maxPoints, mostPoints);

  bool waits = large == Large::OnlyTogether;
  if (!waits && !workload.overwrite && !variant.hasPrivateCopies()) {
    planner.addLaunch(small, Launch::Plain, "there is nothing to clear first");
    if (planner.covers(small, variant))
      return;
  } else if (planner.mayCooperate(variant)) {
    planner.addLaunch(
        small, Launch::Cooperative,
        "one kernel clears and counts, and leaves room for others");
    if ((waits || isForFew) && planner.covers(small, variant))
      return;
  }

  if (waits || (large == Large::BestTogether && planner.mayCooperate(variant) &&
                !planner.covers(small, variant) &&
                planner.target.getScratchLimit() >= kResidencyBytes))
    planner.addLaunch(variant, Launch::RollCall,
                      "many samples take every SM, if all are free");
  if (waits)
    return;
  Variant whole = variant;
  whole.fill =
      variant.fill.value_or(variant.hasPrivateCopies() ? tuning::kSharingFill
                                                       : tuning::kTwoWavesFill);
  planner.addLaunch(whole, Launch::Plain,
                    "for many samples, or without cooperative launch, blocks "
                    "that wait for nothing");
}

void TierModel::selectLaunch(Planner &planner, const Variant &variant) const {
  addSharingLaunches(planner, variant, Large::InWaves);
}

void TierModel::selectThreads(Planner &planner, Variant &variant) {
  if (variant.threads)
    return;
  int64_t room = planner.chip.threadsPerSM / variant.blocksPerSM.value_or(1);
  variant.threads =
      std::min<int64_t>(tuning::kThreads, llvm::alignDown(room, kWarpSize));
  // These mappings have bins for each thread or warp.
  while ((variant.mapping == Mapping::Thread ||
          variant.mapping == Mapping::Warp) &&
         variant.threads > kWarpSize &&
         planner.getSpareBytes(variant, planner.getExpectedBins(variant)) < 0)
    *variant.threads -= kWarpSize;
  planner.explain(formatv("{0} threads: large blocks leave few copies of the "
                          "counters to merge",
                          *variant.threads));
}

void TierModel::selectBlocksPerSM(Planner &planner, Variant &variant) {
  if (variant.blocksPerSM)
    return;
  int64_t blocks =
      std::min(tuning::kThreads / *variant.threads, planner.chip.blocksPerSM);
  int64_t bytes = planner.getWorkload(variant).getSharedBytes(
      variant, planner.getExpectedBins(variant));
  while (blocks > 1 && bytes > planner.chip.getSharedBytes(blocks))
    --blocks;
  variant.blocksPerSM = blocks;
  planner.explain(formatv("{0} per SM: persistent blocks, as many as keep "
                          "memory busy and fit",
                          blocks));
}

void TierModel::selectItems(Planner &planner, Variant &variant,
                            int64_t bytesInFlight) {
  if (variant.items)
    return;
  const Layout &layout = planner.getWorkload(variant).layout;
  bool isWide = layout.getLeadingSource() || layout.vectorDim != 0;
  int64_t vectors =
      isWide ? llvm::divideCeil(bytesInFlight,
                                layout.pointsPerVector * layout.getPointBytes())
             : llvm::divideCeil(tuning::kElementsInFlight, layout.getLoads());
  vectors = std::min(vectors, tuning::kElementsInFlight);
  variant.items = vectors * layout.pointsPerVector;
  planner.explain(
      formatv("{0} items: {1} {2} loads in flight hide the latency of memory",
              *variant.items, vectors * layout.getLoads(),
              isWide ? "vector" : "scalar"));
}

void TierModel::selectTiling(Planner &planner, Variant variant) const {
  selectThreads(planner, variant);
  selectBlocksPerSM(planner, variant);
  selectItems(planner, variant, tuning::kBytesInFlight);
  planner.add(variant);
}

void TierModel::selectCache(Planner &planner, Variant variant) const {
  addWithTables(planner, std::move(variant));
}

void TierModel::addWithSlice(Planner &planner, Variant variant,
                             function_ref<int64_t(int64_t)> shrink) {
  if (!variant.get(field::kSlice)) {
    // A table over edges is worth more than the bins that it displaces.
    variant.set(field::kSlice,
                shrink(planner.getLargestSlice(variant.blocksPerSM == 1
                                                   ? withCheapCells(variant)
                                                   : variant)));
    planner.explain(formatv("slices of {0}: the fewest that fit",
                            *variant.get(field::kSlice)));
  }
  addWithTables(planner, variant);
}
