//===- OnChip.h - Tiers whose blocks hold all their bins --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_COMMON_ONCHIP_H
#define HISTO_LIB_PLANNING_TIERS_COMMON_ONCHIP_H

#include "Planning/Tiers/Common/TierModel.h"

namespace mlir::histo {

/// A block has counters for every bin of its entries in shared memory. Only
/// such a tier can map the entries of a batch to threads.
class OnChipModel : public TierModel {
public:
  Holds getHolds() const final { return Holds::AllBins; }

  llvm::Error verifySupport(const Workload &,
                            const Variant &variant) const override {
    if (variant.mapping == Mapping::Rows)
      return llvm::createStringError("this tier has no mapping=rows");
    return llvm::Error::success();
  }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override;

  void selectLaunch(Planner &planner, const Variant &variant) const override;
  void selectTiling(Planner &planner, Variant variant) const override;
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_COMMON_ONCHIP_H
