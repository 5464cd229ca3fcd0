//===- ByShape.cpp - Tiers for rows, scans, sorts and quantiles -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The time of these ops hardly depends on the data. So each has a short list of
// variants, from the one for the smallest sizes to the one that takes any.
//
//===----------------------------------------------------------------------===//

#include "Planning/Guards.h"
#include "Planning/Policy/Candidates.h"
#include "Planning/Tiers/Select.h"
#include "Planning/Tiers/Sort.h"

using namespace mlir;
using namespace mlir::histo;
using Candidates = std::vector<Candidate>;

/// Sorting rows pays from this width on, and for this many elements in all.
static constexpr int64_t kSortedWidth = 16, kSortedElements = 1 << 21;
/// The most columns whose totals a thread of `gather` has registers for.
static constexpr int64_t kMostGatheredColumns = 4;
/// Shared memory pays for up to so many totals, with so many rows in each bin.
static constexpr int64_t kSharedTotals = 12288, kSharedRowsPerBin = 64;
/// Up to these sizes, one block sums each column. Its loads and stores are not
/// coalesced, but no other launch has to clear the output or round the sums.
static constexpr int64_t kSingleBlockRows = 4096, kSingleBlockColumns = 128,
                         kSingleBlockBins = 2048;
/// The columns that a block has totals for, if those of a warp's do not fit.
static constexpr int64_t kNarrowWindow = 4;
/// Fewer rows than this are not worth a copy of the output in f64.
static constexpr int64_t kWideRows = 4096;
/// If that copy outgrows L2, sorting pays from this width on. L2 is taken to be
/// Hopper's unless the target says otherwise.
static constexpr int64_t kUncachedSortedWidth = 8, kL2Bytes = 50 << 20;

/// The longest rows that a thread, and that a block, scans alone; and the most
/// rows that leave enough SMs idle for blocks to share them.
static constexpr int64_t kThreadColumns = 16, kBlockColumns = 4096,
                         kFewRows = 256;

/// The most samples that a thread, and that a warp, counts the digits of.
static constexpr int64_t kThreadSamples = 32, kWarpSamples = 2048;
/// The keys that a thread may sort alone. Each size has a network of its own,
/// because padding costs as much as keys do.
static constexpr int64_t kThreadKeys[] = {16, 32, 48, 64};
/// A sort is faster than a radix select for rows of up to so many samples.
static constexpr int64_t kSortedSamples = 512;
/// With up to this many quantiles in all, a block for each runs at once.
static constexpr int64_t kFewQuantiles = 512;
/// A radix sort is faster than copying the wanted cells once those hold a sixth
/// of the samples. That takes many fractions, and as there are only so many
/// cells, either few samples for each fraction or very many fractions.
static constexpr int64_t kManyFractions = 32, kSamplesPerSortedFraction = 400,
                         kVeryManyFractions = 7000;

static Variant &add(Candidates &candidates, Tier tier, Mapping mapping,
                    Launch launch, StringRef reason,
                    bool mayBeSkipped = false) {
  Variant variant;
  variant.tier = tier;
  variant.launch = launch;
  if (mapping != Mapping::Flat)
    variant.mapping = mapping;
  candidates.push_back({variant, reason.str(), mayBeSkipped});
  return candidates.back().variant;
}

/// The samples from which the tier `large`, which is slower to start, is faster
/// than `small`. It is `otherwise` unless the tuning has the costs of both.
static int64_t findCrossover(const Planner &planner, Tier small, Tier large,
                             int64_t otherwise) {
  CostAttr first = planner.getCost(small), second = planner.getCost(large);
  if (!first || !second)
    return otherwise;
  double samples =
      1e6 * static_cast<double>(second.getStartNs() - first.getStartNs()) /
      static_cast<double>(
          std::max<int64_t>(first.getFlatFs() - second.getFlatFs(), 1));
  return static_cast<int64_t>(std::clamp(samples, 1.0, 1e15));
}

