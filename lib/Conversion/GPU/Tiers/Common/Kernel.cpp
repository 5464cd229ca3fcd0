//===- Kernel.cpp - What every tier is written with -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/Kernel.h"

#include "Planning/Parts/Counters.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace mlir::histo;

Kernel::Kernel(const Call &call, const Division &division, const Grid &grid,
               Buffers shared, Buffers &scratch)
    : ThreadBlock(grid, std::move(shared)), host(call.host),
      workload(call.workload), division(division), variant(call.variant),
      threadGroup(*this, division, block),
      binner(host.binner, host.groups, host.statusWord, workload, variant),
      scratch(scratch) {}

Expr Kernel::computeOnHost(const Size &size) const {
  // While a kernel is emitted, it lies in the host function, before its launch.
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPoint(Value(thread).getParentRegion()->getParentOp());
  assert(isa<gpu::LaunchOp>(*e.getInsertionPoint()) && "not in a kernel");
  return scratch.sizes.emit(size).to(e.getI32Type());
}

Update Kernel::mergeIfCrowded(const Update &update, Expr &crowded) const {
  if (!Value(update.lanes) || !threadGroup.hasWholeWarps ||
      variant.get(field::kHold) == Hold::Thread)
    return update;
  if (!Value(crowded))
    crowded = isCrowded(e, update);
  return mergeInWarpIf(crowded, *this, getTotals(update.group), update);
}

void Kernel::forEachUpdate(Reader &reader, UpdateHandler handle,
                           bool needsLanes, Expr hasEnds) {
  bool holds = variant.get(field::kHold).value_or(Hold::None) != Hold::None;
  // The points of a vector that lies across the entries share no bin.
  int64_t width = variant.width.value_or(1);
  std::vector<HeldBins> hot;
  hot.reserve(width);
  for (int64_t column = 0; column < width; ++column)
    hot.push_back(holdBins());
  auto hold = [&](const Update &update, Expr &crowded) {
    const HeldBins &held = hot[update.point % width];
    if (variant.get(field::kHold) == Hold::Hot && threadGroup.hasWholeWarps)
      return mergeIfCrowded(held.holdRepeated(update), crowded);
    // Once in each tile is often enough. At its third point, the two bins
    // before are still in registers.
    if (update.point / width ==
        std::min<int64_t>(workload.layout.getColumnsPerVector(), 3) - 1)
      held.switchIfRepeated(update, handle);
    held.remember(update);
    return held.mergeIfHeld(update);
  };
  auto readAll = [&](const KernelBinner &taken) {
    auto consume = [&](const Tile &tile) {
      // This also brings back together the lanes that a loop of retries split.
      Expr lanes;
      if (needsLanes ||
          (variant.mapping != Mapping::Thread && !workload.onlyCounts()))
        lanes = ballot(tile.mask);
      e.when(tile.mask, [&] {
        SmallVector<Expr> crowded(host.groups.size());
        taken.forEachUpdate(tile, [&](Update update) {
          update.lanes = lanes;
          handle(holds ? hold(update, crowded[update.group]) : update);
        });
      });
    };
    reader.forEachTile(consume, hasEnds);
  };
  // Counting takes so few steps that a branch in the loop would show.
  if (workload.onlyCounts())
    binner.withShortcuts(readAll);
  else
    readAll(binner);
  for (int64_t column : llvm::seq(holds ? width : 0))
    hot[column].release([&](Update update) {
      update.point = column;
      handle(update);
    });
}

void Kernel::addHeadsAndTails(Reader &reader) const {
  reader.forEachHeadOrTail([&](const Tile &tile) {
    for (ArrayRef<Update> updates : binner.getUpdates(tile))
      addToOutputs(mergeInWarp(updates.front()));
  });
}

Expr Kernel::getKey(unsigned group, Expr bin, Expr local, Expr point) const {
  Type index = e.getIndexType();
  if (variant.isFlat())
    return bin.to(index);
  const GroupOutputs &outputs = host.groups[group];
  Expr entry = division.input.getNumberInGroup(
      group, threadGroup.firstEntry + local.to(index), point.to(index));
  return outputs.getKey(entry, bin.to(index) +
                                   outputs.getRow(entry, {}) * outputs.bins);
}

void Kernel::clearOutputs() {
  for (const GroupOutputs &group : host.groups)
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
  return host.overwrite && variant.launch != Launch::Plain;
}

void Kernel::beginClearing() {
  if (!clearsOutputs())
    return syncBlock();
  clearOutputs();
  ticket = arriveAtGrid();
}

void Kernel::awaitClearing() {
  if (ticket)
    awaitGrid(ticket);
  else
    syncBlock();
}
