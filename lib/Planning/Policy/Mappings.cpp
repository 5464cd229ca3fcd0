//===- Mappings.cpp - Who counts the entries of a batch -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Policy/Candidates.h"

#include "Planning/Parts/Counters.h"
#include "Planning/Parts/EdgeTables.h"
#include "Planning/Tuning.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

/// Up to this many totals, adding a weight to each of them beats one atomic.
static constexpr int64_t kRegisterTotals = 4;
/// The same for all the columns of a vector load, before registers spill.
static constexpr int64_t kVectorTotals = 16;
/// The columns of a vector load whose totals are in shared memory.
static constexpr int64_t kNarrowWidth = 4;
/// A thread has registers to hold a bin of so many bytes for each of those.
static constexpr int64_t kHeldBytes = 16;
/// A window is narrowed to make room for a copy of the edges, down to this.
static constexpr int64_t kWindowBesideEdges = 4;
/// The longest rows that one thread, and one warp, count.
static constexpr int64_t kThreadSamples = 255, kWarpSamples = 2048;
/// A warp also takes these longer ones, if so many rows fill the device.
static constexpr int64_t kMostWarpSamples = 8192, kManyRows = 1024;

/// With fewer, it would take too long for each block to flush every entry.
static constexpr int64_t kFlatSamplesPerBin = 128;
/// For weights, a window of so few columns pays only if there are few in all.
static constexpr int64_t kThinWindow = 2, kFewColumns = 16;

static Variant withTier(const Planner &planner, Variant variant) {
  const Workload &workload = planner.getWorkload(variant);
  std::optional<int64_t> totals = workload.countTotals();
  // One atomic counts faster than two comparisons, but its counters have to be
  // cleared, which only a thread that is alone with its entry notices.
  bool prefersAtomics =
      workload.onlyCounts() &&
      workload.bins > static_cast<int64_t>(workload.groups.size()) &&
      variant.mapping != Mapping::Thread;
  bool fits = totals && *totals <= kRegisterTotals && !prefersAtomics &&
              !variant.findFieldForeignTo(Tier::Register);
  if (!variant.tier)
    variant.tier = fits || variant.width ? Tier::Register : Tier::Shared;
  return variant;
}

static Variant withMapping(const Planner &planner, Variant variant,
                           Mapping mapping) {
  variant.mapping = mapping;
  return withTier(planner, variant);
}

/// A mapping in which a block has bins for many short rows.
static Candidate getShortRows(const Planner &planner, const Variant &given,
                              Mapping mapping, int64_t mostSamples) {
  Variant variant = withMapping(planner, given, mapping), small = variant;
  small.threads = given.threads.value_or(tuning::kBatchThreads);
  small.blocksPerSM = tuning::kThreads / *small.threads;
  tighten(variant.maxSamples, mostSamples);
  tighten(variant.maxBins, planner.getMostBins(small));
  return {variant,
          formatv("mapping {0}: up to {1} samples are too few for more threads",
                  field::kMapping.print(mapping), mostSamples)};
}

static void addColumns(const Planner &planner, const Variant &given,
                       std::vector<Candidate> &candidates) {
  Variant variant = withMapping(planner, given, Mapping::Columns);
  const Workload &workload = planner.getWorkload(variant);
  auto add = [&](const Variant &added, StringRef why) {
    candidates.push_back({added, formatv("mapping columns, window {0}: {1}",
                                         *added.window, why)});
  };

  // The address of a narrow sample would take more steps than counting it.
  auto addNarrowVectors = [&](Variant vector) {
    if (vector.width || vector.window < kNarrowWidth ||
        vector.items.value_or(0) % kNarrowWidth != 0 ||
        workload.layout.sources.front().elementBytes >= kMinLoadBytes)
      return;
    // A thread holds a hot bin's floats for each of its columns.
    if (workload.hasFloatTotal() && workload.getBytesPerBin() > kHeldBytes)
      return;
    vector.width = kNarrowWidth;
    *vector.window /= kNarrowWidth;
    if (planner.getWorkload(vector).layout.canRotate())
      add(vector,
          "a load reads several narrow samples, if the rows are aligned");
  };

  if (!variant.window) {
    // With run-time sizes, a few windows stand for all.
    int64_t factor = workload.bins ? 2 : 8;
    for (variant.window = kWarpSize;
         variant.tier == Tier::Shared && variant.window > 1;
         variant.window = std::max<int64_t>(*variant.window / factor, 1)) {
      Variant wide = variant;
      tighten(wide.maxBins, wide.window > kWindowBesideEdges
                                ? getMostBinsWithEdges(planner, wide)
                                : planner.getMostBins(wide));
      addNarrowVectors(wide);
      add(wide, "the most neighbouring entries whose bins fit");
    }
  }
  Variant vector = variant;
  vector.width = kMaxLoadBytes / workload.layout.getWidestElementBytes();
  if (variant.tier == Tier::Register && !variant.width &&
      variant.items.value_or(0) % *vector.width == 0 &&
      workload.countTotals().value_or(0) * *vector.width <= kVectorTotals)
    add(vector, "a load reads several entries, if the rows are aligned");
  add(variant, "neighbours in memory belong to different entries");
}

