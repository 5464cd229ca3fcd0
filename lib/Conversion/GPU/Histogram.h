//===- Histogram.h - An op as the host hands it to kernels ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_HISTOGRAM_H
#define HISTO_LIB_CONVERSION_GPU_HISTOGRAM_H

#include "Common/Binner.h"
#include "Common/IndexSpace.h"
#include "GPU/Input.h"
#include "histo/Planning/Workload.h"

namespace mlir::histo {

/// The values that the host computes once for all the kernels of an op. A
/// kernel uses them as they are; they become its arguments when it is outlined.
struct Histogram {
  /// One output. Its bins are the keys from `firstKey` on.
  struct Output {
    Array counts;
    Expr bins;
    Expr firstKey;
  };

  Histogram(Emitter &e, GenericOp op, const Workload &workload);

  const Workload &workload;
  IndexSpace space;
  Input input;
  SmallVector<Output, 1> outputs;
  /// The bins of all outputs together, as an index.
  Expr keys;
  Binner binner;
  Array statusWord;
  /// What must hold before anything is launched.
  SmallVector<Requirement> requirements;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_HISTOGRAM_H
