//===- Bars.h - Draw a histogram in the terminal --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_TOOLS_BARS_H
#define HISTO_LIB_TOOLS_BARS_H

#include "HostArray.h"

namespace mlir::histo {

/// Draws a bar for each bin of the last dimension, `columns` wide. It leaves
/// out empty bins at the ends, and sums neighbours if there are still many. A
/// long run of empty bins takes one line.
void drawBars(llvm::raw_ostream &os, const HostArray &array, unsigned columns);

} // namespace mlir::histo

#endif // HISTO_LIB_TOOLS_BARS_H
