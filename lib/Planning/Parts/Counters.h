//===- Counters.h - The buffers that hold totals ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_PARTS_COUNTERS_H
#define HISTO_LIB_PLANNING_PARTS_COUNTERS_H

#include "Planning/Buffer.h"

namespace mlir::histo {

enum class Spread : uint8_t { None, Hashed };
enum class Hold : uint8_t { None, Hot, Thread };
enum class Spill : uint8_t { Output, Private, Wide };
constexpr int64_t kMinSlots = 32;

namespace field {
/// The copies of each counter in shared memory.
inline constexpr Field<> kReplicas{
    {"replicas", "",
     [](int64_t n) { return llvm::isPowerOf2_64(n) && n <= kWarpSize; },
     "a power of two, up to 32"}};
/// Whether those counters are shuffled, so that no stride keeps to one bank.
inline constexpr Field<Spread> kSpread{{"spread", "none hashed"}};
/// Whether a thread keeps the totals of a bin that repeats in registers. With
/// `hot`, a warp also merges the lanes that share a bin.
inline constexpr Field<Hold> kHold{{"hold", "none hot thread"}};
/// The bins of each group that a cache in shared memory holds.
inline constexpr Field<> kSlots{{"slots", "",
                                 [](int64_t n) {
                                   return llvm::isPowerOf2_64(n) &&
                                          n >= kMinSlots && fitsSomeChip(n);
                                 },
                                 "a power of two, from 32 to 1048576"}};
/// Where the updates that miss such a cache go: to the output, to a copy of it
/// for each block, or to one copy of its f32 sums in f64.
inline constexpr Field<Spill> kSpill{{"spill", "output private wide"}};
} // namespace field

/// Declares shared memory for `count` states of a group: "counters" for each
/// total, and "high words" for each 64-bit sum. Such a sum is kept in two
/// words, because a shared add of its width would retry.
void declareCounters(BufferList &buffers, size_t group, ArrayRef<Total> totals,
                     const Size &count);

/// A count of samples, such as that of one digit.
inline Total getCountTotal(MLIRContext *context) {
  return {Combiner::Add, IntegerType::get(context, 32), /*isCount=*/true};
}

/// Shared memory in which a block counts so many digits.
inline BufferList getDigitCounters(MLIRContext *context, int64_t digits) {
  BufferList buffers;
  declareCounters(buffers, /*group=*/0, getCountTotal(context), digits);
  return buffers;
}

/// `spread = hashed` shuffles each run of 32 counters, so the last run needs up
/// to this many more.
inline int64_t getSpreadPadding(const Variant &variant) {
  return variant.get(field::kSpread) == Spread::Hashed ? kWarpSize - 1 : 0;
}

/// Whether more than a few of a warp's lanes may update one bin at a time.
inline bool mayShareBins(const Variant &variant) {
  return !variant.window || getEntriesPerBlock(variant) < kWarpSize / 4;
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
