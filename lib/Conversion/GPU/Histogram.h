//===- Histogram.h - What the host knows of an op ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_HISTOGRAM_H
#define HISTO_LIB_CONVERSION_GPU_HISTOGRAM_H

#include "Common/Binner.h"
#include "Common/FlatView.h"
#include "Common/IndexSpace.h"
#include "GPU/Totals.h"

namespace mlir::histo {

/// The values that the host computes once for all the kernels of an op. A
/// kernel uses them as they are; they become its arguments when it is outlined.
/// A *key* numbers the bins of all of a group's entries, in row-major order.
struct Histogram {
  struct Output {
    Output(Emitter &e, Value memref);

    /// The place of a key in `view`.
    Expr locate(Expr key) const;

    FlatView view;
    /// Innermost first, with those of a dense array as one.
    SmallVector<Expr> sizes, strides;
  };

  struct Group {
    /// Merges `state` into a key that other threads may be merging into.
    void mergeInto(Expr key, const State &state) const;
    /// The same, but it leaves out each total that is the identity.
    void mergeUnlessEmpty(Expr key, const State &state) const;

    Emitter &e;
    Totals totals;
    std::vector<Output> outputs;
    SmallVector<Expr> binShape;
    /// The bins of one entry, and of all.
    Expr bins, keys;
  };

  /// `workload` has a flat mapping.
  Histogram(Emitter &e, GenericOp op, const Workload &workload);

  /// The bins that a variant has for an entry: of one group, and of all.
  static Expr getBins(const Group &group, const Variant &variant) {
    return variant.isFlat() ? group.keys : group.bins;
  }
  Expr getBins(const Variant &variant) const {
    return variant.isFlat() ? keys : bins;
  }

  const bool overwrite;
  IndexSpace space;
  std::vector<Group> groups;
  /// Of all groups together.
  Expr bins, keys;
  Binner binner;
  Array statusWord;
  /// What must hold before anything is launched.
  SmallVector<Requirement> requirements;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_HISTOGRAM_H
