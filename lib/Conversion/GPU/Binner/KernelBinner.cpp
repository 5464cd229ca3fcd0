//===- KernelBinner.cpp - From a point to its updates ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Binner/KernelBinner.h"

#include "GPU/Binner/EdgeTable.h"
#include "GPU/Combiner/SharedCounters.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

void KernelBinner::check(const Requirement &requirement) const {
  Emitter &e = groups.front().e;
  Expr hasWord = statusWord.size() != 0;
  e.when(hasWord & !requirement.holds, [&] {
    // Plain stores of many threads would be a data race, even of one value.
    Type i32 = e.getI32Type();
    Expr first = e.index(0);
    Expr old = e.emit<AtomicLoadOp>(i32, Scope::Device, statusWord, first);
    Expr fault = e.i32(llvm::to_underlying(Status::InvalidArgument));
    AtomicCasOp::create(e, i32, Scope::Device, old, fault, statusWord, first);
  });
}

/// The block copies a table if it has room and samples enough. One generic
/// address then serves for the table or its copy.
void KernelBinner::copyLookup(ThreadBlock &block, unsigned param) {
  constexpr int64_t loadsInFlight = 4;
  Emitter &e = block.e;
  Type i32 = e.getI32Type();
  Array table(e, binner.getParam(param)),
      copy = block.shared.view({"lookup", param});
  Expr samples = block.shared.sizes.emit(getBlockSamples(workload));
  Expr isCopied = (copy.size() != 0) & (copy.size() <= samples);
  Expr length = isCopied.select(copy.size(), 0);
  // If lanes have different columns, a table often has a row for each, and
  // equal bins would meet in one bank. So the copy's whole runs of 32 are
  // shuffled.
  Expr shuffled = variant.window ? length.to(i32) & -kWarpSize : e.i32(0);
  auto arrange = [=](Expr index) {
    Expr small = index.to(i32);
    Expr change = shuffleRuns(small) ^ small;
    return index ^ (small < shuffled).select(change, 0).to(index.getType());
  };
  loopInBatches(
      e, block.thread, length, block.grid.threads, loadsInFlight,
      [&](Expr index) { return table.load(index); },
      [&](Expr value, Expr index) { copy.store(arrange(index), value); });
  auto type =
      MemRefType::get(ShapedType::kDynamic, getElementTypeOrSelf(Value(copy)));
  Value either = arith::SelectOp::create(
      e, isCopied, memref::MemorySpaceCastOp::create(e, type, copy),
      memref::CastOp::create(e, type, table));
  binner.replaceParam(param, either, arrange);
}

void KernelBinner::setUp(ThreadBlock &block, Buffers &scratch,
                         const Point &fixed, Expr slice) {
  binner.fixInputs(fixed);
  unsigned tables = 0;
  auto setUpSearch = [&](RangeBinOp op) {
    unsigned number = tables++;
    return EdgeTable(block, scratch, op, number,
                     getTableUse(workload, variant, number))
        .setUp(slice);
  };
  for (const Requirement &requirement : binner.setUpParams(setUpSearch))
    check(requirement);

  for (const Workload::Lookup &lookup : workload.lookups)
    if (block.shared.has({"lookup", lookup.param}))
      copyLookup(block, lookup.param);
}

void KernelBinner::withShortcuts(
    function_ref<void(const KernelBinner &)> body) const {
  binner.withShortcuts([&](const Binner &taken) {
    body(KernelBinner(taken, groups, statusWord, workload, variant));
  });
}

Contribution KernelBinner::contribute(const Point &point) const {
  return binner.evaluate(point, [&](auto &needed) { check(needed); }).front();
}

SmallVector<Update, 1> KernelBinner::evaluate(const Point &point) const {
  return toUpdates(
      point, binner.evaluate(point, [&](auto &needed) { check(needed); }));
}

SmallVector<State, 4> KernelBinner::evaluateColumns(ArrayRef<Point> points,
                                                    Expr row) const {
  return llvm::map_to_vector<4>(binner.evaluateEach(
                                    llvm::to_vector_of<ArrayRef<Expr>>(points),
                                    [&](auto &needed) { check(needed); }, row),
                                [&](ArrayRef<Contribution> found) {
                                  return groups.front().totals.fromUpdates(
                                      found.front().updates);
                                });
}

void KernelBinner::forEachUpdate(const Tile &tile, UpdateHandler handle) const {
  // Points that are binned together hold their bins in registers meanwhile.
  size_t together = binner.hasRules() ? 4 : 1;
  for (size_t first = 0; first < tile.points.size(); first += together) {
    auto points = ArrayRef(tile.points).drop_front(first).take_front(together);
    auto contributions =
        binner.evaluateEach(llvm::to_vector_of<ArrayRef<Expr>>(points),
                            [&](auto &needed) { check(needed); });
    for (size_t i : llvm::seq(points.size())) {
      for (Update &update : toUpdates(points[i], contributions[i])) {
        update.point = first + i;
        handle(update);
      }
    }
  }
}

SmallVector<SmallVector<Update>>
KernelBinner::getUpdates(const Tile &tile) const {
  Emitter &e = groups.front().e;
  struct Slot {
    Variable bin;
    SmallVector<Variable> state;
  };
  std::vector<Slot> slots;
  for (size_t point = 0; point < tile.points.size(); ++point)
    for (const GroupOutputs &group : groups)
      slots.push_back(
          {e.variable(e.i32(kNoBin)), e.variables(group.totals.getIdentity())});
  e.when(tile.mask, [&] {
    forEachUpdate(tile, [&](const Update &update) {
      const Slot &slot = slots[update.point * groups.size() + update.group];
      slot.bin.set(update.keep.select(update.bin, kNoBin));
      setValues(slot.state, update.state);
    });
  });

  SmallVector<SmallVector<Update>> updates(groups.size());
  for (auto [number, slot] : llvm::enumerate(slots)) {
    unsigned group = number % groups.size();
    State state = getValues(slot.state);
    for (auto [total, value] : llvm::enumerate(state))
      if (groups[group].totals[total].isCount)
        value = e.i32(1);
    Expr bin = slot.bin.get();
    updates[group].push_back({group, bin, bin != kNoBin, state, 0, e.i32(-1)});
  }
  return updates;
}

SmallVector<Update, 1>
KernelBinner::toUpdates(const Point &point,
                        ArrayRef<Contribution> contributions) const {
  Emitter &e = groups.front().e;
  Type i32 = e.getI32Type();
  SmallVector<Update, 1> updates;
  for (unsigned group : llvm::seq<unsigned>(groups.size())) {
    const Contribution &contribution = contributions[group];
    Expr entry = variant.isFlat() || variant.mapping == Mapping::Rows
                     ? ArrayRef(point).take_back(groups.size())[group].to(i32)
                     : e.i32(0);
    Expr bin = groups[group].getRow(entry, contribution.bin);
    if (variant.isFlat())
      bin = groups[group].getKey(entry, bin);
    updates.push_back({group, bin, contribution.keep,
                       groups[group].totals.fromUpdates(contribution.updates)});
  }
  return updates;
}
