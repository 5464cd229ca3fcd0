//===- GlobalCounters.h - Count in global memory ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_GLOBALCOUNTERS_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_GLOBALCOUNTERS_H

#include "GPU/Tiers/Common/TierEmitter.h"

namespace mlir::histo {

/// The counters in global memory that a block adds to: the outputs, a copy of
/// their sums in f64 or, if the variant has private copies, its own.
class GlobalCounters {
public:
  static LaunchNeeds getNeeds(const Call &call);

  /// Clears what has to be, and ends with a block barrier.
  explicit GlobalCounters(Kernel &kernel);

  void add(const Update &update) const;

  /// Follows the block's last add.
  void finish() const;

private:
  Kernel &kernel;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_GLOBALCOUNTERS_H
