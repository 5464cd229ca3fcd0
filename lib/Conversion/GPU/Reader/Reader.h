//===- Reader.h - Hand the samples to a kernel in tiles ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_READER_READER_H
#define HISTO_LIB_CONVERSION_GPU_READER_READER_H

#include "GPU/Reader/Loader.h"
#include "GPU/Reader/ThreadGroup.h"

namespace mlir::histo {

/// Some of the vectors of a part, numbered from its first in i32. They may pass
/// its end.
struct Stretch {
  Expr begin, end;
};

/// Gives each thread group one part of its entry's vectors. A part is short
/// enough for 32-bit indices, and a thread's loads in a row are evenly spaced.
class Reader : public Loader {
public:
  /// A reader that runs ahead starts the first loads, so that they overlap the
  /// kernel's set-up.
  explicit Reader(const ThreadGroup &threadGroup, bool runsAhead = true);
  /// Runs ahead on a stretch, with so many samples of each input in flight.
  Reader(const ThreadGroup &threadGroup, const Stretch &stretch, int64_t items);

  /// From now on, reads only that stretch of the part.
  void moveTo(const Stretch &next);

  /// Calls `consume` for each of the thread's tiles, with the loads of later
  /// tiles in flight. Unless each thread is a group, a warp makes each call
  /// together. The heads and tails come last, unless `hasEnds` is given and
  /// false.
  void forEachTile(function_ref<void(const Tile &)> consume, Expr hasEnds = {});
  /// The same for all the tiles whose loads were in flight together.
  void forEachArrival(function_ref<void(ArrayRef<Tile>)> consume);

  /// For a reader that does not run ahead: hands on `items` points at a time,
  /// with every thread of the grid in step. It leaves out heads and tails.
  void forEachBatch(function_ref<void(ArrayRef<Tile>, Expr isLast)> consume);
  /// The same for a reader that does. `consume` calls `loadNext` once it has
  /// done with the tiles, so that two batches never take registers at once.
  /// It returns whether to go on.
  /// This gives where the last round ended.
  Expr forEachRound(
      function_ref<Expr(ArrayRef<Tile>, Emitter::Body loadNext)> consume,
      bool prefetches);
  const Stretch &getStretch() const { return stretch; }
  void forEachHeadOrTail(function_ref<void(const Tile &)> consume);

private:
  Reader(const ThreadGroup &threadGroup, int64_t items, bool runsAhead);
  Loads load(Expr vector, int64_t ahead, ArrayRef<Expr> earlier = {});
  void forEachLoaded(function_ref<void(ArrayRef<Loads>)> consume);
  void prefetch(Expr vector);
  SmallVector<Expr> advanceCursor();
  Expr getRotation() const;

  const Division &division;
  const ThreadGroup &threadGroup;
  /// The vectors that a thread loads together.
  int64_t depth;
  bool runsAhead;
  /// The part's first vector, and its number of vectors as an i32.
  Expr first, partLength;
  /// What is to be read, and where that really ends.
  Stretch stretch;
  Expr length;
  /// With several rows: the place of the next vector to load, and how far it is
  /// from one load to the next.
  SmallVector<Variable> cursor;
  SmallVector<Expr> step;
  /// For a thread that has one row to itself: the point that it starts at.
  Expr rotation;
  SmallVector<SmallVector<Variable>> inFlight;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_READER_READER_H
