//===- Kernel.cpp - What a tier builds a kernel from ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Kernel.h"

#include "GPU/EdgeTable.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::histo;

Kernel::Kernel(Emitter &e, const Histogram &histogram, const Variant &variant,
               const Grid &grid)
    : e(e), histogram(histogram), variant(variant), grid(grid),
      thread(e.emit<gpu::ThreadIdOp>(gpu::Dimension::x)),
      block(e.emit<gpu::BlockIdOp>(gpu::Dimension::x)),
      gridThread(block * grid.threads + thread),
      gridThreads(grid.blocks * grid.threads), binner(histogram.binner),
      sharedBytesUsed(e.index(0)) {}

void Kernel::forEachInBlock(Expr count, IndexBody body) {
  e.loop(thread.to(count.getType()), count, grid.threads, body);
}

void Kernel::forEachInGrid(Expr count, IndexBody body) {
  e.loop(gridThread, count, gridThreads, body);
}

Array Kernel::allocateShared(Type element, Expr count) {
  auto getType = [&](Type of) {
    return MemRefType::get(
        ShapedType::kDynamic, of, AffineMap(),
        e.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
  };
  int64_t width = getStorageBytes(element);
  Expr offset = sharedBytesUsed.ceilDiv(width) * width;
  sharedBytesUsed = offset + count * width;
  Value bytes = gpu::DynamicSharedMemoryOp::create(e, getType(e.getI8Type()));
  return {e, memref::ViewOp::create(e, getType(element), bytes, offset,
                                    Value(count))};
}

void Kernel::syncBlock() { gpu::BarrierOp::create(e); }

void Kernel::check(const Requirement &requirement) {
  Expr hasWord = histogram.statusWord.size() != 0;
  e.when(hasWord & !requirement.holds, [&] {
    histogram.statusWord.store(e.index(0),
                               llvm::to_underlying(Status::InvalidArgument));
  });
}

void Kernel::setUpBinner() {
  auto setUpSearch = [&](RangeBinOp op) { return setUpEdgeTable(*this, op); };
  for (const Requirement &requirement : binner.setUpParams(setUpSearch))
    check(requirement);
}

void Kernel::forEachKey(const Tile &tile,
                        function_ref<void(const Key &)> body) {
  e.when(tile.mask, [&] {
    for (ArrayRef<Expr> sample : tile.samples) {
      SmallVector<Contribution> contributions = binner.evaluate(
          sample, [&](const Requirement &requirement) { check(requirement); });
      for (auto [output, contribution] : llvm::enumerate(contributions))
        body({static_cast<unsigned>(output),
              contribution.bin.front().to(e.getI32Type()), contribution.keep});
    }
  });
}

void Kernel::clearOutputs() {
  for (const Histogram::Output &output : histogram.outputs)
    forEachInGrid(output.bins, [&](Expr bin) { output.counts.store(bin, 0); });
}

bool Kernel::clearsOutputs() const {
  return histogram.workload.overwrite && variant.launch != Launch::Plain;
}

void Kernel::beginClearing() {
  if (clearsOutputs())
    clearOutputs();
  if (clearsOutputs() && variant.launch == Launch::Cooperative)
    ticket = GridArriveOp::create(e);
  else
    syncBlock();
}

void Kernel::awaitClearing() {
  if (ticket)
    GridSyncOp::create(e, ticket);
  else
    syncBlock();
}

void Kernel::addToOutput(const Histogram::Output &output, Expr bin,
                         Expr count) {
  atomicAdd(Scope::Device, output.counts, bin, count);
}

void Kernel::atomicAdd(Scope scope, Array counters, Expr index, Expr count) {
  Value value = count.to(counters.getElementType());
  AtomicAddOp::create(e, scope, value, counters, index.to(e.getIndexType()));
}
