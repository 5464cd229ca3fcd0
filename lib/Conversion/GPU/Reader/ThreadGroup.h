//===- ThreadGroup.h - Divide the input among threads -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_READER_THREADGROUP_H
#define HISTO_LIB_CONVERSION_GPU_READER_THREADGROUP_H

#include "Common/Input.h"
#include "GPU/Device/ThreadBlock.h"

namespace mlir::histo {

/// How a launch divides the input, in values of the host. A block counts one
/// part of the input, for one *window*: some neighbouring entries, or a slice
/// of the bins of one.
struct Division {
  /// `keys` is the number of things that slices divide.
  Division(Emitter &e, const Input &input, const Variant &variant, Expr keys);

  /// Has each window take fewer entries than the variant allows.
  void narrowWindows(Expr most);
  /// The most parts that still give each thread a load.
  Expr getWantedParts() const;
  void setParts(Expr count);

  const Input &input;
  const Variant &variant;
  /// The threads of a block that read.
  int64_t readers;
  /// Null unless the tier has slices.
  Expr slices;
  Expr entriesPerWindow, windows;
  Expr parts;
  /// The vectors of a part. It is a multiple of a warp.
  Expr share;
  Expr blocks;
};

/// A thread's place among the threads of its block that read the same entry.
struct ThreadGroup {
  /// `block` says which window and part the block has.
  ThreadGroup(const ThreadBlock &kernel, const Division &division, Expr block);

  Emitter &e;
  const Division &division;
  /// The block's window, that window's slice and first entry, and the block's
  /// part.
  Expr window, slice, firstEntry, part;
  /// In i32: the entries of the window, and which of them the group reads.
  Expr entries, local;
  /// In i32: the thread's number in the group, and the group's threads.
  Expr rank, size;
  /// In i32. If a vector lies across the entries, the thread starts with this
  /// one of them, so that a warp's lanes have different entries at each step.
  Expr firstPoint;
  /// If not, the thread has nothing to count, and `getEntry` is another's.
  Expr isActive;
  /// Whether the lanes of a warp are in one group.
  bool hasWholeWarps;

  Expr getEntry() const {
    return firstEntry + local.min(entries - 1).to(firstEntry.getType());
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_READER_THREADGROUP_H
