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
  // These are in visits: the time that a slice takes to count one id.
  /// Even bins, in the order of `Rule`.
  static constexpr double kRuleVisits[] = {0.6, 0.3, 0.6, 0.35};
  /// Explicit edges that a block has copied, and those in global memory.
  static constexpr double kCopiedEdgeVisits = 2, kGlobalEdgeVisits = 12;
  /// A load with its address, and keeping track of which row it is in.
  static constexpr double kLoadVisits = 0.5, kRowVisits = 1.5;

  /// What a point costs beyond one of four ids in a vector.
  static double getLayoutVisits(const Layout &layout) {
    double visits =
        kLoadVisits * static_cast<double>(layout.getLoads()) +
        (layout.numWalked > 1 || !layout.cycle.empty() ? kRowVisits : 0);
    return visits / static_cast<double>(layout.pointsPerVector) -
           kLoadVisits / 4;
  }

  static double fromFemtoseconds(int64_t time) {
    return 1e-15 * static_cast<double>(time);
  }

  /// `updateTime` is that of counting one id.
  static Rates getRates(const Workload &workload, TuningAttr tuning,
                        int64_t updateTime) {
    auto groups = static_cast<double>(workload.groups.size());
    double states =
        static_cast<double>(workload.getBytesPerBin()) / Rates::kIdBytes;
    double visit = fromFemtoseconds(
        tuning.getCost(field::kTier.print(Tier::Sliced)).getFlatFs());

    Rates rates;
    rates.update = fromFemtoseconds(updateTime) * groups * states;
    rates.binning = visit * getLayoutVisits(workload.layout);
    for (Rule rule : workload.evenRules)
      rates.binning += visit * kRuleVisits[llvm::to_underlying(rule)];
    auto tables = static_cast<double>(workload.tables.size());
    rates.ownEdges = rates.binning + visit * tables * kCopiedEdgeVisits;
    rates.binning += visit * tables * kGlobalEdgeVisits;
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