/// The columns that a vector load of the widest rows reads, or 1.
static int64_t getGatheredColumns(const Planner &planner) {
  Variant wide;
  wide.mapping = Mapping::Rows;
  wide.width = kMostGatheredColumns;
  int64_t bytes = 0;
  for (const Source &source : planner.getWorkload(wide).layout.sources)
    if (source.access == Source::Contiguous)
      bytes = std::max(bytes, source.elementBytes);
  for (memref::LoadOp load : getRowLoads(planner.op))
    bytes = std::max(bytes, getStorageBytes(load.getType()));
  return bytes == 0 ? 1 : std::min(kMostGatheredColumns, kMaxLoadBytes / bytes);
}

static Candidates getRowCandidates(const Planner &planner,
                                   const Variant &given) {
  Candidates candidates;
  auto addRows = [&](Tier tier, StringRef reason,
                     bool mayBeSkipped = true) -> Variant & {
    return add(candidates, tier, Mapping::Rows, Launch::Plain, reason,
               mayBeSkipped);
  };
  const Workload &workload = planner.getWorkload(Variant());
  bool isForced = given.tier || given.get(field::kSums) == Sums::Ordered;
  auto addGather = [&](StringRef reason) -> Variant & {
    Variant &gather = addRows(Tier::Gather, reason);
    if (!isForced) {
      gather.minEntries = kSortedWidth;
      gather.minPoints =
          findCrossover(planner, Tier::Atomics, Tier::Gather, kSortedElements);
    }
    return gather;
  };
  if (planner.op.combinesRows() || given.tier) {
    if (int64_t width = getGatheredColumns(planner); width > 1 && !given.width)
      addGather("wide rows repay a sort, after which a thread combines runs of "
                "them in registers")
          .width = width;
    addGather(
        "the same a column at a time, for rows that are not aligned vectors");
  }

  if (workload.hasHalfOutput) {
    if (!workload.hasTotal(
            [](const Total &total) { return !total.isF32Sum(); })) {
      Variant &wide =
          addRows(Tier::Atomics, "a small table is summed in a copy in f64");
      wide.set(field::kSums, Sums::Wide);
      wide.set(field::kSpill, Spill::Wide);
      wide.minSamplesPerBin = 1;
    }
    addRows(Tier::Gather, "after a sort, each total is rounded once",
            /*mayBeSkipped=*/false);
    return candidates;
  }

  // `gather` adds short sums in a tree. The others would drift in f32.
  bool isWide = given.get(field::kSums) != Sums::Narrow &&
                workload.hasTotal(std::mem_fn(&Total::isF32Sum));
  auto addWide = [&](Tier tier, StringRef reason,
                     bool mayBeSkipped = true) -> Variant & {
    Variant &variant = addRows(tier, reason, mayBeSkipped);
    if (isWide)
      variant.set(field::kSums, Sums::Wide);
    return variant;
  };
  for (int64_t window : {kWarpSize, kNarrowWindow}) {
    Variant &shared = addWide(
        Tier::Shared,
        "a small output with many rows for each bin is kept in shared memory");
    shared.mapping = Mapping::Columns;
    shared.window = window;
    shared.blocksPerSM = 1;
    shared.maxBins = planner.getMostBins(shared);
    shared.maxResults = kSharedTotals;
    shared.minSamplesPerBin = kSharedRowsPerBin;
  }
  if (workload.overwrite && !isForced) {
    Variant &few = addWide(
        Tier::Shared, "a block for each column of a few rows takes one launch");
    few.mapping = Mapping::Block;
    few.launch = Launch::SingleBlock;
    few.threads = given.threads.value_or(tuning::kThreads);
    few.maxSamples = kSingleBlockRows;
    few.maxEntries = kSingleBlockColumns;
    few.maxBins = std::min(kSingleBlockBins, planner.getMostBins(few));
  }
  if (isWide && planner.op.combinesRows() && !isForced) {
    Variant &gather = addRows(
        Tier::Gather, "a sort is faster than atomics on sums that outgrow L2");
    gather.minEntries = kUncachedSortedWidth;
    gather.minResults =
        planner.chip.l2Bytes.value_or(kL2Bytes) / sizeof(double) + 1;
    gather.minSamplesPerBin = tuning::kWideSamplesPerBin;
  }
  if (isWide && !given.get(field::kSpill)) {
    Variant &wide = addWide(
        Tier::Atomics, "many rows are summed in a copy of the output in f64");
    wide.set(field::kSpill, Spill::Wide);
    wide.minSamples = kWideRows;
    wide.minSamplesPerBin = tuning::kWideSamplesPerBin;
  }
  addWide(Tier::Atomics, "atomics on the output take any rows",
          /*mayBeSkipped=*/false);
  return candidates;
}

