//===- Scan.h - Running sums across threads ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_SCAN_H
#define HISTO_LIB_CONVERSION_GPU_SCAN_H

#include "GPU/Kernel.h"

namespace mlir::histo {

/// The i32 that another lane has. Every lane of the warp calls this.
Expr readLane(const Kernel &kernel, Expr value, Expr lane);

/// The sum of an i32 over the lanes up to this one, all of which call this.
Expr scanWarp(const Kernel &kernel, Expr value);

class BlockScan {
public:
  struct Sums {
    /// Over the threads before this one, and over all.
    Expr before, total;
  };

  explicit BlockScan(Kernel &kernel)
      : kernel(kernel),
        ofWarps(kernel.allocateShared(kernel.e.getI32Type(),
                                      kernel.e.index(kWarpSize))) {}

  /// Every thread calls this. It has a block barrier, and another must come
  /// between two calls.
  Sums operator()(Expr value) const;

private:
  Kernel &kernel;
  Array ofWarps;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_SCAN_H
