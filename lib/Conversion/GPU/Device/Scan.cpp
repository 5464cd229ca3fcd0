//===- Scan.cpp - Running sums across threads -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/Scan.h"

#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

Expr histo::shuffle(Emitter &e, Expr value, Expr lane, Expr mask) {
  Type type = value.getType();
  unsigned width = type.getIntOrFloatBitWidth();
  Expr bits = value.reinterpret(e.getIntegerType(width)), result = bits.like(0);
  for (unsigned shift = 0; shift < width; shift += 32) {
    Expr word =
        e.emit<WarpShuffleOp>((bits >> shift).to(e.getI32Type()), lane, mask);
    result = result | word.to(bits.getType()) << shift;
  }
  return result.reinterpret(type);
}

Expr histo::readLane(const ThreadBlock &block, Expr value, Expr lane) {
  return shuffle(block.e, value, lane, block.e.i32(-1));
}

Expr histo::scanWarp(const ThreadBlock &block, Expr value) {
  Expr lane = block.getLane();
  for (int64_t distance = 1; distance < kWarpSize; distance *= 2) {
    Expr earlier = readLane(block, value, (lane - distance) % kWarpSize);
    value = value + (lane >= distance).select(earlier, 0);
  }
  return value;
}

Expr histo::findLeastInWarp(const ThreadBlock &block, Expr value) {
  for (int64_t distance = 1; distance < kWarpSize; distance *= 2)
    value = value.min(readLane(block, value, block.getLane() ^ distance));
  return value;
}

Expr histo::findLeastInBlock(const ThreadBlock &block, Expr value,
                             Array ofWarps) {
  Expr inWarp = findLeastInWarp(block, value).to(ofWarps.getElementType());
  Expr lane = block.getLane(), warp = block.thread / kWarpSize;
  block.syncBlock();
  block.e.when(lane == 0, [&] { ofWarps.store(warp, inWarp); });
  block.syncBlock();
  Expr ofWarp = ofWarps.load(lane % (block.grid.threads / kWarpSize));
  return findLeastInWarp(block, ofWarp.to(value.getType()));
}

static void shareBallots(const ThreadBlock &block, Expr condition,
                         Array ofWarps) {
  Expr inWarp = block.ballot(condition);
  block.e.when(block.getLane() == 0,
               [&] { ofWarps.store(block.thread / kWarpSize, inWarp); });
  block.syncBlock();
}

Expr histo::holdsForAnyInBlock(const ThreadBlock &block, Expr condition,
                               Array ofWarps) {
  shareBallots(block, condition, ofWarps);
  Expr ofWarp =
      ofWarps.load(block.getLane() % (block.grid.threads / kWarpSize));
  return block.ballot(ofWarp != 0) != 0;
}

void histo::forEachChosenThread(const ThreadBlock &block, Expr isChosen,
                                Array ofWarps, function_ref<void(Expr)> body) {
  Emitter &e = block.e;
  shareBallots(block, isChosen, ofWarps);
  e.loopRolled(e.i32(block.grid.threads / kWarpSize), [&](Expr warp) {
    Variable left = e.variable(ofWarps.load(warp));
    e.loopWhile([&] { return left.get() != 0; },
                [&] {
                  Expr lane = left.get().bitWidth() - 1;
                  left.set(left.get() ^ e.i32(1) << lane);
                  body((warp * kWarpSize + lane).to(e.getIndexType()));
                });
  });
}

BlockScan::Sums BlockScan::operator()(Expr value) const {
  Emitter &e = block.e;
  int64_t warps = block.grid.threads / kWarpSize;
  Expr lane = block.getLane(),
       warp = block.thread.to(e.getI32Type()) / kWarpSize;
  Expr inWarp = scanWarp(block, value);
  e.when(lane == kWarpSize - 1, [&] { ofWarps.store(warp, inWarp); });
  block.syncBlock();

  Expr upToWarp = scanWarp(block, ofWarps.load(lane.min(warps - 1)));
  // Subtracting a thread's own value would not be exact for floats.
  auto readPrevious = [&](Expr sums, Expr own) {
    return (own != 0).select(readLane(block, sums, (own - 1) % kWarpSize), 0);
  };
  Expr before = readPrevious(upToWarp, warp);
  before = before + readPrevious(inWarp, lane);
  return {before, readLane(block, upToWarp, e.i32(warps - 1))};
}
