//===- ThreadBlock.cpp - What the threads of a block share ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/ThreadBlock.h"

#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace mlir::histo;

ThreadBlock::ThreadBlock(const Grid &grid, Buffers shared)
    : e(shared.sizes.e), grid(grid),
      thread(e.emit<gpu::ThreadIdOp>(gpu::Dimension::x)),
      block(e.emit<gpu::BlockIdOp>(gpu::Dimension::x)),
      shared(std::move(shared)) {
  assert(grid.threads % kWarpSize == 0 && "warp ops name all 32 lanes");
}

void ThreadBlock::forEachInBlock(Expr count, IndexBody body) const {
  e.loop(thread.to(count.getType()), count, grid.threads, body);
}

void ThreadBlock::forEachInGrid(Expr count, IndexBody body) const {
  Expr first = block * grid.threads + thread;
  e.loop(first, count, grid.blocks * grid.threads, body);
}

void ThreadBlock::syncBlock() const { gpu::BarrierOp::create(e); }

void ThreadBlock::syncGrid() const {
  if (grid.isCooperative)
    GridSyncOp::create(e, /*ticket=*/nullptr);
  else
    syncBlock();
}

Expr ThreadBlock::ballot(Expr condition) const {
  return e.emit<WarpBallotOp>(condition, e.i32(-1));
}
