//===- Slices.cpp - Tiers whose blocks each hold a slice ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Common/Slices.h"

#include "Planning/Parts/EdgeTables.h"
#include "Planning/Tuning.h"

using namespace mlir;
using namespace mlir::histo;

TierTraits SlicesModel::getTraits() const {
  TierTraits traits;
  traits.lacksLaunch = field::kLaunch.print(Launch::SingleBlock);
  traits.whyLacksLaunch = "slices need a block each; use another launch";
  return traits;
}

/// Whether L2 holds what all blocks have in flight, so that a block finds
/// there what its neighbour has read.
static bool sharesLoads(const Chip &chip) {
  return !chip.l2Bytes || *chip.l2Bytes >= chip.sms.value_or(1) *
                                               tuning::kThreads *
                                               tuning::kBytesInFlight;
}

std::optional<TierCost> SlicesModel::getCost(const Planner &planner,
                                             Variant variant,
                                             const Rates &rates) const {
  double reading =
      static_cast<double>(planner.getWorkload(variant).layout.getPointBytes()) *
      (sharesLoads(planner.chip) ? rates.cachedByte : rates.memoryByte);
  TierCost cost{std::max(rates.update + rates.binning, reading),
                planner.getLargestSlice(withCheapCells(variant))};
  if (!planner.mayCooperate(variant))
    cost.mostBins = 0;
  else if (planner.chip.sms)
    cost.mostBins = cost.binsPerPass * *planner.chip.sms;
  return cost;
}

int64_t SlicesModel::getBytesInFlight(const Planner &, const Variant &) const {
  return tuning::kBytesInFlight;
}

void SlicesModel::selectTiling(Planner &planner, Variant variant) const {
  selectThreads(planner, variant);
  planner.choose(variant.blocksPerSM, 1,
                 "1 per SM: a slice takes all of its shared memory");
  selectItems(planner, variant, getBytesInFlight(planner, variant));
  planner.add(variant);
}

void SlicesModel::selectCache(Planner &planner, Variant variant) const {
  std::optional<int64_t> bins = planner.getWorkload(variant).bins;
  addWithSlice(planner, variant, [&](int64_t largest) {
    if (bins.value_or(0) == 0)
      return largest;
    return llvm::divideCeilSigned(*bins,
                                  llvm::divideCeilSigned(*bins, largest));
  });
}
