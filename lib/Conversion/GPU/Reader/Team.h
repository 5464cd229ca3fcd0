//===- Team.h - The threads that count one batch entry ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_READER_TEAM_H
#define HISTO_LIB_CONVERSION_GPU_READER_TEAM_H

#include "Common/Input.h"
#include "GPU/Device/ThreadBlock.h"

namespace mlir::histo {

/// How a launch divides the input, in values of the host. A block counts one
/// part of the input, for one *window*: some neighbouring entries, or a slice
/// of the bins.
struct Division {
  /// `keys` is the number of things that slices divide.
  Division(Emitter &e, const Input &input, const Variant &variant, Expr keys);

  /// The parts that there is work for: a load for each thread.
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
  /// The chunks of a part: whole loads of a warp.
  Expr share;
  Expr blocks;
};

/// A thread's place among those of its block that count the same entry.
struct Team {
  /// `block` says which window and part the block has.
  Team(const ThreadBlock &kernel, const Division &division, Expr block);

  Emitter &e;
  const Division &division;
  /// The block's window, its first entry, and the block's part.
  Expr window, firstEntry, part;
  /// In i32: the entries of the window, and which of them is the team's.
  Expr entries, local;
  /// In i32.
  Expr rank, size;
  /// If not, the thread has nothing to count, and `getEntry` is another's.
  Expr isActive;
  /// Whether the lanes of a warp are in one team.
  bool hasWholeWarps;

  Expr getEntry() const {
    return firstEntry + local.min(entries - 1).to(firstEntry.getType());
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_READER_TEAM_H
