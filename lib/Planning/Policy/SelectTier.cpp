//===- SelectTier.cpp - Choose the tier and the launch --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The first variant whose guards hold runs, so this adds them from the fastest
// to the one that needs least:
//
//   for rows, scans, sorts and quantiles: the tiers of ByShape.cpp
//   if a tier, or a field that only one tier has, is forced: that tier
//   for few samples in many bins: sliced with no barrier, and then cached
//   for many narrow samples: values
//   for each mapping whose bins fit on chip: register or shared
//   where they may not fit: the tiers that ManyBins.cpp weighs,
//                           and then cached, private and global
//
//===----------------------------------------------------------------------===//

#include "Planning/Parts/Counters.h"
#include "Planning/Policy/Candidates.h"
#include "Planning/Tiers/Packed.h"
#include "histo/Planning/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOSELECTTIERPASS
#include "histo/PlanningPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

/// From here on, binning each value once pays for visiting them all.
static constexpr int64_t kValueSamples = 1 << 22;

/// With this many bins, few samples do not repay counters in shared memory. Few
/// is so many for each bin or, if the bins are not known, so many in all.
static constexpr int64_t kSparseBins = 8192, kSparseSamplesPerBin = 8,
                         kSparseSamples = 1 << 18;

/// This many blocks can each read this many samples in the time of a launch.
static constexpr int64_t kRereadBlocks = 128, kRereadSamples = 1 << 14;
/// The fewest static bins for which that pays, and the fewest slices.
static constexpr int64_t kRereadBins = 2048, kFewestSlices = 8;

/// The most slices of each entry of a batch; and if the entries are
/// interleaved, the most whose blocks can each read all the others' samples
/// too.
static constexpr int64_t kSlicesPerEntry = 4, kStridedEntries = 4;

static void choose(Planner &planner, Variant variant, Tier tier,
                   const Twine &reason) {
  variant.tier = tier;
  planner.explain("tier " + field::kTier.print(tier) + ": " + reason);
  if (variant.launch)
    planner.addLaunch(variant, *variant.launch, "forced");
  else
    getModel(tier).selectLaunch(planner, variant);
}

/// Each miss of a cache would round an f32 sum in the output once more.
static void selectWideSpill(Planner &planner, Variant variant) {
  if (variant.get(field::kSums) != Sums::Wide || variant.get(field::kSpill) ||
      variant.launch)
    return;
  variant.tier = Tier::Cached;
  variant.set(field::kSpill, Spill::Wide);
  variant.minSamplesPerBin = std::max(variant.minSamplesPerBin.value_or(0),
                                      tuning::kWideSamplesPerBin);
  if (planner.admits(variant))
    choose(planner, variant, Tier::Cached,
           "its misses are summed in f64, if scratch memory holds the bins");
}

/// The bins of a whole batch would take far more slices than those of an entry.
static void selectSlicedEntries(Planner &planner, Variant variant) {
  std::optional<llvm::SmallBitVector> batch = planner.op.getBatchLoops();
  if (!batch || batch->none() || variant.mapping || variant.launch ||
      variant.findFieldForeignTo(Tier::Sliced) ||
      !planner.getWorkload(variant).tables.empty())
    return;
  variant.tier = Tier::Sliced;
  variant.mapping = Mapping::Block;
  variant.setDefault(field::kSpread, Spread::Hashed);
  int64_t slice = planner.getLargestSlice(variant);
  bool isStrided = Layout::hasBatchInnermost(planner.op);

  Variant rereading = variant;
  tighten(rereading.maxSamples, kRereadSamples);
  // Neighbouring bins then fill whole sectors as they are stored.
  rereading.set(field::kSpread, Spread::None);
  if (!isStrided && planner.getWorkload(variant).overwrite)
    planner.addLaunch(rereading, Launch::SingleBlock,
                      "a block reads all of a short entry, and stores a slice");

  tighten(variant.maxBins, kSlicesPerEntry * slice);
  if (isStrided)
    tighten(variant.maxEntries, kStridedEntries);
  if (planner.admits(variant) && planner.getWorkload(variant).onlyCounts())
    choose(planner, variant, Tier::Sliced, "a few slices hold one entry");
}

