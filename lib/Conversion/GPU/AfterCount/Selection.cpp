//===- Selection.cpp - What the quantile kernels share --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/AfterCount/Selection.h"

#include "GPU/Device/Scan.h"
#include "histo/IR/Chips.h"

using namespace mlir;
using namespace mlir::histo;

Expr histo::findLeastInWarp(const ThreadBlock &block, Expr value) {
  for (int64_t distance = 1; distance < kWarpSize; distance *= 2)
    value = value.min(readLane(block, value, block.getLane() ^ distance));
  return value;
}

Expr histo::findLeastInBlock(const ThreadBlock &block, Expr value,
                             Array ofWarps) {
  Expr inWarp = findLeastInWarp(block, value), lane = block.getLane();
  block.e.when(lane == 0, [&] {
    ofWarps.store(block.thread / kWarpSize,
                  inWarp.to(ofWarps.getElementType()));
  });
  block.syncBlock();
  return findLeastInWarp(block,
                         ofWarps.load(lane % (block.grid.threads / kWarpSize))
                             .to(value.getType()));
}

Place histo::findRank(ArrayRef<Expr> counts, Expr rank) {
  Place place{rank.like(0), rank, counts.front()};
  for (Expr next : counts.drop_front()) {
    Expr isLater = place.rank >= place.count;
    place = {isLater.select(place.counter + 1, place.counter),
             isLater.select(place.rank - place.count, place.rank),
             isLater.select(next, place.count)};
  }
  return place;
}
