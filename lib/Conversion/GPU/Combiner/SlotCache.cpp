//===- SlotCache.cpp - Counters for the bins that come first --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Combiner/SlotCache.h"

#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

SlotCache::SlotCache(ThreadBlock &block, const Totals &totals, size_t number,
                     int64_t slots, int64_t replicas)
    : block(block), e(block.e), slots(slots),
      owners(block.shared.view({"owners", number})),
      counters(block, totals, number, replicas) {
  block.forEachInBlock(e.i32(slots),
                       [&](Expr slot) { owners.store(slot, kNoBin); });
}

/// Whether `slot` belongs to `bin`, which takes it if it is free.
Expr SlotCache::claim(Expr slot, Expr bin) const {
  Type i32 = e.getI32Type();
  Value index = slot.to(e.getIndexType());
  Variable owner =
      e.variable(e.emit<AtomicLoadOp>(i32, Scope::Block, owners, index));
  e.when(owner.get() == kNoBin, [&] {
    Expr rival = e.emit<AtomicCasOp>(i32, Scope::Block, e.i32(kNoBin), bin,
                                     owners, index);
    owner.set((rival == kNoBin).select(bin, rival));
  });
  return owner.get() == bin;
}

Expr SlotCache::tryAdd(const Update &update, ArrayRef<Expr> probes) const {
  Variable hit = e.variable(e.boolean(false));
  for (Expr multiplier : probes) {
    e.when(update.keep & !hit.get(), [&] {
      Expr slot = getSlot(update.bin, multiplier);
      hit.set(claim(slot, update.bin));
      e.when(hit.get(), [&] { counters.mergeInto(slot, update.state); });
    });
  }
  return hit.get();
}

Expr SlotCache::holds(Expr bin, Expr probe) const {
  return e.emit<AtomicLoadOp>(e.getI32Type(), Scope::Block, owners,
                              getSlot(bin, probe).to(e.getIndexType())) == bin;
}

void SlotCache::add(const Update &update, Expr probe) const {
  counters.mergeInto(getSlot(update.bin, probe), update.state);
}

void SlotCache::flush(unsigned group, UpdateHandler handle,
                      bool empties) const {
  block.forEachInBlock(e.i32(slots), [&](Expr slot) {
    Expr owner = owners.load(slot);
    e.when(owner != kNoBin, [&] {
      handle({group, owner, e.boolean(true), counters.read(slot)});
      if (!empties)
        return;
      owners.store(slot, kNoBin);
      counters.clear(slot);
    });
  });
}
