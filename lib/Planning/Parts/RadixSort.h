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
    {"tile_items", "", [](int64_t n) { return n == 8 || n == 16; }, "8 or 16"}};
} // namespace field

/// A sort of the samples by their bins, with a pass for each digit. In a pass,
/// each block has one *tile* of the samples.
struct RadixSortShape {
  /// A block has a thread for each value of a digit.
  static constexpr int64_t kDigitBits = 9, kDigits = 1 << kDigitBits,
                           kThreads = kDigits, kWarps = kThreads / kWarpSize,
                           kBlocksPerSM = 2;
  /// The keys that a thread has of a small tile.
  static constexpr int64_t kSmallTileItems = 4;
  /// The keys that a thread has in flight as it counts, and as it writes.
  static constexpr int64_t kLoadsInFlight = 8, kWritesInFlight = 4;
  /// A call takes small tiles only if it has up to this many.
  static constexpr int64_t kMostSmallTiles = 512;
  /// Up to this many tiles, each block sums the counts of all of them, which
  /// saves the launch of a scan.
  static constexpr int64_t kFewTiles = 16;
  /// A search of the sorted bins finds where each starts. This many searches
  /// fill the device; beyond that, a warp does several.
  static constexpr int64_t kSearchesInParallel = 1 << 18;

  /// A large tile may take half of a block's shared memory. Payloads of 64 bits
  /// leave no registers for 16.
  static void selectTileItems(const Planner &planner, Variant &variant,
                              bool hasWidePayloads = false) {
    constexpr int64_t bytesOf16 = 16 * kThreads * 2 * sizeof(int32_t);
    bool fits = bytesOf16 <= planner.chip.sharedBytesPerBlock / 2;
    variant.setDefault(field::kTileItems, fits && !hasWidePayloads ? 16 : 8);
  }

  /// For a sort of the indices of an op's samples, or of its rows.
  static RadixSortShape ofIndices(const Workload &workload,
                                  const Variant &variant) {
    return {variant, Size(Size::Unknown::Samples), Size(Size::Unknown::AllBins),
            IntegerType::get(workload.getContext(), 32)};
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
    Size oneWave =
        (Size(Size::Unknown::SMs) * kBlocksPerSM).min(kMostSmallTiles) *
        (kThreads * kSmallTileItems);
    return samples.exceeds(oneWave) * (choices.back() - choices.front()) +
           choices.front();
  }

  Size getPasses() const {
    return (bins.max(1) - 1).bitWidth().ceilDiv(kDigitBits).max(1);
  }
  Size countTiles(const Size &items) const {
    return samples.max(1).ceilDiv(items * kThreads);
  }

  /// The blocks that fill a single pass's padding. Few samples are dropped, as
  /// a rule, so their places count for less.
  Size getPadders() const {
    constexpr int64_t placesPerBlock = 2048, samplesPerDropped = 16;
    return (bins * Size(Size::Unknown::Alignment) + samples / samplesPerDropped)
        .ceilDiv(placesPerBlock)
        .min(Size(Size::Unknown::SMs));
  }

  /// For the kernel that moves a tile, of which a thread has `items` keys.
  BufferList getScatterShared(int64_t items) const {
    Type i32 = IntegerType::get(payload.getContext(), 32);
    // Each thread has a spare place, for samples that are dropped.
    int64_t places = (items + 1) * kThreads;
    return {{{"warp counts"}, i32, kWarps * kDigits / 2},
            {{"shifts"}, i32, kDigits},
            {{"sums"}, IntegerType::get(payload.getContext(), 64), kWarps},
            {{"of warps"}, i32, kWarps},
            {{"keys"}, i32, places},
            {{"payloads"}, payload, places}};
  }

  /// `copies` is how many arrays of sorted samples the passes need: up to two,
  /// which they write in turn.
  BufferList getScratch(const Size &copies) const {
    Type i32 = IntegerType::get(payload.getContext(), 32);
    // A bound that holds on any device, so that the compiler can check it.
    SmallVector<int64_t, 2> items = getItemChoices();
    Size tiles = countTiles(items.front())
                     .min(kMostSmallTiles)
                     .max(countTiles(items.back()));
    return {{{"tile counts"}, i32, tiles * kDigits},
            {{"digit counts"}, i32, kDigits},
            {{"kept"}, i32, 1},
            {{"sorted bins"}, i32, copies * samples},
            {{"sorted payloads"}, payload, copies * samples}};
  }

  const Variant &variant;
  Size samples, bins;
  /// What moves with each sample's bin: its index, or a quantile's key.
  Type payload;
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_PARTS_RADIXSORT_H
