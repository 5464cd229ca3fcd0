//===- TileSort.cpp - Sort a block's keys by bucket -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A bucket has several cursors, so that the lanes of a warp seldom share one.
//
//   count:  for each of the thread's keys: cursor[its bucket, this lane] += 1
//   place:  scan the cursors, so that each holds the place of its first key
//   move:   for each key: sorted[cursor[its bucket, this lane]++] = key
//   reset:  once the caller has loaded the sorted tile: cursor[...] = 0
//
//===----------------------------------------------------------------------===//

#include "GPU/Combiner/TileSort.h"

#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::histo;

TileSort::TileSort(ThreadBlock &block, const TileSortShape &shape, Expr buckets,
                   Expr callerWords)
    : words(block.shared.viewAs({"cursors"}, block.e.getI32Type())),
      scan(block, block.shared.view({"warp sums"})), block(block), e(block.e),
      shape(shape), thread(block.thread.to(e.getI32Type())),
      cursorsPerBucket(e.i32(shape.getCursors()) / buckets),
      cursorGroups(block.shared.view({"cursors"})),
      sortedPairs(block.shared.view({"sorted keys"})),
      sortedKeys(block.shared.viewAs({"sorted keys"}, e.getI16Type())) {
  assert(shape.threads == block.grid.threads && "every thread takes part");
  assert(shape.getFirstCallerWord() + shape.callerWords <= 1 << 16 &&
         "an item has 16 bits for its word");
  for (size_t number : llvm::seq(shape.payload.size()))
    sortedPayload.push_back(block.shared.view({"sorted payload", number}));

  // The cursors of keys that do not move start past every place, and only grow.
  block.forEachInBlock(callerWords + shape.getFirstCallerWord(), [&](Expr i) {
    Expr isSpare = i - shape.getCursors() < kWarpSize;
    words.store(i, isSpare.select(e.i32(shape.keys + shape.threads), 0));
  });
}

Expr TileSort::getCursor(Expr bucket) const {
  return bucket * cursorsPerBucket + (thread & (cursorsPerBucket - 1));
}

TileSort::Item TileSort::count(Expr word, Expr key,
                               ArrayRef<Expr> payload) const {
  assert(payload.size() == sortedPayload.size() &&
         "the shape has another payload");
  AtomicAddOp::create(e, Scope::Block, e.i32(1), words,
                      word.to(e.getIndexType()));
  return {e.emit<PinOp>((key & 0xffff) | word << 16),
          SmallVector<Expr, 1>(payload)};
}

Expr TileSort::ownsBucket() const {
  return (thread & (cursorsPerBucket / kCursorsPerThread - 1)) == 0;
}

Expr TileSort::getOwnBucket() const {
  return thread / (cursorsPerBucket / kCursorsPerThread);
}

TileSort::Placement TileSort::place() const {
  Expr counts = cursorGroups.load(thread);
  SmallVector<Expr> before{e.i32(0)};
  for (int64_t i : llvm::seq(kCursorsPerThread))
    before.push_back(before.back() + e.emit<vector::ExtractOp>(counts, i));
  Expr own = before.pop_back_val();
  BlockScan::Sums sums = scan(own);
  cursorGroups.store(
      thread,
      e.emit<vector::FromElementsOp>(
          counts.getType(), llvm::map_to_vector(before, [&](Expr sum) -> Value {
            return sums.before + sum;
          })));

  // The threads that sum the cursors of one bucket are in one warp.
  Expr sharers = cursorsPerBucket / kCursorsPerThread, bucket = getOwnBucket();
  Expr size =
      readLane(block, sums.before + own, block.getLane() | (sharers - 1)) -
      sums.before;
  return {sums.total, bucket, sums.before, size};
}

/// A key that does not move goes to the thread's spare place after the tile,
/// which costs less than a branch.
void TileSort::moveTogether(ArrayRef<Item> items) const {
  SmallVector<Expr> places;
  for (const Item &item : items) {
    Expr cursor = (item.packed >> 16).min(block.getLane() + shape.getCursors());
    places.push_back(e.emit<AtomicFetchAddOp>(e.getI32Type(), Scope::Block,
                                              e.i32(1), words,
                                              cursor.to(e.getIndexType())));
  }
  for (auto [item, place] : llvm::zip(items, places)) {
    Expr padded = TileSortShape::pad(place.min(thread + shape.keys));
    sortedKeys.store(padded, item.packed.to(e.getI16Type()));
    for (auto [sorted, value] : llvm::zip(sortedPayload, item.payload))
      sorted.store(padded, value);
  }
}

void TileSort::move(ArrayRef<Item> items) const {
  assert(static_cast<int64_t>(items.size()) * shape.threads <= shape.keys &&
         "the keys must fit the tile");
  block.syncBlock();
  for (size_t first = 0; first < items.size(); first += kMovesInFlight)
    moveTogether(items.drop_front(first).take_front(kMovesInFlight));
  block.syncBlock();
}

Expr TileSort::loadKeys(Expr vector) const {
  // A word of padding follows every eight vectors.
  SmallVector<Value> pairs;
  for (int64_t pair : llvm::seq(kKeysPerVector / 2))
    pairs.push_back(
        sortedPairs.load(vector * (kKeysPerVector / 2) + vector / 8 + pair));
  return e.emit<vector::FromElementsOp>(
      VectorType::get(kKeysPerVector / 2, e.getI32Type()), pairs);
}

Expr TileSort::loadPayload(size_t number, Expr place) const {
  return sortedPayload[number].load(TileSortShape::pad(place));
}

void TileSort::reset() const {
  cursorGroups.store(thread, e.emit<vector::BroadcastOp>(
                                 cursorGroups.getElementType(), e.i32(0)));
}