static Candidates getScanCandidates() {
  Candidates candidates;
  add(candidates, Tier::Scan, Mapping::Thread, Launch::SingleBlock,
      "a thread scans a short row")
      .maxBins = kThreadColumns;
  Variant &shared =
      add(candidates, Tier::Scan, Mapping::Block, Launch::Plain,
          "blocks share each of a few long rows", /*mayBeSkipped=*/true);
  shared.minBins = kBlockColumns + 1;
  shared.maxEntries = kFewRows;
  add(candidates, Tier::Scan, Mapping::Block, Launch::SingleBlock,
      "a block scans each row");
  return candidates;
}

static Candidates getSortCandidates() {
  Candidates candidates;
  for (int64_t items : {int64_t{1}, BlockSortModel::kMostItems}) {
    Variant &block =
        add(candidates, Tier::BlockSort, Mapping::Flat, Launch::SingleBlock,
            "one block sorts few samples in one launch");
    block.minSamples = 1;
    block.maxSamples = items * RadixSortShape::kThreads;
    block.maxBins = RadixSortShape::kDigits;
  }
  add(candidates, Tier::RadixSort, Mapping::Flat, Launch::Plain,
      "a pass for each 9 bits of the bins takes any number of samples");
  return candidates;
}

static void addNetworks(Candidates &candidates, const Workload &workload,
                        bool hasColumns) {
  int64_t groupKeys = NetworkShape::getGroupKeys(workload);
  std::optional<int64_t> shortest;
  for (int64_t keys : kThreadKeys) {
    if (keys > 2 * groupKeys)
      break;
    Variant &thread = add(candidates, Tier::Network, Mapping::Thread,
                          Launch::SingleBlock, "a thread sorts few samples");
    thread.set(field::kKeys, keys);
    thread.maxSamples = keys;
    thread.minSamples = std::exchange(shortest, keys + 1);
  }
  auto addGroups = [&](int64_t longest) -> Variant & {
    Variant &groups =
        add(candidates, Tier::Network,
            hasColumns ? Mapping::Columns : Mapping::Block, Launch::SingleBlock,
            "a group of threads sorts a short entry");
    groups.maxSamples = longest;
    return groups;
  };
  addGroups(hasColumns ? kWarpSamples : kSortedSamples);
  addGroups(NetworkShape::getLongestRun(workload)).minBins =
      NetworkShape::kFewestFractions;
}

