//===- SharedCounters.h - A group's totals in shared memory -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_COMBINER_SHAREDCOUNTERS_H
#define HISTO_LIB_CONVERSION_GPU_COMBINER_SHAREDCOUNTERS_H

#include "GPU/Combiner/Totals.h"
#include "GPU/Device/ThreadBlock.h"
#include "Planning/Parts/Counters.h"

namespace mlir::histo {

/// Shuffles each aligned run of 2^bits numbers, by a hash of which run it is.
/// Doing it twice changes nothing. By default a run has a number for each bank
/// of shared memory.
Expr shuffleRuns(Expr number, int64_t bits = llvm::ConstantLog2<kWarpSize>());

/// Counters that each hold a state, and are numbered in i32. The replicas of a
/// counter lie side by side and a thread uses only one, so lanes that use
/// different replicas never meet in a memory bank.
class SharedCounters {
public:
  /// Clears what `declareCounters` gave `group`. A block barrier must follow.
  SharedCounters(ThreadBlock &block, const Totals &totals, size_t group,
                 int64_t replicas, bool isSpread = false);

  void mergeInto(Expr counter, const State &state, bool mayBeHot = true) const;
  /// For counters that have one replica.
  void clear(Expr counter) const { clearElement(locate(counter, e.i32(0))); }

  State read(Expr counter, Expr replica) const;
  /// Merges all the replicas.
  State read(Expr counter) const;

private:
  /// The arrays of one total. Only a 64-bit sum has high words. Its low word is
  /// signed, so that a sum that stays near zero seldom carries.
  struct Arrays {
    Array low, high;
  };

  Expr locate(Expr counter, Expr replica) const;
  void clearElement(Expr index) const;

  Emitter &e;
  Totals totals;
  int64_t replicas;
  bool isSpread;
  Expr ownReplica;
  SmallVector<Arrays, 1> outputs;
};

/// A block's histogram of one digit, in the buffers of `getDigitCounters`.
class DigitCounters {
public:
  /// Clears them. A block barrier must follow.
  explicit DigitCounters(ThreadBlock &block)
      : e(block.e), count(getCountTotal(e.getContext())),
        counters(block, Totals(e, count), /*group=*/0, /*replicas=*/1) {}
  DigitCounters(const DigitCounters &) = delete;

  void add(Expr digit) const {
    counters.mergeInto(digit.to(e.getI32Type()), {e.i32(1)});
  }
  Expr read(Expr digit) const {
    return counters.read(digit.to(e.getI32Type())).front();
  }

private:
  Emitter &e;
  Total count;
  SharedCounters counters;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_COMBINER_SHAREDCOUNTERS_H
