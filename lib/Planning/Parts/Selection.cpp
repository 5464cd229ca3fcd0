//===- Selection.cpp - The memory of a selection --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Parts/Selection.h"

using namespace mlir;
using namespace mlir::histo;

/// One block sorts the sample for this many buckets.
static constexpr int64_t kMostBuckets = NetworkShape::kThreads *
                                        CellShape::kSampledPerThread /
                                        CellShape::kSampledPerBucket;
/// Each block flushes all its cells, so a few ranks are not worth the most.
static constexpr int64_t kCellsPerFraction = 256, kCellsForOneFraction = 8192;
/// What a cell takes in scratch memory, roughly.
static constexpr int64_t kBytesPerCell = 40;
/// Unless the sample is wildly unlucky, no cell that holds several values has
/// more keys than this many buckets have on average.
static constexpr int64_t kBucketsPerLargestCell = 8;
/// The kept keys may take so many bytes, or else this share of the samples,
/// even if fewer are expected: ties make cells larger, and each round that they
/// might need costs three launches.
static constexpr int64_t kKeptBytes = 512 << 20, kSamplesPerKept = 4;

/// A smaller sample would give a bracket with over a ninth of the keys. A stash
/// has room for more than that, because its rows have gaps.
static constexpr int64_t kFewestBucketsToBracket = 256, kSamplesPerStashed = 4;
/// Narrow keys need little more from the sample than their range.
static constexpr int64_t kMostNarrowBuckets = 128;

/// With `scratch = small`, the input is so many times the scratch memory.
static constexpr int64_t kInputPerScratch = 10;

CellShape::CellShape(const Workload &workload, const Variant &variant,
                     const Size &entries, const Size &length,
                     int64_t samplesPerCell, const Size &window,
                     const Size &parts)
    : workload(workload), entries(entries), length(length), window(window),
      parts(parts), picks(Size(Size::Unknown::Fractions) * 2),
      allowance(Size::Unknown::FreeScratch) {
  if (variant.get(field::kScratch) == Scratch::Small)
    allowance =
        allowance.min(entries * length * getStorageBytes(workload.sampleType) /
                      kInputPerScratch);
  // The cells may take 3/8 of the allowance, and `limitKept` half of it.
  Size bytesPerCell =
      entries * kBytesPerCell + parts * window * sizeof(int32_t);
  Size most = (length / samplesPerCell)
                  .min(Size(*variant.get(field::kSlice)) / window.max(1))
                  .min(allowance / 8 * 3 / bytesPerCell.max(1));
  if (getKeyBits(workload) > 16)
    most = most.min((Size(Size::Unknown::Fractions) * kCellsPerFraction)
                        .max(kCellsForOneFraction));
  most = most.max(kFewestCells);
  buckets =
      (most / kCellsPerBucket)
          .bitFloor()
          .min(getKeyBits(workload) > 16 ? kMostBuckets : kMostNarrowBuckets);
  cells = most / 2 * 2 - 1;
  mostWanted = picks.min(cells);
}

void CellShape::limitKept() {
  int64_t bytes = getStorageBytes(getKeyType(workload)) +
                  (workload.isWeighted ? sizeof(int64_t) : 0);
  Size room = ((length / kSamplesPerKept).max(getExpectedKept()) * entries)
                  .max(kKeptBytes / bytes)
                  .min(allowance / 2 / bytes) /
              entries.max(1);
  room = room.min(kMaxBins).max(2);
  largestKept =
      (length * kBucketsPerLargestCell).ceilDiv(buckets).min(room / 2);
  Size needed = length.min(mostWanted * largestKept);
  keptRoom = needed.min(room);
  keptPerRound = (keptRoom - largestKept * needed.exceeds(room)).max(1);
  rounds = needed.ceilDiv(keptPerRound).max(1);
  allKept = keptRoom * entries;
}

void CellShape::addStash(const Variant &variant) {
  int64_t threads = *variant.threads,
          bytes = getStorageBytes(getKeyType(workload)),
          points = workload.layout.pointsPerVector,
          slots = kMostWaiting + (points > 1 ? points : *variant.items);
  // The waiting keys take the place of the cells that one fraction leaves.
  int64_t spare = *variant.get(field::kSlice) - kCellsForOneFraction;
  if (workload.isWeighted || variant.window || getKeyBits(workload) <= 16 ||
      threads * slots * bytes > spare * int64_t{sizeof(int32_t)})
    return;
  Size rows =
      (length * entries).ceilDiv(parts.max(1) * threads * kSamplesPerStashed) +
      slots;
  Size isWanted = Size(2).exceeds(Size(Size::Unknown::Fractions)) *
                  buckets.exceeds(kFewestBucketsToBracket - 1) *
                  allowance.exceeds(rows * parts * (2 * threads * bytes));
  stashes = isWanted * parts * (threads / kWarpSize);
  stashRows = isWanted * rows;
  waiting = isWanted * (threads * slots);
}

