//===- CostModel.h - The time that a tier for many bins takes ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_COSTMODEL_H
#define HISTO_LIB_PLANNING_COSTMODEL_H

#include "Planner.h"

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

  /// The bins that a block holds.
  int64_t getSlice() const { return slice; }

private:
  const Workload &workload;
  TuningAttr tuning;
  Tier tier;
  bool applies;
  int64_t slice = 1, mostBins = kMaxBins;
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_COSTMODEL_H
