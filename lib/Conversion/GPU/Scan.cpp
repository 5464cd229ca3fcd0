//===- Scan.cpp - Running sums across threads -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Scan.h"

#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

Expr histo::readLane(const Kernel &kernel, Expr value, Expr lane) {
  return kernel.e.emit<WarpShuffleOp>(value, lane, kernel.e.i32(-1));
}

Expr histo::scanWarp(const Kernel &kernel, Expr value) {
  Expr lane = kernel.getLane();
  for (int64_t distance = 1; distance < kWarpSize; distance *= 2) {
    Expr earlier = readLane(kernel, value, (lane - distance) % kWarpSize);
    value = value + (lane >= distance).select(earlier, 0);
  }
  return value;
}

BlockScan::Sums BlockScan::operator()(Expr value) const {
  Emitter &e = kernel.e;
  int64_t warps = kernel.grid.threads / kWarpSize;
  Expr lane = kernel.getLane(),
       warp = kernel.thread.to(e.getI32Type()) / kWarpSize;
  Expr inWarp = scanWarp(kernel, value);
  e.when(lane == kWarpSize - 1, [&] { ofWarps.store(warp, inWarp); });
  kernel.syncBlock();

  Expr upToWarp = scanWarp(kernel, ofWarps.load(lane.min(warps - 1)));
  Expr before = readLane(kernel, upToWarp, warp);
  before =
      before - readLane(kernel, inWarp, e.i32(kWarpSize - 1)) + inWarp - value;
  return {before, readLane(kernel, upToWarp, e.i32(warps - 1))};
}
