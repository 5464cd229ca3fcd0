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
  if (Value(grid.arrivals))
    expected = e.variable(e.i32(0));
}

void ThreadBlock::forEachInBlock(Expr count, IndexBody body) const {
  e.loop(thread.to(count.getType()), count, grid.threads, body);
}

void ThreadBlock::forEachInGrid(Expr count, IndexBody body) const {
  Expr first = block * grid.threads + thread;
  e.loop(first, count, grid.blocks * grid.threads, body);
}

void ThreadBlock::syncBlock() const { gpu::BarrierOp::create(e); }

Value ThreadBlock::arriveAtGrid() const {
  if (grid.runsTogether && !expected)
    return GridArriveOp::create(e);
  syncBlock();
  if (!expected)
    return nullptr;
  e.when(thread == 0, [&] { SignalOp::create(e, grid.arrivals, e.index(0)); });
  expected->set(expected->get() + grid.blocks.to(e.getI32Type()));
  return expected->get();
}

void ThreadBlock::awaitGrid(Value ticket) const {
  if (grid.runsTogether && !expected) {
    GridSyncOp::create(e, ticket);
    return;
  }
  if (expected) {
    ticket = ticket ? ticket : arriveAtGrid();
    e.when(thread == 0,
           [&] { AwaitOp::create(e, ticket, grid.arrivals, e.index(0)); });
  }
  syncBlock();
}

Expr ThreadBlock::ballot(Expr condition) const {
  return e.emit<WarpBallotOp>(condition, e.i32(-1));
}
