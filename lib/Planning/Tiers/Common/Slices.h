//===- Slices.h - Tiers whose blocks each hold a slice ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_COMMON_SLICES_H
#define HISTO_LIB_PLANNING_TIERS_COMMON_SLICES_H

#include "Planning/Parts/EdgeTables.h"
#include "Planning/Tiers/Common/TierModel.h"
#include "Planning/Tuning.h"

namespace mlir::histo {

/// Neighbouring blocks read the same samples, and each counts one slice.
class SlicesModel : public TierModel {
  /// Whether L2 holds what all blocks have in flight, so that a block finds
  /// there what its neighbour has read.
  static bool sharesLoads(const Chip &chip) {
    return !chip.l2Bytes || *chip.l2Bytes >= chip.sms.value_or(1) *
                                                 tuning::kThreads *
                                                 tuning::kBytesInFlight;
  }

public:
  Holds getHolds() const final { return Holds::Slice; }
  TierTraits getTraits() const override {
    TierTraits traits;
    traits.lacksLaunch = field::kLaunch.print(Launch::SingleBlock);
    traits.whyLacksLaunch = "slices need a block each; use another launch";
    return traits;
  }

  /// Each slice is a pass over the samples.
  std::optional<TierCost> getCost(const Planner &planner,
                                  const Variant &variant,
                                  const Rates &rates) const override {
    double reading =
        static_cast<double>(
            planner.getWorkload(variant).layout.getPointBytes()) *
        (sharesLoads(planner.chip) ? rates.cachedByte : rates.memoryByte);
    TierCost cost{std::max(rates.update + rates.binning, reading),
                  planner.getLargestSlice(withCheapCells(variant))};
    if (!planner.mayCooperate(variant))
      cost.mostBins = 0;
    else if (planner.chip.sms)
      cost.mostBins = cost.binsPerPass * *planner.chip.sms;
    return cost;
  }

  /// The blocks of a second wave would not read in step.
  void selectLaunch(Planner &planner, const Variant &variant) const override {
    addSharingLaunches(planner, variant, Large::BestTogether);
  }
  void selectTiling(Planner &planner, Variant variant) const override {
    selectThreads(planner, variant);
    planner.choose(variant.blocksPerSM, 1,
                   "1 per SM: a slice takes all of its shared memory");
    selectItems(planner, variant, getBytesInFlight(planner, variant));
    planner.add(variant);
  }

  /// By default, the slices are equal if the bins are known.
  void selectCache(Planner &planner, Variant variant) const override {
    std::optional<int64_t> bins = planner.getWorkload(variant).bins;
    addWithSlice(planner, variant, [&](int64_t largest) {
      if (bins.value_or(0) == 0)
        return largest;
      return llvm::divideCeilSigned(*bins,
                                    llvm::divideCeilSigned(*bins, largest));
    });
  }

protected:
  /// The bytes of input that a thread loads ahead.
  virtual int64_t getBytesInFlight(const Planner &, const Variant &) const {
    return tuning::kBytesInFlight;
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_COMMON_SLICES_H
