//===- TileSort.h - Sort a block's keys by bucket ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_COMBINER_TILESORT_H
#define HISTO_LIB_CONVERSION_GPU_COMBINER_TILESORT_H

#include "GPU/Device/Scan.h"
#include "Planning/Parts/TileSort.h"

namespace mlir::histo {

/// A counting sort in shared memory. The order within a bucket is arbitrary.
/// Every thread of the block makes each call together, and all numbers are i32.
class TileSort {
public:
  struct Item {
    /// The key's low 16 bits, below the word that it was counted in.
    Expr packed;
    SmallVector<Expr, 1> payload;
  };

  struct Placement {
    /// The number of keys to move.
    Expr total;
    /// For the thread that owns a bucket: where its keys go, and how many.
    Expr bucket, start, size;
  };

  /// `buckets` is a power of two, from an eighth of the threads up to all. This
  /// clears the cursors and the first `callerWords`, so a barrier must follow.
  TileSort(ThreadBlock &block, const TileSortShape &shape, Expr buckets,
           Expr callerWords);

  /// The thread's word for `bucket`. One past the last bucket drops a key.
  Expr getCursor(Expr bucket) const;
  /// Adds one to `word`: a cursor, or one of the caller's words. In those, a
  /// key is only counted.
  Item count(Expr word, Expr key, ArrayRef<Expr> payload = {}) const;

  /// A block barrier must come between the last count and this.
  Placement place() const;
  /// Each bucket has one thread that owns it, the same in every tile.
  Expr ownsBucket() const;
  Expr getOwnBucket() const;

  /// Moves all that was counted. After it, any thread can load any of it.
  void move(ArrayRef<Item> items) const;
  /// The kKeysPerVector keys from `vector` times that on, as pairs.
  Expr loadKeys(Expr vector) const;
  Expr loadPayload(size_t number, Expr place) const;
  /// Follows a move. A block barrier must come before the next count.
  void reset() const;

  /// The cursors, and then the caller's words. Between tiles, the caller may
  /// borrow the cursors if it leaves them zero.
  Array words;
  BlockScan scan;

private:
  void moveTogether(ArrayRef<Item> items) const;

  const ThreadBlock &block;
  Emitter &e;
  TileSortShape shape;
  Expr thread, cursorsPerBucket;
  /// The cursors, in the groups that one thread sums.
  Array cursorGroups;
  /// The same memory, as pairs and as single keys.
  Array sortedPairs, sortedKeys;
  SmallVector<Array, 1> sortedPayload;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_COMBINER_TILESORT_H
