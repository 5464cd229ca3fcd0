//===- Slices.h - Tiers whose blocks each hold a slice ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_COMMON_SLICES_H
#define HISTO_LIB_PLANNING_TIERS_COMMON_SLICES_H

#include "Planning/Tiers/Common/TierModel.h"

namespace mlir::histo {

/// Neighbouring blocks read the same samples, and each counts one slice.
class SlicesModel : public TierModel {
public:
  Holds getHolds() const final { return Holds::Slice; }
  TierTraits getTraits() const override;

  /// Each slice is a pass over the samples.
  std::optional<TierCost> getCost(const Planner &planner, Variant variant,
                                  const Rates &rates) const override;

  /// The blocks of a second wave would not read in step.
  void selectLaunch(Planner &planner, const Variant &variant) const override {
    addSharingLaunches(planner, variant, Large::BestTogether);
  }
  void selectTiling(Planner &planner, Variant variant) const override;
  /// By default, the slices are equal if the bins are known.
  void selectCache(Planner &planner, Variant variant) const override;

protected:
  /// The bytes of input that a thread loads ahead.
  virtual int64_t getBytesInFlight(const Planner &planner,
                                   const Variant &variant) const;
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_COMMON_SLICES_H
