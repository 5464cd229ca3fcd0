//===- Scan.cpp - Running sums across threads -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/Scan.h"

#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

Expr histo::readLane(const ThreadBlock &block, Expr value, Expr lane) {
  return block.e.emit<WarpShuffleOp>(value, lane, block.e.i32(-1));
}

Expr histo::scanWarp(const ThreadBlock &block, Expr value) {
  Expr lane = block.getLane();
  for (int64_t distance = 1; distance < kWarpSize; distance *= 2) {
    Expr earlier = readLane(block, value, (lane - distance) % kWarpSize);
    value = value + (lane >= distance).select(earlier, 0);
  }
  return value;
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
  Expr before = readLane(block, upToWarp, warp);
  before =
      before - readLane(block, inWarp, e.i32(kWarpSize - 1)) + inWarp - value;
  return {before, readLane(block, upToWarp, e.i32(warps - 1))};
}
