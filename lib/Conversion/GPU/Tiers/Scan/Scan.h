//===- Scan.h - Scans by whole blocks ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_SCAN_SCAN_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_SCAN_SCAN_H

#include "GPU/Tiers/Common/Launcher.h"

namespace mlir::histo {

/// Rows of addends, wherever they come from.
struct RowsToScan {
  /// Of the sums.
  Type type;
  Expr rows, columns;
  /// `read` gives zero past the end of a row. `write` gets the sum of the
  /// addends before one, and that addend.
  function_ref<Expr(Kernel &, Expr row, Expr column)> read;
  function_ref<void(Expr row, Expr column, Expr before, Expr addend)> write;
  /// Whether `read` runs the op's region.
  bool readsInput = false;
};

/// Launches a block for each row. With `partSums`, which has an element for
/// each of them, it launches `parts` blocks for each.
void scanInBlocks(Launcher &launcher, StringRef role, int64_t threads,
                  const RowsToScan &scan, Expr parts, Array partSums = {});

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_SCAN_SCAN_H
