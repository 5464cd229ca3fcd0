//===- Histogram.h - What the host knows of an op ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_HISTOGRAM_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_HISTOGRAM_H

#include "Common/Binner.h"
#include "Common/IndexSpace.h"
#include "GPU/Combiner/Outputs.h"

namespace mlir::histo {

/// The values that the host computes once for all the kernels of an op. A
/// kernel uses them as they are; they become its arguments when it is outlined.
struct Histogram {
  /// `workload` has a flat mapping.
  Histogram(Emitter &e, GenericOp op, const Workload &workload);

  /// The bins that a variant has for an entry: of one group, and of all.
  static Expr getBins(const GroupOutputs &group, const Variant &variant) {
    return variant.isFlat() ? group.keys : group.bins;
  }
  Expr getBins(const Variant &variant) const {
    return variant.isFlat() ? keys : bins;
  }

  const bool overwrite;
  IndexSpace space;
  std::vector<GroupOutputs> groups;
  /// Of all groups together.
  Expr bins, keys;
  Binner binner;
  Array statusWord;
  /// What must hold before anything is launched.
  SmallVector<Requirement> requirements;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_HISTOGRAM_H
