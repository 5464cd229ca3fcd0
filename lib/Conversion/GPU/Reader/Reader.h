//===- Reader.h - Hand the samples to a kernel in tiles ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_READER_READER_H
#define HISTO_LIB_CONVERSION_GPU_READER_READER_H

#include "GPU/Reader/Loader.h"
#include "GPU/Reader/Team.h"

namespace mlir::histo {

/// Gives each team one part of its entry's chunks. A part is short enough for
/// 32-bit indices and, within one row, a thread's loads are a constant apart.
class Reader : public Loader {
public:
  /// A reader that runs ahead starts the first loads, so that they overlap the
  /// kernel's set-up.
  explicit Reader(const Team &team, bool runsAhead = true);

  /// Calls `consume` for each of the thread's tiles, with the loads of later
  /// tiles in flight. A warp that is in one team makes each call together.
  void forEachTile(function_ref<void(const Tile &)> consume);

  /// The same in two steps, for a reader that does not run ahead. Every thread
  /// of the grid makes each call of the first together, with `items` points.
  void forEachBatch(function_ref<void(ArrayRef<Tile>, Expr isLast)> consume);
  /// The first step for a reader that does. `consume` calls `loadNext` once it
  /// has done with the tiles, so that two batches never take registers at once.
  void forEachRound(
      function_ref<void(ArrayRef<Tile>, Emitter::Body loadNext)> consume);
  void forEachStraggler(function_ref<void(const Tile &)> consume);

private:
  Loads load(Expr chunk, int64_t ahead);
  void prefetch(Expr chunk);
  SmallVector<Expr> advanceCursor();
  Expr getRotation() const;

  const Division &division;
  const Team &team;
  /// The chunks that a thread loads together.
  int64_t depth;
  bool runsAhead;
  /// The team's first chunk, and its number of chunks as an i32.
  Expr first, length;
  /// With several rows: the place of the next chunk to load, and how far it is
  /// from one load to the next.
  SmallVector<Variable> cursor;
  SmallVector<Expr> step;
  /// For a thread that has one row to itself: the point that it starts at.
  Expr rotation;
  SmallVector<SmallVector<Variable>> inFlight;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_READER_READER_H