/// Adds the tiers that take any number of bins, from the fastest to the one
/// that needs nothing of the device.
static void selectLargeTiers(Planner &planner, const Variant &variant,
                             const Twine &reason) {
  planner.explain(reason);
  selectSlicedEntries(planner, variant);
  for (const Candidate &candidate : getManyBinCandidates(planner, variant))
    if (planner.admits(candidate.variant))
      choose(planner, candidate.variant, *candidate.variant.tier,
             candidate.reason);
  if (!variant.findFieldForeignTo(Tier::Cached)) {
    selectWideSpill(planner, variant);
    choose(planner, variant, Tier::Cached,
           "takes any number of bins, with no scratch memory");
  }
  if (variant.findFieldForeignTo(Tier::Global))
    return;

  int64_t limit = planner.target.getScratchLimit();
  const Workload &workload = planner.getWorkload(variant);
  if (workload.getFewestBins() * workload.getBytesPerBin() <= limit)
    choose(planner, variant, Tier::Private,
           "for devices that cannot launch the cache");
  Variant last = variant;
  last.tier = Tier::Global;
  last.launch = variant.launch.value_or(Launch::Plain);
  if (!variant.launch && !variant.fill)
    last.fill = tuning::kTwoWavesFill;
  planner.add(last, formatv("tier global: where private copies would pass the "
                            "scratch limit of {0} bytes",
                            limit));
}

/// Narrow samples have so few values that binning each once is cheaper.
static void selectValues(Planner &planner, const Variant &variant) {
  const Workload &workload = planner.getWorkload(variant);
  if (!workload.valueBits || !workload.hasBinRules() ||
      variant.findFieldForeignTo(Tier::Values) || variant.launch ||
      workload.samples.value_or(INT64_MAX) <= kValueSamples)
    return;
  Variant few = variant, many = variant;
  tighten(few.maxSamples, kValueSamples);
  few.tier = Tier::Shared;
  few.launch = workload.overwrite && planner.mayCooperate(few)
                   ? Launch::Cooperative
                   : Launch::Plain;
  few.fill = variant.fill.value_or(tuning::kSharingFill);
  tighten(few.maxBins, planner.getMostBins(few));
  // Values of 16 bits take two slices, which cost as much as even bins do.
  if (workload.valueBits == 16 && workload.tables.empty() &&
      llvm::none_of(*planner.op.getBody(), [](Operation &nested) {
        return isa<math::MathDialect>(nested.getDialect());
      }))
    many.minBins = std::max(variant.minBins.value_or(0), *few.maxBins + 1);
  else
    planner.add(few, "tier shared: few samples are binned one by one");
  if (planner.admits(many))
    choose(planner, many, Tier::Values,
           formatv("the samples have only {0} values to bin",
                   1 << *workload.valueBits));
}

/// For so few samples each block can read them all, and store its own slice of
/// the totals: one launch, with nothing to clear or to wait for.
static void selectRereading(Planner &planner, Variant variant) {
  const Workload &workload = planner.getWorkload(variant);
  if (!workload.overwrite || !workload.onlyCounts() ||
      workload.groups.size() > 1 || expandPlan(planner.op))
    return;
  variant.tier = Tier::Sliced;
  variant.launch = Launch::SingleBlock;
  int64_t bins = workload.bins.value_or(INT32_MAX);
  variant.set(
      field::kSlice,
      std::clamp<int64_t>(llvm::PowerOf2Ceil(bins / kRereadBlocks),
                          std::min(bins / kFewestSlices + 1, kSparseBins / 4),
                          kSparseBins));
  variant.maxSamples = kRereadSamples;
  variant.minBins = workload.bins ? kRereadBins : kSparseBins;
  variant.maxBins = kRereadBlocks * *variant.get(field::kSlice);
  planner.add(variant, "tier sliced: each block reads all of so few samples");
}

