//===- CostModel.h - The time that a tier for many bins takes ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The tuning has the costs of counting i32 ids. Wider points take longer to
// read, and binning and weights add work to each visit. On another card than
// the one that was measured, work goes by its SMs and traffic by its bandwidth.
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
  /// Explicit edges that a block has copied, and those in global memory.
  static constexpr double kCopiedEdgeVisits = 2, kGlobalEdgeVisits = 12;
  /// A load with its address, and keeping track of which row it is in.
  static constexpr double kLoadVisits = 0.5, kRowVisits = 1.5;

  /// What it costs to find a sample's bin among even ones.
  static double getRuleVisits(Rule rule) {
    switch (rule) {
    case Rule::Exact:
      return 0.3;
    case Rule::Scale:
      return 0.35;
    case Rule::Edges:
    case Rule::Histc:
    case Rule::NarrowEdges:
      return 0.6;
    }
    llvm_unreachable("unknown rule");
  }

  /// What a point costs beyond one of four ids in a vector.
  static double getLayoutVisits(const Layout &layout) {
    double visits =
        kLoadVisits * static_cast<double>(layout.getLoads()) +
        (layout.numWalked > 1 || !layout.cycle.empty() ? kRowVisits : 0);
    return visits / static_cast<double>(layout.pointsPerVector) -
           kLoadVisits / 4;
  }

  /// Of the totals of a bin, on average over the groups.
  static double getOutputBytes(const Workload &workload) {
    SmallVector<int64_t> bytes;
    for (const Workload::Group &group : workload.groups) {
      bytes.push_back(0);
      for (const Total &total : group.totals)
        bytes.back() += getStorageBytes(total.element);
    }
    return static_cast<double>(workload.getMeanPerBin(bytes));
  }

  /// The seconds that a femtosecond of the tuning stands for.
  struct Scale {
    explicit Scale(const Planner &planner) {
      // A target's own tuning was measured on its device.
      if (planner.target.getTuning())
        return;
      Chip::Card tuned = lookupChip(planner.getTuning().getChip())->card,
                 card = planner.chip.card;
      perWork *= static_cast<double>(tuned.sms) / static_cast<double>(card.sms);
      perTraffic *= static_cast<double>(tuned.bandwidth) /
                    static_cast<double>(card.bandwidth);
    }
    double work(int64_t time) const {
      return perWork * static_cast<double>(time);
    }
    double traffic(int64_t time) const {
      return perTraffic * static_cast<double>(time);
    }

    double perWork = 1e-15, perTraffic = 1e-15;
  };

  /// `updateTime` is that of counting one id.
  static Rates getRates(const Workload &workload, TuningAttr tuning,
                        const Scale &scale, int64_t updateTime) {
    auto groups = static_cast<double>(workload.groups.size());
    double states =
        static_cast<double>(workload.getBytesPerBin()) / Rates::kIdBytes;
    double visit = scale.work(
        tuning.getCost(field::kTier.print(Tier::Sliced)).getFlatFs());

    Rates rates;
    rates.update = scale.work(updateTime) * groups * states;
    rates.binning = visit * getLayoutVisits(workload.layout);
    for (Rule rule : workload.evenRules)
      rates.binning += visit * getRuleVisits(rule);
    auto tables = static_cast<double>(workload.tables.size());
    rates.ownEdges = rates.binning + visit * tables * kCopiedEdgeVisits;
    rates.binning += visit * tables * kGlobalEdgeVisits;
    rates.memoryByte = scale.traffic(tuning.getByteFs());
    rates.cachedByte = visit / Rates::kIdBytes;
    return rates;
  }

public:
  /// For `variant` in `tier`.
  CostModel(const Planner &planner, Variant variant, Tier tier)
      : measured(planner.getCost(tier)) {
    const Workload &workload = planner.getWorkload(variant);
    Scale scale(planner);
    variant.tier = tier;
    auto getCost = [&](int64_t updateTime) {
      std::optional<TierCost> cost = getModel(tier).getCost(
          planner, variant,
          getRates(workload, planner.getTuning(), scale, updateTime));
      assert(cost && "a tier that is weighed needs a cost");
      if (variant.findFieldForeignTo(tier) ||
          (!getTraits(tier).takesWeights && !workload.onlyCounts()))
        cost->mostBins = 0;
      return *cost;
    };
    assert(measured && "a tier that is weighed needs a sweep in its traits");
    flat = getCost(measured.getFlatFs());
    hot = getCost(measured.getHotFs());
    binSeconds = scale.traffic(measured.getBinFs()) * getOutputBytes(workload) /
                 Rates::kIdBytes;
    readSeconds = scale.traffic(planner.getTuning().getByteFs()) *
                  static_cast<double>(workload.layout.getPointBytes());
  }

  /// Infinite where the tier cannot run the op.
  Time getTime(int64_t bins, bool isHot = false) const {
    const TierCost &cost = isHot ? hot : flat;
    if (std::max<int64_t>(bins, 1) > cost.mostBins)
      return {INFINITY, INFINITY};
    auto passes = static_cast<double>(llvm::divideCeil(bins, cost.binsPerPass));
    return {1e-9 * static_cast<double>(measured.getStartNs()) +
                binSeconds * static_cast<double>(bins),
            std::max(cost.seconds * passes, readSeconds)};
  }

  /// The bins that one pass over the samples counts.
  int64_t getSlice() const { return flat.binsPerPass; }

private:
  CostAttr measured;
  /// Where no bin is hot, and where one is at a time.
  TierCost flat, hot;
  /// To clear a bin of the outputs, and to merge into it.
  double binSeconds;
  /// No tier is faster than reading the samples.
  double readSeconds;
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_POLICY_COSTMODEL_H
