//===- RadixSelect.h - One rank, by counting digits -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_RADIXSELECT_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_RADIXSELECT_H

#include "GPU/Device/Scan.h"
#include "GPU/Tiers/Common/Kernel.h"

namespace mlir::histo {

/// A warp or a block finds the key of one rank. All the threads of a block make
/// each call, so its warps go in step even if each is a group.
class RadixSelect {
public:
  /// `mass` is the ranks that the key takes, as an i64. Null stands for one.
  using KeyUser = function_ref<void(Expr key, Expr mass)>;
  /// Hands each of the thread's keys to its argument.
  using Source = function_ref<void(KeyUser)>;
  struct Found {
    /// The keys of the rank and of the one after it.
    Expr key, next;
  };

  /// A group has `size` threads. Its keys have up to `bits` bits, an i32 that
  /// the block agrees on. Unless it `isWide`, they take under 2^32 ranks.
  RadixSelect(Kernel &kernel, int64_t size, Expr bits, bool isWide);

  /// The first pass, which needs no rank yet.
  void countTopDigit(Source source);
  /// The other passes. `next` is only found if it is needed.
  Found select(Source source, Expr rank, Expr needsNext);

  /// Over the group.
  Expr sum(Expr own) const;
  Expr findLeast(Expr own) const;

private:
  BlockScan::Sums scan(Expr own) const;
  void clearCounts() const;
  void add(Expr digit, Expr mass) const;
  SmallVector<Expr> takeOwnCounts() const;
  void pickDigit(Expr shift, Expr isOpen) const;

  Kernel &kernel;
  Emitter &e;
  const Keys &keys;
  int64_t size, digitBits;
  Type i32, rankType;
  /// In i32: the thread's group, its number there, and the bits below the top
  /// digit.
  Expr group, member, topShift;
  /// The low words of the counts, and any high words: as vectors and singly.
  SmallVector<Array, 2> vectors, words;
  Array findings;
  /// The digits that are picked so far, the rank among the keys that start with
  /// those, and the ranks that such keys take.
  Variable prefix, rank, count;
  /// The low bits that are not yet picked.
  Variable freeBits;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_RADIXSELECT_H
