//===- Selection.h - The memory of a selection ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_PARTS_SELECTION_H
#define HISTO_LIB_PLANNING_PARTS_SELECTION_H

#include "Planning/Parts/Counters.h"

namespace mlir::histo {

/// A key has a sample's bits, changed so that unsigned integers order as the
/// samples do.
inline int64_t getKeyBits(const Workload &workload) {
  return 8 * getStorageBytes(workload.sampleType);
}
inline Type getKeyType(const Workload &workload) {
  return IntegerType::get(workload.getContext(),
                          std::max<int64_t>(getKeyBits(workload), 32));
}

/// A warp or a block finds one rank by counting digits, from the top.
struct RadixSelectShape {
  /// A thread scans this many vectors of counters, which sets a digit's width.
  static constexpr int64_t kVectors = 2, kVectorSize = 4;
  /// What the thread that finds the rank tells the others: its digit, the rank
  /// among the keys that have that digit, and their number.
  static constexpr int64_t kFindings = 3;
  /// Cells are faster than one block for more samples than this.
  static constexpr int64_t kMostSamples = 32768;

  /// Counts that are wide have 64 bits, in two words.
  static BufferList getShared(MLIRContext *context, int64_t threads,
                              bool isWide) {
    Type i32 = IntegerType::get(context, 32),
         i64 = IntegerType::get(context, 64),
         vector = VectorType::get(kVectorSize, i32);
    int64_t warps = threads / kWarpSize;
    return {{{"digit counts"}, vector, threads * kVectors},
            {{"high digit counts"}, vector, threads * kVectors * isWide},
            {{"of warps"}, i64, warps},
            {{"findings"}, i64, warps * kFindings}};
  }
};

/// Groups of threads sort short runs of keys, which they hold in registers.
struct NetworkShape {
  static constexpr int64_t kThreads = 256;
  /// A group has a power of two of threads, up to the block's.
  static constexpr int64_t kGroupSizes = llvm::ConstantLog2<kThreads>() + 1;

  /// From so many fractions on, a sort is faster than a radix select for each.
  static constexpr int64_t kFewestFractions = 3;

  /// The keys of a thread in a group: 32 registers' worth.
  static int64_t getGroupKeys(const Workload &workload) {
    return getKeyBits(workload) > 32 ? 16 : 32;
  }
  static int64_t getLongestRun(const Workload &workload) {
    return kThreads * getGroupKeys(workload);
  }

  static BufferList getShared(const Workload &workload, int64_t threads,
                              int64_t keys) {
    return {
        {{"sorted"}, getKeyType(workload), threads * keys},
        {{"group sums"}, IntegerType::get(workload.getContext(), 32), threads}};
  }

  /// For runs of different lengths, which a block lists from the longest on.
  static BufferList getSharedForRuns(const Workload &workload) {
    Builder b(workload.getContext());
    BufferList buffers = getShared(workload, kThreads, getGroupKeys(workload));
    buffers.insert(buffers.end(),
                   {{{"run starts"}, b.getI64Type(), kThreads},
                    {{"run lengths"}, b.getI32Type(), kThreads},
                    {{"runs of sizes"}, b.getI32Type(), kGroupSizes},
                    {{"run owners"}, b.getI32Type(), kThreads}});
    return buffers;
  }
  /// The blocks for so many runs, with about so many keys in all.
  static Size countBlocksForRuns(const Size &runs, const Size &keys) {
    constexpr int64_t keysPerBlock = 8192, blocksPerSM = 2;
    return runs.ceilDiv(kThreads)
        .max(keys / keysPerBlock)
        .max(Size(Size::Unknown::SMs) * blocksPerSM)
        .min(runs);
  }
};

/// A long entry is cut into *cells*, which are ranges of keys. Only the cells
/// that hold a wanted rank are copied, or *kept*. A table of *buckets*, made
/// from a sample of the keys, gives each key's cell.
class CellShape {
public:
  /// The table has a bucket for this many sampled keys, and at least this many
  /// cells for each bucket.
  static constexpr int64_t kSampledPerBucket = 8, kCellsPerBucket = 8;
  /// The sampled keys that a thread sorts.
  static constexpr int64_t kSampledPerThread = 16;
  /// The words that describe an entry's table, and those that track what is
  /// wanted of it.
  static constexpr int64_t kMapWords = 6, kWantWords = 3;
  /// With this many cells, 16-bit floats of both signs get one for each value.
  static constexpr int64_t kMostCells = 40960, kFewestCells = 64;

  /// For `entries` of about `length` samples. A block counts `window` of them,
  /// and there are `parts` such blocks in all.
  CellShape(const Workload &workload, const Variant &variant,
            const Size &entries, const Size &length, int64_t samplesPerCell,
            const Size &window, const Size &parts);

  /// Keeps as much of each entry as scratch memory allows.
  void limitKept();

  /// Makes room for a *stash*, if the call has one fraction and long entries.
  /// The keys in a *bracket* round that quantile then go there as they are
  /// counted, which saves reading the input again.
  void addStash(const Variant &variant);
  /// A warp stashes a row of keys when a lane has more than so many waiting.
  static constexpr int64_t kMostWaiting = 12;

  /// The blocks that sort the wanted cells, and the longest that they take.
  Size countSorters() const;
  Size getLargestSorted() const;
  /// The blocks that share the picks in longer cells.
  static constexpr int64_t kSelectorsPerSM = 3;
  Size countSelectors() const;

  BufferList getScratch() const;
  /// For the kernels that read all the samples.
  BufferList getShared() const {
    return getShared(workload, window * cells, window * (buckets + 1));
  }
  BufferList getSharedToCount() const;
  /// The most that those can take, in any call.
  static BufferList getMostShared(const Workload &workload,
                                  const Variant &variant);
  /// What a cell counts: its samples, and any mass.
  static SmallVector<Total, 2> getTotals(const Workload &workload);

  const Workload &workload;
  Size entries, length, window, parts;
  /// The ranks that are wanted of an entry: one or two for each fraction.
  Size picks;
  /// Of one entry. `cells` is odd, so that entries start in different banks.
  Size buckets = 0, cells = 0, mostWanted = 0;
  /// A cell is kept if it has up to `largestKept` keys. Those of an entry are
  /// numbered one after another, and each round keeps the cells that start in
  /// the next `keptPerRound`. They take `keptRoom`, and all entries `allKept`.
  Size largestKept = kMaxBins, keptPerRound = kMaxBins, rounds = 1,
       keptRoom = 0, allKept = 0;
  /// The warps that have a stash, and the rows of 32 keys that each has room
  /// for; and the keys that may wait in a block's shared memory.
  Size stashes = 0, stashRows = 0, waiting = 0;

private:
  /// The bytes of scratch memory that it may plan with.
  Size allowance;

  Size getExpectedKept() const;
  static BufferList getShared(const Workload &workload, const Size &cells,
                              const Size &buckets);
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_PARTS_SELECTION_H
