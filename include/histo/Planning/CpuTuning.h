//===- CpuTuning.h - The constants of the CPU path --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PLANNING_CPUTUNING_H
#define HISTO_PLANNING_CPUTUNING_H

#include <cstdint>

/// Chosen on two cores of a Skylake Xeon, with python/benchmarks/run.py.
namespace mlir::histo::cpu {

/// The samples that are binned in vectors before any is counted.
constexpr int64_t kBlockSamples = 128;
/// Counting reads no input, so it leaves memory idle unless it fetches ahead.
constexpr int64_t kPrefetchBytes = 2048, kLineBytes = 64;

/// Counting these takes several times as long as starting a thread.
constexpr int64_t kTaskSamples = 1 << 18;
/// Each private counter is cleared and merged, which this many samples repay.
constexpr int64_t kSamplesPerCounter = 2;
/// Up to this many totals, private counters cost too little to avoid.
constexpr int64_t kCheapTotals = 4096;
/// With this many steps for each task, shares differ by a quarter at most.
constexpr int64_t kStepsPerTask = 4;

/// The steps of a loop between two chances to interrupt it: some milliseconds
/// at worst, and far longer than the poll at best.
constexpr int64_t kPollSteps = 1 << 16;

/// An add to one word waits five or six cycles for the add before it.
struct Replication {
  int64_t log2, mostBytes;
};
/// Eight replicas if they fit the first-level cache, and fewer in the second.
constexpr Replication kReplications[] = {
    {1, 512 << 10}, {2, 128 << 10}, {3, 16 << 10}};
constexpr int64_t kSamplesPerReplica = 16;

/// A table over explicit edges, which fills half the first-level cache at most.
constexpr int64_t kCellsPerBin = 16, kMostCells = 4096, kMostSpans = 512;
/// A table has a second level if a cell would have this many times its share of
/// the edges. That level then saves more steps than it costs.
constexpr int64_t kUnevenCrowd = 4;
/// A search of a cell in this many steps is unrolled, and so vectorised.
constexpr int kUnrolledSteps = 2;

/// Each task of a segment op reads every id, which this much of a row repays.
constexpr int64_t kColumnsPerTask = 8;

/// So many adds in f32 err by less than 4e-6 of the sum of their sizes. A total
/// that gets more goes on in f64, as it would otherwise stall.
constexpr int64_t kMostNarrowAdds = 64;

/// Quantiles of an entry this long copy only the cells of keys that they need,
/// unless there are entries enough for each task to take whole ones.
constexpr int64_t kFilteredSamples = 1 << 18;
/// There is a cell for about this many samples, up to so many bits' worth.
/// Their range comes from this many samples.
constexpr int64_t kSamplesPerCell = 64, kMostCellBits = 16, kSampledKeys = 1024;
/// Columns are copied a cache line's worth at a time, up to this many keys.
constexpr int64_t kCopiedColumns = 16, kMostCopiedKeys = 1 << 22;
/// This many keys are sorted by comparing all pairs, in vectors.
constexpr int64_t kLeafKeys = 16;

/// Two cache lines, since they are fetched in pairs.
constexpr int64_t kApartBytes = 128;

} // namespace mlir::histo::cpu

#endif // HISTO_PLANNING_CPUTUNING_H
