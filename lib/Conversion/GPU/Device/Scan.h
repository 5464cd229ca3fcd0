//===- Scan.h - Running sums across threads ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_DEVICE_SCAN_H
#define HISTO_LIB_CONVERSION_GPU_DEVICE_SCAN_H

#include "GPU/Device/ThreadBlock.h"

namespace mlir::histo {

/// The i32 that another lane has. Every lane of the warp calls this.
Expr readLane(const ThreadBlock &block, Expr value, Expr lane);

/// The sum of an i32 over the lanes up to this one, all of which call this.
Expr scanWarp(const ThreadBlock &block, Expr value);

class BlockScan {
public:
  struct Sums {
    /// Over the threads before this one, and over all.
    Expr before, total;
  };

  /// `ofWarps` is shared memory for an i32 for each warp.
  BlockScan(const ThreadBlock &block, Array ofWarps)
      : block(block), ofWarps(ofWarps) {}

  /// Every thread calls this. It has a block barrier, and another must come
  /// between two calls.
  Sums operator()(Expr value) const;

private:
  const ThreadBlock &block;
  Array ofWarps;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_DEVICE_SCAN_H
