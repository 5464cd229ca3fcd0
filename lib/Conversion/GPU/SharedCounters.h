//===- SharedCounters.h - Replicated counters in shared memory --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_SHAREDCOUNTERS_H
#define HISTO_LIB_CONVERSION_GPU_SHAREDCOUNTERS_H

#include "GPU/Kernel.h"

namespace mlir::histo {

/// 32-bit counters, each with the variant's replicas. The copies of a counter
/// are neighbours and a lane keeps to one of them, so to its own memory banks.
class SharedCounters {
public:
  /// Allocates and clears `count` counters. A block barrier must follow.
  SharedCounters(Kernel &kernel, Expr count);

  /// Counters are numbered in i32.
  void increment(Expr counter) const;
  Expr sum(Expr counter) const;

private:
  Kernel &kernel;
  int64_t replicas;
  Expr replica;
  Array words;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_SHAREDCOUNTERS_H
