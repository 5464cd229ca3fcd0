//===- TierEmitter.h - What the host needs to launch a tier -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_TIEREMITTER_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_TIEREMITTER_H

#include "GPU/Tiers/Common/Kernel.h"

namespace mlir::histo {

/// What a tier asks of the host, beside the memory that its model declares.
struct LaunchNeeds {
  /// What must hold of the call, beside the guards of the plan.
  SmallVector<Requirement> requirements = {};
  /// Whether the grid should be large enough to clear the outputs quickly, even
  /// if there are few samples.
  bool growsWithBins = false;
  /// The number of things that slices divide, if those are not the keys.
  Expr sliced = {};
  /// For a plain launch, a kernel that follows it and writes the outputs.
  void (*merge)(Kernel &) = nullptr;
  /// For a plain launch, a kernel that clears the tier's memory and the outputs
  /// before it. With neither of these, a kernel clears only the outputs.
  void (*clear)(Kernel &) = nullptr;
};

inline Requirement requireAtMost(Expr size, int64_t most, StringRef what) {
  return {size <= most,
          ("there are more than " + Twine(most) + " " + what).str()};
}

class Launcher;

struct TierEmitter {
  /// For a tier that reads the input in one kernel, on as large a grid as fits.
  void (*emitBody)(Kernel &);
  LaunchNeeds (*getNeeds)(const Call &) = nullptr;
  /// In place of `emitBody`, for a tier that is a series of launches.
  void (*emitLaunches)(Launcher &) = nullptr;
};

/// The file of each tier specializes this.
template <Tier>
TierEmitter getEmitter();

TierEmitter getEmitter(Tier tier);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_TIEREMITTER_H
