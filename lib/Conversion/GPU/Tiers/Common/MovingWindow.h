//===- MovingWindow.h - Count ids that come in order ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_MOVINGWINDOW_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_MOVINGWINDOW_H

#include "GPU/Tiers/Common/Kernel.h"

namespace mlir::histo {

/// Counts the start of a stretch of the block's part, for as long as that fits
/// a window of bins, and returns where it stopped. The totals go to `spill`,
/// whose outputs must have been cleared. It borrows all the shared memory,
/// between block barriers of its own.
///
/// If the variant's scratch memory has "most left", which must start as zero,
/// all blocks stop soon after the first does. They have to wait for it anyway.
Expr countInOrder(Kernel &kernel, const Stretch &stretch, UpdateHandler spill);

/// For a grid that runs together: clears the outputs, counts in order,
/// and returns an array of where in its part each block stopped.
Array countInOrderTogether(Kernel &kernel, const Stretch &stretch);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_MOVINGWINDOW_H
