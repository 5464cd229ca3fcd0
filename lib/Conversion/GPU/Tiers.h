//===- Tiers.h - The ways to count on a GPU -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_H

#include "GPU/Kernel.h"

namespace mlir::histo {

/// Each emits the body of the kernel that reads the input.
void emitRegisterTier(Kernel &kernel);
void emitSharedTier(Kernel &kernel);
void emitValuesTier(Kernel &kernel);
void emitSlicedTier(Kernel &kernel);
void emitPackedTier(Kernel &kernel);
void emitPartitionedTier(Kernel &kernel);
void emitCachedTier(Kernel &kernel);
void emitGlobalTier(Kernel &kernel);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_H
