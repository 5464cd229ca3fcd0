//===- Outputs.h - The arrays that a group's totals end in ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_COMBINER_OUTPUTS_H
#define HISTO_LIB_CONVERSION_GPU_COMBINER_OUTPUTS_H

#include "Common/FlatView.h"
#include "Common/IndexSpace.h"
#include "GPU/Combiner/Totals.h"

namespace mlir::histo {

/// Those of one group of a histogram. Other ops have only the shape.
struct GroupOutputs : OutputShape {
  /// For a key that no other thread touches.
  void store(Expr key, const State &state) const;
  /// Merges `state` into a key that other threads may be merging into.
  void mergeInto(Expr key, const State &state) const;
  /// The same, for one output.
  void mergeInto(size_t output, Expr key, Expr value) const;
  /// The same, but it leaves out each total that is the identity.
  void mergeUnlessEmpty(Expr key, const State &state) const;

  Emitter &e;
  Totals totals;
  std::vector<RowMajor> outputs;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_COMBINER_OUTPUTS_H
