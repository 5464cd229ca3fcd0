//===- Sampling.h - Look at the data before counting it ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_BINNER_SAMPLING_H
#define HISTO_LIB_CONVERSION_GPU_BINNER_SAMPLING_H

#include "GPU/Binner/KernelBinner.h"

namespace mlir::histo {

/// The percentage of some pairs of nearby samples that share a bin, as an i32.
/// Every block of every kernel gets the same number. It ends with a block
/// barrier, after which the kernel's own buffers can take its shared memory.
Expr measureRepeats(ThreadBlock &block, KernelBinner binner,
                    const Input &input);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_BINNER_SAMPLING_H
