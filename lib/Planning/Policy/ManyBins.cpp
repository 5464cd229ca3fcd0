//===- ManyBins.cpp - Weigh the tiers for many bins -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Slices and the partition hardly depend on the data, so one of them bounds the
// time of every input. Where another tier is faster on some data, a guard that
// the kernel checks lets it take that data.
//
//===----------------------------------------------------------------------===//

#include "Planning/Policy/Candidates.h"
#include "Planning/Policy/CostModel.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

/// Stands for a number of samples that is not known.
static constexpr double kManySamples = 1 << 28;
/// More slices than this are never worth trying.
static constexpr int64_t kMostSlices = 32;
/// Up to the first percentage of repeats, packed counters seldom collide. From
/// the second, one bucket of a partition takes most of a tile.
static constexpr int64_t kFlatRepeats = 2, kHotRepeats = 60;
/// A tier has to save this share of the time to be worth a guard on the data.
static constexpr double kWorthAdapting = 0.08;
/// Looking at the data takes about 12 us, which fewer samples cannot win back.
static constexpr int64_t kAdaptingSamples = 1 << 25;

namespace {
class Chooser {
public:
  Chooser(const Planner &planner, const Variant &variant)
      : variant(variant), workload(planner.getWorkload(variant)),
        cached(planner, variant, Tier::Cached),
        sliced(planner, variant, Tier::Sliced),
        packed(planner, variant, Tier::Packed),
        partitioned(planner, variant, Tier::Partitioned) {}

  std::vector<Candidate> choose(std::optional<Hint> hint);

private:
  using Condition = bool (Chooser::*)(int64_t bins) const;

  static bool beats(double seconds, double other) {
    return seconds < (1 - kWorthAdapting) * other;
  }

  double getSeconds(const CostModel &model, int64_t bins,
                    bool isHot = false) const {
    return model.getTime(bins, isHot)
        .at(workload.samples ? static_cast<double>(*workload.samples)
                             : kManySamples);
  }
  /// The best that any data is sure to get, without and with slices.
  double getUnsliced(int64_t bins) const {
    return std::min(getSeconds(partitioned, bins), getSeconds(cached, bins));
  }
  double getWorstCase(int64_t bins) const {
    return std::min(getSeconds(sliced, bins), getUnsliced(bins));
  }

  void addWhile(Tier tier, Condition holds, StringRef reason,
                const Variant &guards = {});
  void addFewSamples();
  void addPartition();
  void addAdaptive();

  bool slicesWin(int64_t bins) const {
    return getSeconds(sliced, bins) < getUnsliced(bins);
  }
  bool slicesWinWhenHot(int64_t bins) const {
    return slicesWin(bins) &&
           !beats(getSeconds(partitioned, bins, /*isHot=*/true),
                  getSeconds(sliced, bins));
  }
  bool slicesAlwaysWin(int64_t bins) const {
    return slicesWinWhenHot(bins) && !packingWins(bins);
  }
  bool packingWins(int64_t bins) const {
    return beats(getSeconds(packed, bins), getWorstCase(bins));
  }

  const Variant &variant;
  const Workload &workload;
  CostModel cached, sliced, packed, partitioned;
  /// Up to this many bins, an earlier candidate takes every call.
  int64_t settled = 0;
  std::vector<Candidate> candidates;
};
} // namespace

/// Adds a tier of slices, for the sizes that are not settled and for which
/// `holds`. With run-time sizes, those are the first whole numbers of slices.
void Chooser::addWhile(Tier tier, Condition holds, StringRef reason,
                       const Variant &guards) {
  int64_t slice = (tier == Tier::Packed ? packed : sliced).getSlice(), most = 0;
  if (workload.bins) {
    if (*workload.bins > settled && (this->*holds)(*workload.bins))
      most = *workload.bins;
  } else {
    for (int64_t slices = std::max(settled / slice + 1,
                                   int64_t{tier == Tier::Sliced ? 2 : 1});
         slices <= kMostSlices && (this->*holds)(slices * slice); ++slices)
      most = slices * slice;
  }
  if (most == 0)
    return;

  Variant chosen = variant;
  chosen.tier = tier;
  chosen.maxRepeats = guards.maxRepeats;
  if (guards.maxSamples)
    tighten(chosen.maxSamples, *guards.maxSamples);
  tighten(chosen.maxBins, most);
  candidates.push_back({chosen, reason.str()});
  if (!guards.hasGuards())
    settled = most;
}

