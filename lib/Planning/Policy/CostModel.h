//===- CostModel.h - The time that a tier for many bins takes ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The tuning has the costs of counting i32 ids. Wider points take longer to
// read, and binning and weights add work to each visit.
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
  /// The cost of even bins, for each byte of a sample, and that of explicit
  /// edges. The unit is the time that a slice takes to count one id.
  static constexpr double kEvenVisitsPerByte = 0.21, kTableVisits = 16;

  static double fromFemtoseconds(int64_t time) {
    return 1e-15 * static_cast<double>(time);
  }

  /// `updateTime` is that of counting one id.
  static Rates getRates(const Workload &workload, TuningAttr tuning,
                        int64_t updateTime) {
    auto groups = static_cast<double>(workload.groups.size());
    auto tables = static_cast<double>(workload.tables.size());
    auto evenRules = static_cast<double>(workload.binningOps) - tables;
    auto sampleBytes =
        static_cast<double>(workload.layout.getWidestElementBytes());
    double states =
        static_cast<double>(workload.getBytesPerBin()) / Rates::kIdBytes;
    double visit = fromFemtoseconds(
        tuning.getCost(field::kTier.print(Tier::Sliced)).getFlatFs());

    Rates rates;
    rates.update = fromFemtoseconds(updateTime) * groups * states;
    rates.binning = visit * (kEvenVisitsPerByte * sampleBytes * evenRules +
                             kTableVisits * tables);
    rates.memoryByte = fromFemtoseconds(tuning.getByteFs());
    rates.cachedByte = visit / Rates::kIdBytes;
    return rates;
  }

public:
  /// For `variant` in `tier`.
  CostModel(const Planner &planner, Variant variant, Tier tier)
      : measured(planner.getCost(tier)) {
    const Workload &workload = planner.getWorkload(variant);
    variant.tier = tier;
    auto getCost = [&](int64_t updateTime) {
      std::optional<TierCost> cost = getModel(tier).getCost(
          planner, variant,
          getRates(workload, planner.getTuning(), updateTime));
      assert(cost && "a tier that is weighed needs a cost");
      if (variant.findFieldForeignTo(tier) ||
          (!getTraits(tier).takesWeights && !workload.onlyCounts()))
        cost->mostBins = 0;
      return *cost;
    };
    assert(measured && "a tier that is weighed needs a sweep in its traits");
    flat = getCost(measured.getFlatFs());
    hot = getCost(measured.getHotFs());
    readSeconds = fromFemtoseconds(planner.getTuning().getByteFs()) *
                  static_cast<double>(workload.layout.getPointBytes());
  }

  /// Infinite where the tier cannot run the op.
  Time getTime(int64_t bins, bool isHot = false) const {
    const TierCost &cost = isHot ? hot : flat;
    if (std::max<int64_t>(bins, 1) > cost.mostBins)
      return {INFINITY, INFINITY};
    auto passes = static_cast<double>(llvm::divideCeil(bins, cost.binsPerPass));
    return {1e-9 * static_cast<double>(measured.getStartNs()) +
                fromFemtoseconds(measured.getBinFs()) *
                    static_cast<double>(bins),
            std::max(cost.seconds * passes, readSeconds)};
  }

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
