//===- Counters.h - The buffers that hold totals ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_PARTS_COUNTERS_H
#define HISTO_LIB_PLANNING_PARTS_COUNTERS_H

#include "Planning/Buffer.h"

namespace mlir::histo {

/// Declares shared memory for `count` states of a group: "counters" for each
/// total, and "high words" for each 64-bit sum. Such a sum is kept in two
/// words, because a shared add of its width would retry.
void declareCounters(BufferList &buffers, size_t group, ArrayRef<Total> totals,
                     const Size &count);

/// `spread = hashed` shuffles each run of 32 counters, so the last run needs up
/// to this many more.
inline int64_t getSpreadPadding(const Variant &variant) {
  return variant.spread == Spread::Hashed ? kWarpSize - 1 : 0;
}

/// Declares a cache of `slots` bins: their "owners", and counters.
void declareCache(BufferList &buffers, size_t number, ArrayRef<Total> totals,
                  int64_t slots, int64_t replicas);

/// Scratch memory for each block's own copy of each output: "copies".
BufferList getPrivateCopies(const Workload &workload);

/// Scratch memory for one copy in f64 of each sum of f32: "wide sums".
BufferList getWideSums(const Workload &workload);

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_PARTS_COUNTERS_H
