//===- Kernel.cpp - What a tier builds a kernel from ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Kernel.h"

#include "GPU/EdgeTable.h"
#include "GPU/Merging.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::histo;

Kernel::Kernel(Emitter &e, const Histogram &histogram, const Workload &workload,
               const Division &division, const Grid &grid)
    : e(e), histogram(histogram), workload(workload), division(division),
      variant(division.variant), grid(grid),
      thread(e.emit<gpu::ThreadIdOp>(gpu::Dimension::x)),
      block(e.emit<gpu::BlockIdOp>(gpu::Dimension::x)),
      team(e, division, block, thread), binner(histogram.binner),
      sharedBytesUsed(e.index(0)) {}

void Kernel::forEachInBlock(Expr count, IndexBody body) {
  e.loop(thread.to(count.getType()), count, grid.threads, body);
}

void Kernel::forEachInGrid(Expr count, IndexBody body) {
  Expr first = block * grid.threads + thread;
  e.loop(first, count, grid.blocks * grid.threads, body);
}

static Array viewShared(Emitter &e, Expr offset, Type element, Expr count) {
  auto getType = [&](Type of) {
    return MemRefType::get(
        ShapedType::kDynamic, of, AffineMap(),
        e.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
  };
  Value bytes = gpu::DynamicSharedMemoryOp::create(e, getType(e.getI8Type()));
  return {e, memref::ViewOp::create(e, getType(element), bytes, offset,
                                    Value(count))};
}

Array Kernel::allocateShared(Type element, Expr count) {
  return viewShared(e, reserve(sharedBytesUsed, element, count), element,
                    count);
}

Array Kernel::viewAs(Array shared, Type element, Expr count) {
  Value offset = Value(shared).getDefiningOp<memref::ViewOp>().getByteShift();
  return viewShared(e, e.wrap(offset), element, count);
}

void Kernel::syncGrid() {
  if (variant.launch == Launch::Cooperative)
    GridSyncOp::create(e, /*ticket=*/nullptr);
  else
    syncBlock();
}

Expr Kernel::ballot(Expr condition) const {
  return e.emit<WarpBallotOp>(condition, e.i32(-1));
}

void Kernel::syncBlock() { gpu::BarrierOp::create(e); }

void Kernel::check(const Requirement &requirement) {
  Expr hasWord = histogram.statusWord.size() != 0;
  e.when(hasWord & !requirement.holds, [&] {
    // Plain stores of many threads would be a data race, even of one value.
    Type i32 = e.getI32Type();
    Expr first = e.index(0);
    Expr old =
        e.emit<AtomicLoadOp>(i32, Scope::Device, histogram.statusWord, first);
    Expr fault = e.i32(llvm::to_underlying(Status::InvalidArgument));
    AtomicCasOp::create(e, i32, Scope::Device, old, fault, histogram.statusWord,
                        first);
  });
}

void Kernel::setUpBinner(const Point &fixed) {
  binner.fixInputs(fixed);
  auto setUpSearch = [&](RangeBinOp op) { return setUpEdgeTable(*this, op); };
  for (const Requirement &requirement : binner.setUpParams(setUpSearch))
    check(requirement);
}

SmallVector<Update, 1> Kernel::evaluate(const Point &point) {
  Type i32 = e.getI32Type();
  SmallVector<Contribution> contributions = binner.evaluate(
      point, [&](const Requirement &requirement) { check(requirement); });
  SmallVector<Update, 1> updates;
  for (unsigned group : getGroupNumbers()) {
    const Contribution &contribution = contributions[group];
    Expr bin = variant.isFlat()
                   ? point[division.input.numInputs + group].to(i32)
                   : e.i32(0);
    for (auto [index, size] :
         llvm::zip(contribution.bin, histogram.groups[group].binShape)) {
      bin = bin * size.to(i32);
      bin = bin + index.to(i32);
    }
    updates.push_back({group, bin, contribution.keep,
                       getTotals(group).fromUpdates(contribution.updates)});
  }
  return updates;
}

void Kernel::forEachUpdate(Reader &reader, UpdateHandler handle) {
  bool holds = variant.hold == Hold::Hot;
  HeldBins hot(*this);
  reader.forEachTile([&](const Tile &tile) {
    // This also brings back together the lanes that a loop of retries split.
    Expr lanes;
    if (variant.aggregate == Aggregate::Warp ||
        (team.hasWholeWarps && !workload.onlyCounts()))
      lanes = ballot(tile.mask);
    e.when(tile.mask, [&] {
      for (auto [position, point] : llvm::enumerate(tile.points)) {
        for (Update &update : evaluate(point)) {
          update.point = position;
          update.lanes = lanes;
          handle(holds ? hot.holdRepeated(update) : update);
        }
      }
    });
  });
  if (holds)
    hot.release(handle);
}

void Kernel::clearOutputs() {
  for (const Histogram::Group &group : histogram.groups)
    forEachInGrid(group.keys, [&](Expr key) {
      for (auto [number, output] : llvm::enumerate(group.outputs)) {
        Array elements = output.view.elements;
        Expr identity =
            group.totals.getIdentity(number, elements.getElementType());
        elements.store(output.locate(key), identity);
      }
    });
}

bool Kernel::clearsOutputs() const {
  return histogram.overwrite && variant.launch != Launch::Plain;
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
