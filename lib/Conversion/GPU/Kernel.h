//===- Kernel.h - What a tier builds a kernel from ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_KERNEL_H
#define HISTO_LIB_CONVERSION_GPU_KERNEL_H

#include "GPU/Histogram.h"
#include "GPU/Reader.h"

namespace mlir::histo {

/// Where a sample goes.
struct Key {
  /// The output, and the bin in it as an i32.
  unsigned output;
  Expr bin;
  Expr keep;
};

/// The shape of a launch, in values of the host.
struct Grid {
  int64_t threads;
  Expr blocks;
  /// The chunks of the input that each block reads.
  Expr share = {};
  /// The private copies of all keys, one after another, if there are any.
  Array copies = {};
  Expr numCopies = {};
};

/// The view from inside a kernel that is being emitted.
class Kernel {
public:
  using IndexBody = function_ref<void(Expr)>;

  Kernel(Emitter &e, const Histogram &histogram, const Variant &variant,
         const Grid &grid);

  /// Loops that share `count` iterations among a block's or the grid's threads.
  void forEachInBlock(Expr count, IndexBody body);
  void forEachInGrid(Expr count, IndexBody body);

  /// The next `count` elements of the block's shared memory.
  Array allocateShared(Type element, Expr count);
  void syncBlock();

  /// Finishes the set-up of the binner. A block barrier must follow.
  void setUpBinner();
  /// Unless the tile is masked, calls `body` with the key of each of its
  /// samples, for each output.
  void forEachKey(const Tile &tile, function_ref<void(const Key &)> body);

  /// Zeroes the outputs, sharing the work among the grid.
  void clearOutputs();
  /// A block barrier, before which the outputs are cleared if this launch has
  /// to do that. Other blocks may not have done their part yet.
  void beginClearing();
  /// A block barrier, after which the outputs can be added to.
  void awaitClearing();

  /// Adds `count` to a bin that other threads may be adding to.
  void addToOutput(const Histogram::Output &output, Expr bin, Expr count);
  void atomicAdd(Scope scope, Array counters, Expr index, Expr count);

  Emitter &e;
  const Histogram &histogram;
  const Variant &variant;
  const Grid grid;
  const Expr thread, block, gridThread, gridThreads;

private:
  void check(const Requirement &requirement);
  bool clearsOutputs() const;

  Binner binner;
  Expr sharedBytesUsed;
  Value ticket;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_KERNEL_H