/// A cache starts sooner than the other tiers do.
void Chooser::addFewSamples() {
  int64_t bins = workload.bins.value_or(2 * sliced.getSlice());
  Time slow = cached.getTime(bins);
  Time fast =
      (getSeconds(sliced, bins) < getSeconds(partitioned, bins) ? sliced
                                                                : partitioned)
          .getTime(bins);
  if (workload.samples || fast.perSample >= slow.perSample)
    return;
  double samples =
      (fast.start - slow.start) / (slow.perSample - fast.perSample);
  if (std::isnan(samples) || samples < 1)
    return;
  Variant few = variant;
  few.tier = Tier::Cached;
  tighten(few.maxSamples,
          static_cast<int64_t>(std::min(samples, kManySamples)));
  candidates.push_back(
      {few, formatv("up to {0} samples do not pay for another tier's start",
                    *few.maxSamples)});
}

void Chooser::addAdaptive() {
  Variant few, flat, notHot;
  few.maxSamples = kAdaptingSamples;
  flat.maxRepeats = kFlatRepeats;
  notHot.maxRepeats = kHotRepeats;
  addWhile(Tier::Sliced, &Chooser::slicesAlwaysWin,
           "a few slices are fast on any data");
  if (!workload.samples)
    addWhile(Tier::Sliced, &Chooser::slicesWin,
             "few samples do not pay for a look at them", few);
  addWhile(Tier::Packed, &Chooser::packingWins,
           "narrow counters need fewer slices, if the kernel finds no hot bin",
           flat);
  addWhile(Tier::Sliced, &Chooser::slicesWinWhenHot,
           "a few slices are fast on any data");
  addWhile(Tier::Sliced, &Chooser::slicesWin,
           "slices beat a partition, unless the kernel finds one bin with most "
           "samples",
           notHot);
}

void Chooser::addPartition() {
  int64_t bins = workload.bins.value_or(settled + 1);
  if (bins <= settled ||
      getSeconds(partitioned, bins) >= getSeconds(cached, bins))
    return;
  Variant chosen = variant;
  chosen.tier = Tier::Partitioned;
  candidates.push_back(
      {chosen,
       "sorting tiles into buckets hardly depends on the bins or the data"});
}

std::vector<Candidate> Chooser::choose(std::optional<Hint> hint) {
  if (hint == Hint::Skewed)
    return {};
  addFewSamples();
  if (hint == Hint::Flat)
    addWhile(Tier::Packed, &Chooser::packingWins,
             "the hint says that no bin is hot");
  if (hint == Hint::Sorted)
    addWhile(Tier::Sliced, &Chooser::slicesWinWhenHot,
             "a few slices are fast on sorted data");
  else if (hint || !workload.tables.empty() ||
           workload.samples.value_or(INT64_MAX) <= kAdaptingSamples)
    addWhile(Tier::Sliced, &Chooser::slicesWin,
             "a few slices are the fastest in the worst case");
  else
    addAdaptive();
  addPartition();
  return candidates;
}

std::vector<Candidate> histo::getManyBinCandidates(Planner &planner,
                                                   const Variant &variant) {
  if (StringRef measured = planner.getTuning().getChip();
      lookupChip(measured)->name != planner.chip.name)
    planner.explain("the costs of tiers were measured on " + measured +
                    ", not on " + planner.chip.name +
                    "; histo-bench --tune measures them");
  return Chooser(planner, variant).choose(planner.op.getHint());
}
