//===- ManyBins.cpp - Weigh the tiers for many bins -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Slices, the exchange and the partition hardly depend on the data, so each
// takes the bins for which it is the fastest of them, and nothing looks at the
// data. A cache takes few samples, as it starts sooner. Only a hint picks a
// tier that is slow on some data.
//
//===----------------------------------------------------------------------===//

#include "Planning/Policy/Candidates.h"
#include "Planning/Policy/CostModel.h"

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

/// Stands for a number of samples that is not known.
static constexpr double kManySamples = 1 << 28;
/// Beside a cache that fills the SM, a small one starts sooner, but is slower
/// on skewed data.
static constexpr double kSmallCacheStart = 0.4, kSmallCacheTime = 4;
/// More slices than this are never worth trying.
static constexpr int64_t kMostSlices = 32;

namespace {
class Chooser {
public:
  Chooser(const Planner &planner, const Variant &variant)
      : variant(variant), workload(planner.getWorkload(variant)),
        cached(planner, variant, Tier::Cached),
        sliced(planner, variant, Tier::Sliced),
        packed(planner, variant, Tier::Packed),
        exchange(planner, variant, Tier::Exchange),
        partitioned(planner, variant, Tier::Partitioned) {}

  std::vector<Candidate> choose(std::optional<Hint> hint);

private:
  double getSeconds(const CostModel &model, int64_t bins) const {
    return model.getTime(bins, isHot)
        .at(workload.samples ? static_cast<double>(*workload.samples)
                             : kManySamples);
  }
  bool beats(const CostModel &model, ArrayRef<const CostModel *> others,
             int64_t bins) const {
    return llvm::all_of(others, [&](const CostModel *other) {
      return getSeconds(model, bins) < getSeconds(*other, bins);
    });
  }

  void addFewSamples();
  void addSlices(Tier tier, const CostModel &model,
                 ArrayRef<const CostModel *> others, StringRef reason);
  void addUnsliced(Tier tier, const CostModel &model,
                   ArrayRef<const CostModel *> others, StringRef reason);

  const Variant &variant;
  const Workload &workload;
  CostModel cached, sliced, packed, exchange, partitioned;
  bool isHot = false;
  /// Up to this many bins, an earlier candidate takes every call.
  int64_t settled = 0;
  std::vector<Candidate> candidates;
};
} // namespace

/// A cache starts sooner than the other tiers do.
void Chooser::addFewSamples() {
  int64_t bins = workload.bins.value_or(2 * sliced.getSlice());
  Time slow = cached.getTime(bins);
  slow.start *= kSmallCacheStart;
  slow.perSample *= kSmallCacheTime;
  double samples = INFINITY;
  for (const CostModel *model : {&sliced, &exchange, &partitioned})
    if (Time fast = model->getTime(bins); fast.perSample < slow.perSample)
      samples = std::min(samples, (fast.start - slow.start) /
                                      (slow.perSample - fast.perSample));
  if (workload.samples || !std::isfinite(samples) || samples < 1)
    return;
  Variant few = variant;
  few.tier = Tier::Cached;
  tighten(few.maxSamples,
          static_cast<int64_t>(std::min(samples, kManySamples)));
  candidates.push_back(
      {few, formatv("up to {0} samples do not pay for another tier's start",
                    *few.maxSamples)});
}

/// Adds a tier of slices, for the sizes that are not settled and for which it
/// beats the others. With run-time sizes, those are whole numbers of slices.
void Chooser::addSlices(Tier tier, const CostModel &model,
                        ArrayRef<const CostModel *> others, StringRef reason) {
  int64_t slice = model.getSlice(), most = 0;
  if (workload.bins) {
    if (*workload.bins > settled && beats(model, others, *workload.bins))
      most = *workload.bins;
  } else {
    for (int64_t slices = settled / slice + 1;
         slices <= kMostSlices && beats(model, others, slices * slice);
         ++slices)
      most = slices * slice;
  }
  if (most == 0)
    return;

  Variant chosen = variant;
  chosen.tier = tier;
  tighten(chosen.maxBins, most);
  candidates.push_back({chosen, reason.str()});
  settled = most;
}

/// The device may lack the SMs or the memory, so other tiers still follow.
void Chooser::addUnsliced(Tier tier, const CostModel &model,
                          ArrayRef<const CostModel *> others,
                          StringRef reason) {
  int64_t bins = workload.bins.value_or(settled + 1);
  if (bins <= settled || !beats(model, others, bins))
    return;
  Variant chosen = variant;
  chosen.tier = tier;
  // With more bins than samples, most of the time goes to clearing them.
  chosen.minSamplesPerBin = chosen.minSamplesPerBin.value_or(1);
  // The calls that an exchange leaves are too rare for several block sizes.
  if (!candidates.empty() && candidates.back().variant.tier == Tier::Exchange)
    chosen.blocksPerSM = chosen.blocksPerSM.value_or(1);
  candidates.push_back({chosen, reason.str()});
}

std::vector<Candidate> Chooser::choose(std::optional<Hint> hint) {
  if (hint == Hint::Skewed)
    return {};
  addFewSamples();
  if (hint == Hint::Flat)
    addSlices(Tier::Packed, packed, {&sliced, &exchange, &partitioned, &cached},
              "the hint says that no bin is hot");
  isHot = hint == Hint::Sorted;
  addSlices(Tier::Sliced, sliced, {&exchange, &partitioned, &cached},
            "a few slices are fast on any data");
  addUnsliced(Tier::Exchange, exchange, {&partitioned, &cached},
              "keys reach the blocks that own their bins through L2");
  addUnsliced(
      Tier::Partitioned, partitioned, {&cached},
      "sorting tiles into buckets hardly depends on the bins or the data");
  return candidates;
}

std::vector<Candidate> histo::getManyBinCandidates(Planner &planner,
                                                   const Variant &variant) {
  if (StringRef measured = planner.getTuning().getChip();
      lookupChip(measured)->name != planner.chip.name)
    planner.explain("the costs of tiers were measured on " + measured +
                    ", not on " + planner.chip.name + ", and are scaled to " +
                    Twine(planner.chip.card.sms) + " SMs and " +
                    Twine(planner.chip.card.bandwidth) +
                    " GB/s; histo-bench --tune measures them");
  return Chooser(planner, variant).choose(planner.getWorkload(variant).hint);
}
