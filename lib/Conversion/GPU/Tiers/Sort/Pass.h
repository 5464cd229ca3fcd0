//===- Pass.h - One pass of a radix sort ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_SORT_PASS_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_SORT_PASS_H

#include "GPU/Tiers/Sort/RadixSort.h"

namespace mlir::histo {

/// The key of a sample that is dropped.
inline constexpr int64_t kNoKey = -1;

struct RadixSort::Pass {
  Expr getDigit(Expr key) const {
    return (key >> shift.to(key.getType())).to(mask.getType()) & mask;
  }

  /// Of a key's digit, as i32. `digits` is the number that occur.
  Expr shift, mask, digits;
  /// The first pass has none, as it reads the op's input.
  std::optional<SortedItems> source = std::nullopt;
  SortedItems sorted = {};
  /// Whether it writes `order` and `position`; and whether all the outputs.
  Expr isFinal = {}, isOnly = {};
  /// With no table, there is one tile.
  Array table = {}, totals = {};
  /// The tiles that each entry has.
  Expr tiles = {};
  /// The further blocks that only fill the padding and the tile bins.
  Expr padders = {};
  /// Unless it is final: whether it stores the keys beside the payloads.
  Expr storesKeys = {};
  /// `forBlock` sets the block's entry and tile, and narrows the arrays above
  /// to that entry.
  Expr entry = {}, tile = {};
};

/// Reads `count` samples, `step` apart, of which those from `end` on give no
/// key. If `areInside`, none does, and the addresses are a constant apart.
SmallVector<Expr> readSeveral(Emitter &e, Type type, Expr first, int64_t step,
                              int64_t count, Expr end, Expr areInside,
                              function_ref<Expr(Expr sample)> read);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_SORT_PASS_H
