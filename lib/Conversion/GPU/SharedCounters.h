//===- SharedCounters.h - A group's totals in shared memory -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_SHAREDCOUNTERS_H
#define HISTO_LIB_CONVERSION_GPU_SHAREDCOUNTERS_H

#include "GPU/Kernel.h"

namespace mlir::histo {

/// Counters that each hold a state, and are numbered in i32. Their replicas are
/// neighbours and a thread keeps to one of them, so to its own memory banks.
class SharedCounters {
public:
  /// Allocates and clears `count` counters. A block barrier must follow.
  SharedCounters(Kernel &kernel, const Totals &totals, Expr count,
                 int64_t replicas);

  void mergeInto(Expr counter, const State &state) const;

  State read(Expr counter, Expr replica) const;
  /// Merges all the replicas.
  State read(Expr counter) const;

private:
  /// One total. A 64-bit sum is two words, as adds of that width would retry.
  struct Words {
    Array low, high;
  };

  Emitter &e;
  Totals totals;
  int64_t replicas;
  Expr ownReplica;
  SmallVector<Words, 1> outputs;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_SHAREDCOUNTERS_H