/// Cells differ in size, and a large one is the more likely to be wanted. But a
/// quantile's two picks mostly share theirs.
Size CellShape::getExpectedKept() const {
  return (mostWanted * length.ceilDiv(cells)).min(length);
}

Size CellShape::countSorters() const {
  return NetworkShape::countBlocksForRuns(entries * mostWanted,
                                          entries * getExpectedKept());
}

/// A sort takes twice as long as finding one rank, so it only pays if there are
/// more quantiles than blocks.
Size CellShape::getLargestSorted() const {
  if (workload.isWeighted)
    return 0;
  return largestKept.min(NetworkShape::getLongestRun(workload)) *
         (entries * picks / 2).exceeds(countSelectors());
}

Size CellShape::countSelectors() const {
  return (entries * picks).min(Size(Size::Unknown::SMs) * kSelectorsPerSM);
}

SmallVector<Total, 2> CellShape::getTotals(const Workload &workload) {
  SmallVector<Total, 2> totals{getCountTotal(workload.getContext())};
  if (workload.isWeighted)
    totals.push_back({Combiner::Add,
                      IntegerType::get(workload.getContext(), 64),
                      /*isCount=*/false});
  return totals;
}

BufferList CellShape::getShared(const Workload &workload, const Size &cells,
                                const Size &buckets) {
  Builder b(workload.getContext());
  BufferList buffers{{{"of warps"}, b.getI64Type(), kWarpSize},
                     {{"bucket starts"}, getKeyType(workload), buckets},
                     {{"bucket words"}, b.getI32Type(), buckets}};
  declareCounters(buffers, /*group=*/0, getTotals(workload), cells);
  return buffers;
}

BufferList CellShape::getSharedToCount() const {
  BufferList buffers = getShared();
  buffers.push_back({{"waiting"}, getKeyType(workload), waiting});
  return buffers;
}

BufferList CellShape::getMostShared(const Workload &workload,
                                    const Variant &variant) {
  int64_t window = variant.window.value_or(1),
          cells = std::max(variant.get(field::kSlice).value_or(0),
                           window * kFewestCells);
  return getShared(workload, cells,
                   std::min(cells / kCellsPerBucket, window * kMostBuckets) +
                       window);
}

BufferList CellShape::getScratch() const {
  Builder b(workload.getContext());
  Type i32 = b.getI32Type(), i64 = b.getI64Type(), key = getKeyType(workload);
  int64_t weighs = workload.isWeighted;
  Size allBuckets = entries * (buckets + 1), allCells = entries * cells,
       allPicks = entries * picks;
  BufferList buffers{{{"weight sums"}, b.getF64Type(), parts * window * weighs},
                     {{"maps"}, i64, entries * kMapWords},
                     {{"bucket starts"}, key, allBuckets},
                     {{"bucket words"}, i32, allBuckets},
                     {{"part cells"}, i32, parts * window * cells},
                     {{"wants"}, i64, entries * kWantWords},
                     {{"wanted cells"}, i32, entries * mostWanted},
                     {{"cell starts"}, i64, allCells},
                     {{"cell fills"}, i32, allCells},
                     {{"pick cells"}, i32, allPicks},
                     {{"pick ranks"}, i64, allPicks},
                     {{"pick keys"}, key, allPicks},
                     {{"pick spans"}, key, allPicks},
                     {{"open picks"}, i64, allPicks + 1},
                     {{"stashed rows"}, i32, stashes},
                     {{"stashed keys"}, key, stashes * stashRows * kWarpSize},
                     {{"kept keys"}, key, allKept},
                     {{"kept masses"}, i64, allKept * weighs}};
  for (size_t total : llvm::seq(getTotals(workload).size())) {
    buffers.push_back({{"in rows", 0, total}, i64, allCells});
    buffers.push_back(
        {{"before rows", 0, total}, i64, entries * cells.ceilDiv(kWarpSize)});
  }
  return buffers;
}
