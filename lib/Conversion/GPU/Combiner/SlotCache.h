//===- SlotCache.h - Counters for the bins that come first ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_COMBINER_SLOTCACHE_H
#define HISTO_LIB_CONVERSION_GPU_COMBINER_SLOTCACHE_H

#include "GPU/Combiner/SharedCounters.h"

namespace mlir::histo {

/// A slot belongs to the first bin that claims it, until it is flushed.
class SlotCache {
public:
  /// Clears what `declareCache` gave `number`. A block barrier must follow.
  SlotCache(ThreadBlock &block, const Totals &totals, size_t number,
            int64_t slots, int64_t replicas);

  /// Takes the update if its bin has or can claim a slot, and says if it did.
  /// It tries one slot for each odd multiplier in `probes`.
  Expr tryAdd(const Update &update, ArrayRef<Expr> probes) const;

  /// For a bin that must not claim a slot: `holds` says whether it has one, and
  /// `add` adds to it. A dropped update, with kNoBin, may seem to have one.
  Expr holds(Expr bin, Expr probe) const;
  void add(const Update &update, Expr probe) const;

  /// Hands on what each slot holds, as an update of `group`. Synchronize the
  /// block between this and any add. With `empties`, the cache can be reused.
  void flush(unsigned group, UpdateHandler handle, bool empties = false) const;

private:
  Expr getSlot(Expr bin, Expr probe) const {
    return bin * probe >> (32 - llvm::Log2_64(slots));
  }
  Expr claim(Expr slot, Expr bin) const;

  const ThreadBlock &block;
  Emitter &e;
  int64_t slots;
  Array owners;
  SharedCounters counters;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_COMBINER_SLOTCACHE_H
