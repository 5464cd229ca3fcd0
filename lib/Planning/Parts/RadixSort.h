//===- RadixSort.h - The shape of a stable radix sort -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_PARTS_RADIXSORT_H
#define HISTO_LIB_PLANNING_PARTS_RADIXSORT_H

#include "Planning/Parts/Counters.h"
#include "Planning/Planner.h"

namespace mlir::histo {

enum class Tiles : uint8_t { Small, Large };

namespace field {
/// The tiles that a radix sort moves through shared memory. By default, each
/// call takes large ones if it has enough samples to fill the device with them.
inline constexpr Field<Tiles> kTiles{{"tiles", "small large"}};
/// The keys that a thread has of a large tile.
inline constexpr Field<> kTileItems{
    {"tile_items", "", [](int64_t n) { return n == 8 || n == 16 || n == 32; },
     "8, 16 or 32"}};
} // namespace field

/// A sort of the samples by their keys, with a pass for each digit. In a pass,
/// each block has one *tile* of the samples of one entry.
struct RadixSortShape {
  /// A block has a thread for each value of a digit.
  static constexpr int64_t kDigitBits = 9, kDigits = 1 << kDigitBits,
                           kThreads = kDigits, kWarps = kThreads / kWarpSize,
                           kBlocksPerSM = 2;
  /// Dropped samples count as one more digit, which saves branches.
  static constexpr int64_t kDropped = kDigits, kCounters = kDigits + 1;
  /// The keys that a thread has of a small tile, and of the two sizes of a
  /// large one. A tile writes one run for each digit, and L2 is slow on the
  /// part-filled sectors at a run's ends. So keys with payloads move fastest in
  /// the largest tiles, even though an SM then holds only one block.
  static constexpr int64_t kSmallTileItems = 4, kLargeTileItems = 16,
                           kLargestTileItems = 32;
  /// The keys that a thread has in flight as it counts, and as it writes.
  static constexpr int64_t kLoadsInFlight = 8, kWritesInFlight = 4;
  /// A call takes small tiles only if it has up to this many.
  static constexpr int64_t kMostSmallTiles = 1024;
  /// Up to this many tiles, each block sums the counts of all of them, which
  /// saves the launch of a scan.
  static constexpr int64_t kFewTiles = 16;
  /// A search of the sorted bins finds where each starts. This many searches
  /// fill the device; beyond that, a warp does several.
  static constexpr int64_t kSearchesInParallel = 1 << 18;

  /// For a sort of the indices of an op's samples, or of its rows.
  static RadixSortShape ofIndices(const Workload &workload,
                                  const Variant &variant) {
    return ofBins(variant, Size(Size::Unknown::Samples),
                  Size(Size::Unknown::AllBins),
                  IntegerType::get(workload.getContext(), 32));
  }
  static RadixSortShape ofBins(const Variant &variant, const Size &samples,
                               const Size &bins, Type payload) {
    return {variant,
            /*entries=*/1,
            samples,
            (bins.max(1) - 1).bitWidth(),
            IntegerType::get(payload.getContext(), 32),
            payload};
  }

  /// Gives a thread `items` keys of a large tile, or fewer if they do not fit.
  void selectTileItems(const Planner &planner, Variant &tiled, int64_t items,
                       int64_t blocksPerSM = 1) const {
    int64_t room = planner.chip.getSharedBytes(blocksPerSM);
    if (key.isInteger(64) || (payload && payload.isInteger(64)))
      items /= 2;
    while (items > 8 &&
           sumBytes(getScatterShared(items)).evaluate(nullptr) > room)
      items /= 2;
    tiled.setDefault(field::kTileItems, items);
  }
  /// The blocks of the scatter that fit on an SM. For each of its `items`, a
  /// thread holds a key, a rank and any payload in registers.
  int64_t getBlocksPerSM(int64_t items) const {
    constexpr int64_t bytesOf48Registers = 192;
    int64_t bytes =
        getStorageBytes(key) + (payload ? getStorageBytes(payload) : 0) + 4;
    return items * bytes > bytesOf48Registers ? 1 : kBlocksPerSM;
  }

  /// The keys that a thread has of each size of tile that a call may take.
  SmallVector<int64_t, 2> getItemChoices() const {
    int64_t large = variant.get(field::kTileItems).value_or(8);
    if (std::optional<Tiles> tiles = variant.get(field::kTiles))
      return {tiles == Tiles::Small ? kSmallTileItems : large};
    return {kSmallTileItems, large};
  }
  /// The keys that a thread has of the tiles that a call does take.
  Size getItems() const {
    SmallVector<int64_t, 2> choices = getItemChoices();
    // Small ones, if large ones would leave a third of the SMs idle.
    Size most = (Size(Size::Unknown::SMs) * (choices.back() * kThreads * 2 / 3))
                    .min(kMostSmallTiles * kSmallTileItems * kThreads);
    return (entries * samples).exceeds(most) *
               (choices.back() - choices.front()) +
           choices.front();
  }

  Size getPasses() const { return keyBits.ceilDiv(kDigitBits).max(1); }
  Size countTiles(const Size &items) const {
    return samples.max(1).ceilDiv(items * kThreads);
  }

  /// The blocks that fill a single pass's padding. Few samples are dropped, as
  /// a rule, so their places count for less.
  Size getPadders() const {
    constexpr int64_t placesPerBlock = 2048, samplesPerDropped = 16;
    return (Size(Size::Unknown::AllBins) * Size(Size::Unknown::Alignment) +
            samples / samplesPerDropped)
        .ceilDiv(placesPerBlock)
        .min(Size(Size::Unknown::SMs));
  }

  /// For the kernel that moves a tile, of which a thread has `items` keys.
  BufferList getScatterShared(int64_t items) const {
    Builder b(key.getContext());
    // The first place is empty, and each thread has a spare one for samples
    // that are dropped.
    int64_t places = 1 + (items + 1) * kThreads;
    BufferList buffers{
        {{"warp counts"}, b.getI32Type(), kWarps / 2 * kCounters},
        {{"shifts"}, b.getI32Type(), kDigits},
        {{"sums"}, b.getI64Type(), kWarps},
        {{"of warps"}, b.getI32Type(), kWarps},
        {{"keys"}, key, places}};
    if (payload)
      buffers.push_back({{"payloads"}, payload, places});
    return buffers;
  }

  /// `copies` is how many arrays of sorted samples the passes need: up to two,
  /// which they write in turn. The last pass writes the first of them.
  BufferList getScratch(const Size &copies) const {
    Type i32 = IntegerType::get(key.getContext(), 32);
    // A bound that holds on any device, so that the compiler can check it.
    SmallVector<int64_t, 2> items = getItemChoices();
    Size tiles = countTiles(items.front())
                     .min(kMostSmallTiles)
                     .max(countTiles(items.back())),
         places = entries * samples;
    BufferList buffers{
        {{"tile counts"}, i32, entries * tiles * kDigits},
        {{"digit counts"}, i32, entries * kDigits},
        {{"kept"}, i32, entries},
        {{"sorted keys"}, key, (copies + keepsKeys - 1) * places}};
    if (payload)
      buffers.push_back({{"sorted payloads"}, payload, copies * places});
    return buffers;
  }

  const Variant &variant;
  /// The samples of each entry are sorted among themselves.
  Size entries, samples;
  /// The low bits of a key that may be set.
  Size keyBits;
  /// A payload moves with each key, unless its type is null.
  Type key, payload;
  /// 0 if the last pass stores only the payloads. There may then be no more
  /// than two passes.
  Size keepsKeys = 1;
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_PARTS_RADIXSORT_H
