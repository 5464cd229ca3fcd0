//===- Partitioned.h - The model of sorting into buckets --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_PARTITIONED_H
#define HISTO_LIB_PLANNING_TIERS_PARTITIONED_H

#include "Planning/Parts/EdgeTables.h"
#include "Planning/Parts/TileSort.h"
#include "Planning/Tiers/Common/TierModel.h"
#include "Planning/Tuning.h"
#include "mlir/IR/Builders.h"

namespace mlir::histo {

/// Its `slice` is the most keys of a bucket.
class PartitionedModel final : public TierModel {
public:
  /// Blocks share a bucket by the numbers of its tiles, modulo this.
  static constexpr int64_t kTileClasses = 256;
  /// The loads that a thread has in flight: of sorted keys, and of counters.
  static constexpr int64_t kVectorsInFlight = 4, kFlushesInFlight = 4;
  /// The cost of visiting one run and of flushing one counter, in keys counted.
  static constexpr int64_t kRunCost = 24, kCounterCost = 2;

  /// The sort counts the resident bucket's keys too, and has a spare counter.
  static TileSortShape getSort(const Workload &workload,
                               const Variant &variant) {
    return {variant.threads.value_or(kWarpSize), workload.getTileKeys(variant),
            /*callerWords=*/variant.get(field::kSlice).value_or(1) + 1};
  }

  /// With more passes over the input, global atomics are as fast.
  static constexpr int64_t kMostPasses = 6;
  /// There are at most as many buckets as threads.
  static int64_t getKeysPerPass(const Variant &variant) {
    return *variant.threads * *variant.get(field::kSlice);
  }

  /// How a call divides its keys and its tiles.
  struct Shape {
    /// There is a power of two of buckets, each of 2^shift keys.
    Size buckets, shift;
    /// The tiles that one block sorts in one round.
    Size tilesPerRound;
  };

  static Shape getShape(const Workload &workload, const Variant &variant) {
    // The work of a round is summed in 32 bits.
    constexpr int64_t mostRoundBytes = int64_t{1} << 28;
    TileSortShape sort = getSort(workload, variant);

    // The fewest buckets are those that leave each lane a cursor of its own.
    int64_t fewestBits = llvm::Log2_64(sort.getCursors() / kWarpSize);
    Size keyBits =
        (Size(Size::Unknown::AllBins).min(getKeysPerPass(variant)) - 1)
            .bitWidth()
            .max(fewestBits);
    Size shift =
        (keyBits - fewestBits).min(llvm::Log2_64(*variant.get(field::kSlice)));
    Size buckets = Size(1) << (keyBits - shift);

    // The fewest rounds that fit, of equal length.
    Size totalBytes = buckets * sizeof(uint32_t);
    Size bytesPerTurn = (buckets + 1 + sort.keys) * sizeof(uint16_t) *
                        Size(Size::Unknown::Blocks);
    Size room = Size(Size::Unknown::FreeScratch).min(mostRoundBytes);
    Size mostTiles =
        ((room.max(totalBytes) - totalBytes) / bytesPerTurn).max(1);
    Size tiles = Size(Size::Unknown::Share)
                     .ceilDiv(sort.threads * *variant.items /
                              workload.layout.pointsPerVector)
                     .max(1);
    return {buckets, shift, tiles.ceilDiv(tiles.ceilDiv(mostTiles))};
  }

private:
  /// A block whose buckets have at least `slice` keys. It sorts `keys` for
  /// each thread at a time.
  struct SmallBlock {
    int64_t threads, blocksPerSM, keys, slice, maxBins;
  };
  /// Small blocks hide each other's barriers, but have room for few buckets.
  static constexpr SmallBlock kSmallBlocks[] = {{256, 3, 32, 8192, 1 << 21},
                                                {512, 2, 16, 16384, 1 << 22}};
  /// The keys of a thread in any other block, and the most bytes of input that
  /// it loads for them.
  static constexpr int64_t kKeysPerThread = 16, kMostBytesPerThread = 128;

  Fields getFields(const Variant &) const override {
    return {{&field::kSlice}};
  }

  TierTraits getTraits() const override {
    TierTraits traits;
    traits.takesWeights = false;
    traits.lacksLaunch = field::kLaunch.print(Launch::Plain);
    traits.whyLacksLaunch =
        "a partition has grid barriers, so its launch cannot be plain";
    traits.sweep = {1 << 20, /*isUnsliced=*/true, {""}};
    return traits;
  }

  llvm::Error verifyFields(const Variant &variant) const override {
    if (variant.get(field::kSlice) &&
        *variant.get(field::kSlice) != toBucket(*variant.get(field::kSlice)))
      return llvm::createStringError(
          "a partition's 'slice' must be a power of two, up to 32768");
    if (variant.threads && !llvm::isPowerOf2_64(*variant.threads))
      return llvm::createStringError(
          "a partition's 'threads' must be a power of two");
    return llvm::Error::success();
  }

