//===- CostModel.h - The time that a tier for many bins takes ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_POLICY_COSTMODEL_H
#define HISTO_LIB_PLANNING_POLICY_COSTMODEL_H

#include "Planning/Tiers/Common/TierModel.h"

namespace mlir::histo {

/// A time in seconds, which grows linearly with the samples.
struct Time {
  double at(double samples) const { return start + perSample * samples; }

  double start, perSample;
};

class CostModel {
public:
  /// For `variant` in `tier`.
  CostModel(const Planner &planner, Variant variant, Tier tier);

  /// Infinite where the tier cannot run the op.
  Time getTime(int64_t bins, bool isHot = false) const;

  /// The bins that one pass over the samples counts.
  int64_t getSlice() const { return flat.binsPerPass; }

private:
  CostAttr measured;
  /// Where no bin is hot, and where one is at a time.
  TierCost flat, hot;
  /// No tier is faster than reading the samples.
  double readSeconds;
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_POLICY_COSTMODEL_H