/// A block with few columns uses little of each sector that it loads. The tiers
/// for many bins are then faster.
static void limitThinWindows(const Planner &planner, const Workload &workload,
                             std::vector<Candidate> &candidates) {
  if (workload.onlyCounts())
    return llvm::erase_if(candidates, [](auto &candidate) {
      return candidate.variant.window &&
             getEntriesPerBlock(candidate.variant) == 1;
    });
  for (Candidate candidate : std::exchange(candidates, {})) {
    Variant &variant = candidate.variant;
    if (variant.window && getEntriesPerBlock(variant) <= kThinWindow) {
      // With so few samples for each bin, those tiers would round more often.
      if (workload.hasTotal(std::mem_fn(&Total::isF32Sum)))
        tighten(candidates.emplace_back(candidate).variant.maxSamples,
                tuning::kWideSamplesPerBin * planner.getMostBins(variant));
      tighten(variant.maxEntries, kFewColumns);
    }
    candidates.push_back(candidate);
  }
}

std::vector<Candidate> histo::getOnChipCandidates(const Planner &planner,
                                                  const Variant &variant) {
  std::vector<Candidate> candidates;
  std::optional<llvm::SmallBitVector> batch = planner.op.getBatchLoops();
  if (variant.mapping == Mapping::Columns) {
    addColumns(planner, variant, candidates);
    return candidates;
  }
  if (!batch)
    return {{withTier(planner, variant),
             "mapping flat: the groups have different batches"}};
  if (variant.mapping || batch->none())
    return {{withTier(planner, variant), ""}};

  // Read as one long row, dense columns always get vector loads. But lanes may
  // then share a bin, which is cheap only for counts.
  if (Variant flat = withTier(planner, variant);
      flat.tier == Tier::Shared && planner.getWorkload(flat).onlyCounts() &&
      !planner.getWorkload(flat).layout.cycle.empty() &&
      withMapping(planner, variant, Mapping::Columns).tier == Tier::Shared) {
    tighten(flat.maxBins, planner.getMostBins(flat));
    flat.minSamplesPerBin =
        std::max(flat.minSamplesPerBin.value_or(0), kFlatSamplesPerBin);
    candidates.push_back(
        {flat, "mapping flat: a block has the bins of all the columns"});
  }
  candidates.push_back(
      getShortRows(planner, variant, Mapping::Thread, kThreadSamples));
  if (Layout::hasBatchInnermost(planner.op) && !variant.get(field::kReplicas)) {
    addColumns(planner, variant, candidates);
    if (!variant.tier && !variant.window)
      limitThinWindows(planner, planner.getWorkload(variant), candidates);
    return candidates;
  }
  candidates.push_back(
      getShortRows(planner, variant, Mapping::Warp, kWarpSamples));
  candidates.push_back(
      getShortRows(planner, variant, Mapping::Warp, kMostWarpSamples));
  candidates.back().variant.minEntries =
      std::max(variant.minEntries.value_or(0), kManyRows);
  candidates.push_back({withMapping(planner, variant, Mapping::Block),
                        "mapping block: a block has the bins of one entry"});
  return candidates;
}