static Candidates getQuantileCandidates(const Planner &planner,
                                        const Variant &given) {
  Candidates candidates;
  const Workload &workload = planner.getWorkload(Variant());
  if (workload.isBinned) {
    add(candidates, Tier::BinSelect, Mapping::Block, Launch::Plain,
        "a sort by bin makes an entry of each bin");
    return candidates;
  }
  bool hasColumns = given.isFlat() ? Layout::hasBatchInnermost(planner.op)
                                   : given.mapping == Mapping::Columns;
  if (!workload.isWeighted)
    addNetworks(candidates, workload, hasColumns);
  if (workload.isWeighted || given.tier || given.mapping == Mapping::Thread)
    add(candidates, Tier::Select, Mapping::Thread, Launch::SingleBlock,
        "a thread finds a quantile of few samples a bit at a time")
        .maxSamples = kThreadSamples;
  add(candidates, Tier::Select, Mapping::Warp, Launch::SingleBlock,
      "a warp counts the digits of a short entry")
      .maxSamples = kWarpSamples;

  int64_t blockSamples = findCrossover(planner, Tier::Select, Tier::GridSelect,
                                       RadixSelectShape::kMostSamples);
  auto addBlocks = [&]() -> Variant & {
    return add(candidates, Tier::Select, Mapping::Block, Launch::SingleBlock,
               "a block counts the digits of each quantile");
  };
  if (!given.tier) {
    Variant &few = addBlocks();
    few.maxSamples = blockSamples;
    few.maxResults = kFewQuantiles;
  }
  if (!given.tier && !hasColumns) {
    Variant &rows = addBlocks();
    rows.maxSamples = blockSamples;
    rows.maxBins = NetworkShape::kFewestFractions - 1;
  }
  auto addSort = [&](int64_t fewestFractions) -> Variant & {
    Variant &sort = add(candidates, Tier::SortSelect, Mapping::Block,
                        Launch::Plain, "a sort serves any number of fractions",
                        /*mayBeSkipped=*/true);
    sort.minBins = fewestFractions;
    return sort;
  };
  if (given.tier) {
    addSort(1);
  } else if (workload.needsOnlyKeys) {
    addSort(kManyFractions).maxSamplesPerBin = kSamplesPerSortedFraction;
    // In a long entry, each narrow key has a cell, and none is copied.
    if (getKeyBits(workload) > 16)
      addSort(kVeryManyFractions);
  }
  add(candidates, Tier::GridSelect,
      hasColumns ? Mapping::Columns : Mapping::Block, Launch::Plain,
      "many blocks count ranges of keys, and copy only those that are wanted",
      /*mayBeSkipped=*/true);
  addBlocks();
  return candidates;
}

static Candidates getCandidates(const Planner &planner, const Variant &given) {
  switch (getWork(planner.op)) {
  case Work::Scan:
    return getScanCandidates();
  case Work::Sort:
    return getSortCandidates();
  case Work::Quantile:
    return getQuantileCandidates(planner, given);
  case Work::Histogram:
    bool takesRows = given.tier ? getTraits(*given.tier).takesOnlyRows
                                : planner.op.combinesRows() ||
                                      given.mapping == Mapping::Rows;
    return takesRows ? getRowCandidates(planner, given) : Candidates();
  }
  llvm_unreachable("unknown work");
}

/// `candidate` with the fields of `given`, for the sizes that both admit.
static Variant combine(const Variant &candidate, const Variant &given) {
  Variant both = candidate;
  both.overrideWith(given);
  for (const Guard &guard : getGuards())
    if (std::optional<int64_t> own = candidate.*guard.limit)
      both.*guard.limit = guard.isLowerBound()
                              ? std::max(own, both.*guard.limit)
                              : std::min(own, both.*guard.limit);
  return both;
}

bool histo::selectByShape(Planner &planner, const Variant &given) {
  Candidates candidates = getCandidates(planner, given);
  llvm::erase_if(candidates, [&](const Candidate &candidate) {
    return !canFollow(planner.op, *candidate.variant.tier, given) ||
           (!given.isFlat() && given.mapping != candidate.variant.mapping);
  });
  if (candidates.empty()) {
    if (getWork(planner.op) == Work::Histogram)
      return false;
    // The planner then says why the op cannot follow it.
    planner.add(combine(getCandidates(planner, given).back().variant, given));
    return true;
  }
  // What is forced runs whether or not it suits the sizes.
  candidates.back().variant = candidates.back().variant.withoutGuards();
  for (const Candidate &candidate : candidates) {
    Variant variant = combine(candidate.variant, given);
    planner.add(variant, "tier " + field::kTier.print(*variant.tier) + ": " +
                             candidate.reason);
    Variant mapped = given;
    mapped.mapping = variant.mapping;
    if (!candidate.mayBeSkipped && planner.covers(variant, mapped))
      break;
  }
  return true;
}
