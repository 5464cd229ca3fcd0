//===- Scan.h - Running sums across threads ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_DEVICE_SCAN_H
#define HISTO_LIB_CONVERSION_GPU_DEVICE_SCAN_H

#include "GPU/Device/ThreadBlock.h"

namespace mlir::histo {

/// The scalar that another lane has. Exactly the lanes of `mask` call this.
Expr shuffle(Emitter &e, Expr value, Expr lane, Expr mask);
/// The same for every lane of the warp.
Expr readLane(const ThreadBlock &block, Expr value, Expr lane);

/// The sum of a scalar over the lanes up to this one, all of which call this.
Expr scanWarp(const ThreadBlock &block, Expr value);

/// The least of an unsigned integer over a warp, all of which calls this.
Expr findLeastInWarp(const ThreadBlock &block, Expr value);
/// The same over a block, with barriers. `ofWarps` is shared memory for an i64
/// for each warp.
Expr findLeastInBlock(const ThreadBlock &block, Expr value, Array ofWarps);

/// Whether `condition` holds for any thread of the block. It has a barrier.
/// `ofWarps` is shared memory for an i32 for each warp.
Expr holdsForAnyInBlock(const ThreadBlock &block, Expr condition,
                        Array ofWarps);

/// The whole block calls `body` with the index of each of its threads for which
/// `isChosen` holds. It has a barrier, and `ofWarps` is shared memory for an
/// i32 for each warp.
void forEachChosenThread(const ThreadBlock &block, Expr isChosen, Array ofWarps,
                         function_ref<void(Expr thread)> body);

class BlockScan {
public:
  struct Sums {
    /// Over the threads before this one, and over all.
    Expr before, total;
  };

  /// `ofWarps` is shared memory for a sum for each warp.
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