/// Clearing and flushing a block's counters takes longer than a few atomics on
/// the outputs.
static void selectSparse(Planner &planner, const Variant &variant) {
  const Workload &workload = planner.getWorkload(variant);
  std::optional<llvm::SmallBitVector> batch = planner.op.getBatchLoops();
  if (!batch || batch->any() || variant.findFieldForeignTo(Tier::Cached) ||
      variant.launch || !workload.tables.empty())
    return;
  selectRereading(planner, variant);

  // Where the bins never fit on chip, ManyBins.cpp sees to few samples.
  Variant few = variant;
  few.tier = Tier::Shared;
  if (workload.getFewestBins() > planner.getMostBins(few))
    return;
  few.tier = Tier::Cached;
  few.launch = Launch::Plain;
  few.minBins = std::max(variant.minBins.value_or(0), kSparseBins);
  int64_t samples = kSparseSamples;
  if (workload.bins)
    samples = std::min(kSparseSamplesPerBin * *workload.bins, 2 * samples);
  tighten(few.maxSamples, std::max<int64_t>(samples, 1));
  planner.add(few, formatv("tier cached: up to {0} samples are too few for "
                           "counters of so many bins",
                           samples));
}

static void selectTier(Planner &planner, Variant variant) {
  if (selectByShape(planner, variant))
    return;
  // The fields of a given plan may leave no room for wider counters.
  if (!expandPlan(planner.op) &&
      planner.getWorkload(variant).hasTotal(std::mem_fn(&Total::isF32Sum)))
    planner.choose(variant, field::kSums, Sums::Wide,
                   "sums wide: a long sum would drift in f32");
  if (variant.tier && !variant.isOnChip())
    return choose(planner, variant, *variant.tier, "forced");
  if (std::optional<StringRef> field = variant.findFieldForeignTo(Tier::Shared);
      field && !variant.tier && variant.isFlat())
    return choose(planner, variant,
                  variant.get(field::kBits)    ? Tier::Packed
                  : variant.get(field::kSlice) ? Tier::Sliced
                                               : Tier::Cached,
                  "'" + *field + "' is forced");

  bool isForced = variant.tier || !variant.isFlat();
  if (!isForced) {
    selectSparse(planner, variant);
    selectValues(planner, variant);
  }
  std::string whyLarge;
  std::vector<Candidate> candidates = getOnChipCandidates(planner, variant);
  for (Candidate &candidate : candidates) {
    Variant &onChip = candidate.variant;
    const Workload &workload = planner.getWorkload(onChip);
    int64_t mostBins = planner.getMostBins(onChip);
    // Slices that copy their own edges beat counters whose edges do not fit.
    if (!isForced && workload.canSliceEdges() && !onChip.get(field::kEdges))
      mostBins = std::min<int64_t>(getMostBinsWithEdges(planner, onChip),
                                   kMostCopiedBins * workload.tables.size());
    if (!isForced || &candidate != &candidates.back())
      tighten(onChip.maxBins, mostBins);
    whyLarge = workload.bins
                   ? formatv("the shared memory of {0} holds only {1} bins",
                             planner.chip.name, mostBins)
                         .str()
                   : formatv("there may be more bins than the {0} that shared "
                             "memory holds",
                             mostBins)
                         .str();
    if (!planner.admits(onChip))
      continue;

    std::string why = "forced";
    if (!variant.tier && onChip.tier == Tier::Register)
      why = "a thread holds the few totals of an entry";
    else if (!variant.tier)
      why = formatv("up to {0} bins fit in the shared memory of {1}",
                    onChip.maxBins.value_or(mostBins), planner.chip.name);
    planner.explain(candidate.reason);
    choose(planner, onChip, *onChip.tier, why);

    // Vector loads may find that the rows are not aligned.
    if (!planner.covers(onChip, variant) || onChip.width != variant.width)
      continue;
    if (isForced ||
        workload.getSharedBytes(onChip, planner.getExpectedBins(onChip)) <=
            getPortableSharedBytes(planner.chip))
      return;
    whyLarge = "later chips have less shared memory";
    break;
  }
  if (!isForced)
    selectLargeTiers(planner, variant, whyLarge);
}

namespace {
struct SelectTierPass : histo::impl::HistoSelectTierPassBase<SelectTierPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(Planner::run(getOperation(), explain, selectTier)))
      signalPassFailure();
  }
};
} // namespace