  llvm::Error verifySupport(const Workload &workload,
                            const Variant &variant) const override {
    if (workload.getTileKeys(variant) > kMaxTileKeys)
      return llvm::createStringError("a tile has more than " +
                                     Twine(kMaxTileKeys) +
                                     " keys; lower 'items' or 'threads'");
    return llvm::Error::success();
  }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    BufferList buffers;
    getSort(workload, variant).declare(buffers, workload.getContext());
    buffers.push_back(
        {{"leader"}, IntegerType::get(workload.getContext(), 32), 1});
    return buffers;
  }

  BufferList getScratch(const Workload &workload,
                        const Variant &variant) const override {
    Builder builder(workload.getContext());
    Type i32 = builder.getI32Type();
    Shape shape = getShape(workload, variant);
    Size tiles = shape.tilesPerRound * Size(Size::Unknown::Blocks);
    return {{{"keys"},
             VectorType::get(kKeysPerVector / 2, i32),
             tiles * (workload.getTileKeys(variant) / kKeysPerVector)},
            {{"totals"}, i32, shape.buckets},
            {{"starts"}, builder.getI16Type(), tiles * (shape.buckets + 1)}};
  }

  std::optional<TierCost> getCost(const Planner &planner,
                                  const Variant &variant,
                                  const Rates &rates) const override {
    const Workload &workload = planner.getWorkload(variant);
    int64_t groups = workload.groups.size();
    double extraBytes = static_cast<double>(workload.layout.getPointBytes()) -
                        Rates::kIdBytes * static_cast<double>(groups);
    // Beside the samples, each key is written to memory and read back.
    double traffic =
        rates.memoryByte * static_cast<double>(workload.layout.getPointBytes() +
                                               2 * sizeof(uint16_t) * groups);
    TierCost cost{std::max(
        rates.update + rates.memoryByte * extraBytes + rates.binning, traffic)};
    if (!planner.mayCooperate(variant) || variant.items ||
        !llvm::isPowerOf2_64(variant.threads.value_or(1))) {
      cost.mostBins = 0;
      return cost;
    }
    Variant tiled = variant;
    tiled.threads = variant.threads.value_or(tuning::kThreads);
    tiled.items = std::max<int64_t>(kKeysPerThread / groups, 1);
    tiled.set(field::kSlice,
              toBucket(planner.getLargestSlice(withCheapCells(tiled))));
    cost.binsPerPass = getKeysPerPass(tiled);
    cost.mostBins = kMostPasses * cost.binsPerPass;
    return cost;
  }

  void selectLaunch(Planner &planner, const Variant &variant) const override {
    addSharingLaunches(planner, variant, Large::OnlyTogether);
  }

  void selectTiling(Planner &planner, Variant variant) const override {
    const Workload &workload = planner.getWorkload(variant);
    if (!variant.threads && !variant.blocksPerSM &&
        !variant.get(field::kSlice) && !variant.items) {
      for (const SmallBlock &shape : kSmallBlocks) {
        Variant small = variant;
        small.threads = shape.threads;
        small.blocksPerSM = shape.blocksPerSM;
        small.items = getItems(workload, shape.keys);
        tighten(small.maxBins, shape.maxBins);
        if (planner.getLargestSlice(small) < shape.slice ||
            workload.getTileKeys(small) > kMaxTileKeys)
          continue;
        planner.add(small, llvm::formatv("{0} blocks of {1} threads per SM: "
                                         "one sorts while another waits",
                                         shape.blocksPerSM, shape.threads));
        if (planner.covers(small, variant))
          return;
      }
    }

    variant.blocksPerSM = variant.blocksPerSM.value_or(1);
    variant.items = variant.items.value_or(getItems(workload, kKeysPerThread));
    int64_t room = std::min(
        {tuning::kThreads, planner.chip.threadsPerSM / *variant.blocksPerSM,
         kMaxTileKeys /
             (*variant.items * static_cast<int64_t>(workload.groups.size()))});
    variant.threads = variant.threads.value_or(
        llvm::bit_floor<uint64_t>(std::max(room, kWarpSize)));
    planner.add(
        variant,
        llvm::formatv(
            "{0} threads of {1} items: a large block has room for many buckets",
            *variant.threads, *variant.items));
  }

  void selectCache(Planner &planner, Variant variant) const override {
    addWithSlice(planner, variant, toBucket);
  }

  /// Sorted keys have 16 bits, and a bucket's counters must fit beside a tile.
  static constexpr int64_t kMaxBucketBins = 32768;
  /// The largest bucket that has no more than `keys`.
  static int64_t toBucket(int64_t keys) {
    return llvm::bit_floor<uint64_t>(std::min(keys, kMaxBucketBins));
  }

  /// The items that give a thread about so many keys. Large tiles cost less.
  static int64_t getItems(const Workload &workload, int64_t keys) {
    int64_t points = workload.layout.pointsPerVector;
    int64_t items = std::min<int64_t>(keys / workload.groups.size(),
                                      kMostBytesPerThread /
                                          workload.layout.getPointBytes());
    return std::clamp<int64_t>(items / points, 1, tuning::kElementsInFlight) *
           points;
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_PARTITIONED_H
