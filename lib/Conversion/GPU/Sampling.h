//===- Sampling.h - Look at the data before counting it ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_SAMPLING_H
#define HISTO_LIB_CONVERSION_GPU_SAMPLING_H

#include "GPU/Kernel.h"

namespace mlir::histo {

/// The percentage of some pairs of nearby samples that share a bin, as an i32.
/// Every block of every kernel gets the same number. It borrows the first word
/// of shared memory, and ends with a block barrier.
Expr measureRepeats(Kernel kernel);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_SAMPLING_H
