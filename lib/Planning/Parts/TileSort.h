//===- TileSort.h - The shape of a sort in shared memory --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_PARTS_TILESORT_H
#define HISTO_LIB_PLANNING_PARTS_TILESORT_H

#include "Planning/Buffer.h"

namespace mlir::histo {

/// Sorted keys are stored in 16 bits, and moved this many at a time.
constexpr int64_t kKeysPerVector = 8;
/// The keys that a thread has asked for places for, before it stores the first.
constexpr int64_t kMovesInFlight = 4;

/// A block sorts a tile of keys by bucket, and a payload moves with each key.
struct TileSortShape {
  /// A word of padding after every 32 spreads the places that regular data
  /// gets over the banks.
  template <typename Number>
  static Number pad(Number place) {
    return place + place / 64 * 2;
  }

  /// The cursors of the buckets. The more buckets, the fewer each has.
  int64_t getCursors() const { return threads * kCursorsPerThread; }
  /// Those are followed by a cursor for each lane, for keys that do not move,
  /// and then by the caller's words.
  int64_t getFirstCallerWord() const { return getCursors() + kWarpSize; }

  /// Declares shared memory for "sorted keys", each "sorted payload", the "warp
  /// sums" of a scan, and the "cursors".
  void declare(BufferList &buffers, MLIRContext *context) const {
    Type i32 = IntegerType::get(context, 32);
    // Each thread has a spare place after the tile.
    int64_t places = pad(keys + threads);
    buffers.push_back({{"sorted keys"}, i32, places / 2});
    for (auto [number, type] : llvm::enumerate(payload))
      buffers.push_back({{"sorted payload", number}, type, places});
    buffers.push_back({{"warp sums"}, i32, kWarpSize});
    buffers.push_back(
        {{"cursors"},
         VectorType::get(kCursorsPerThread, i32),
         llvm::divideCeilSigned(getFirstCallerWord() + callerWords,
                                kCursorsPerThread)});
  }

  /// A power of two.
  int64_t threads;
  /// A multiple of 64, up to kMaxTileKeys.
  int64_t keys;
  /// Words that the caller can count a key in, instead of having it sorted.
  int64_t callerWords = 0;
  SmallVector<Type> payload = {};
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_PARTS_TILESORT_H
