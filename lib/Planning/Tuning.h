//===- Tuning.h - The constants that the planner goes by ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TUNING_H
#define HISTO_LIB_PLANNING_TUNING_H

#include "histo/IR/Variant.h"

/// Chosen on an H100 with histo-bench; those without a figure were checked at
/// their value, not swept. Other chips use the same values.
namespace mlir::histo::tuning {

/// Threads on an SM. Twice as many read no faster, and flush twice the
/// counters.
constexpr int64_t kThreads = 1024;

/// For each thread. 32 and 64 are up to 1% slower; 128 spill registers.
constexpr int64_t kBytesInFlight = 48;
/// Up to this many slices are 1 to 5% faster with more; five are 10% slower.
constexpr int64_t kFewSlices = 3, kSlicedBytesInFlight = 64;

/// One block takes 2.1 us at this size and 2.9 at twice; a grid takes 2.4.
constexpr int64_t kSingleBlockBytes = 16384;

/// One copy for each lane: bytes then count at read speed on any data.
constexpr int64_t kByteReplicas = 32;

/// Copies cost 0.3 us at 1.3M uniform bytes, and save 0.5 us at 4M.
constexpr int64_t kUnreplicatedSamples = 1 << 21;

/// Narrow loads need more of them in flight.
constexpr int64_t kElementsInFlight = 8;

/// Up to this many totals, adding to each of them beats one atomic.
constexpr int64_t kRegisterTotals = 4;
/// The same for all the columns of a vector load, before registers spill.
constexpr int64_t kVectorTotals = 16;

/// Several small blocks on an SM hide each other's clearing and merging.
constexpr int64_t kBatchThreads = 256;
/// The longest rows that one thread, and one warp, count.
constexpr int64_t kThreadSamples = 32, kWarpSamples = 2048;
/// Up to this many blocks leave memory idle, unless others share their entries.
constexpr int64_t kFewBlocks = 256;
/// A block that has an entry to itself has little time to clear more.
constexpr int64_t kBatchReplicas = 4;

/// From here on, binning each value once pays for visiting them all.
constexpr int64_t kValueSamples = 1 << 22;

/// A block of a partition, whose buckets have at least `slice` bins. It sorts
/// `keys` for each thread at a time.
struct PartitionShape {
  int64_t threads, blocksPerSM, keys, slice, maxBins;
};
/// Small blocks hide each other's barriers, but have room for few buckets.
constexpr PartitionShape kPartitionShapes[] = {{256, 3, 32, 8192, 1 << 21},
                                               {512, 2, 16, 16384, 1 << 22}};
/// The keys of a thread in any other block, and the most bytes of input that it
/// loads for them.
constexpr int64_t kPartitionKeys = 16, kPartitionBytes = 128;
/// The percentage of repeats up to which packed counters seldom collide, and
/// that from which one bucket takes most of a tile.
constexpr int64_t kFlatRepeats = 2, kHotRepeats = 60;
/// A tier has to save this share of the time to be worth a guard on the data.
constexpr double kWorthAdapting = 0.08;
/// The time of a rule for even bins, for each byte of a sample, and that of
/// explicit edges, in visits to ids. A slice of f64 samples takes 2.7 visits.
constexpr double kEvenVisitsPerByte = 0.21, kTableVisits = 16;
/// Looking at the data takes about 12 us, which fewer samples cannot win back.
constexpr int64_t kAdaptingSamples = 1 << 25;

/// It costs 2% at most, and is 15 times as fast as `warp` on one starved bin.
constexpr Aggregate kAggregate = Aggregate::Run;

/// Private copies are 1.2 times as slow at 65,536 bins, and 4 times at 1M.
constexpr Spill kSpill = Spill::Output;

/// The counters leave room for this many cells over explicit edges.
constexpr int64_t kFewestCells = 256;
/// Then no cell has two edges, unless bins are under half their mean width.
/// Three are 7% slower at 12,000 bins, as the table takes longer to fill.
constexpr int64_t kCellsPerBin = 2;
/// These fill quickly, and leave L1 for edges that are in global memory.
constexpr int64_t kCheapCells = 4096;

} // namespace mlir::histo::tuning

#endif // HISTO_LIB_PLANNING_TUNING_H
