//===- Reader.cpp - Hand the samples to a kernel in tiles -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each row is a few head elements, then aligned vectors, then a few tail
// elements. The vectors of all rows are divided into parts, and a thread group
// reads one part:
//
//   load the first `depth` vectors of each thread   (before the tier's set-up)
//   while the part has vectors:
//     wait for the loads in flight
//     load the next `depth` vectors                 (masked past the end)
//     unpack each vector that arrived into a tile, and hand it to the tier
//   share the heads and tails among all parts, and hand them on one at a time
//
// A reader that does not run ahead loads a batch only when the tier has done
// with the one before, and has L2 fetch the next meanwhile.
//
//===----------------------------------------------------------------------===//

#include "GPU/Reader/Reader.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::histo;

Reader::Reader(const ThreadGroup &threadGroup, int64_t items, bool runsAhead)
    : Loader(threadGroup.e, threadGroup.division.input, threadGroup.getEntry(),
             threadGroup.firstPoint),
      division(threadGroup.division), threadGroup(threadGroup),
      depth(items / layout.pointsPerVector), runsAhead(runsAhead) {
  assert(depth * layout.pointsPerVector == items &&
         "a thread loads whole vectors");
  Expr vectors =
      input.isOneRow() ? input.countVectors(firstRow) : input.vectors;
  first = (threadGroup.part * division.share).min(vectors);
  partLength = (vectors - first).min(division.share).to(e.getI32Type());
}

Reader::Reader(const ThreadGroup &threadGroup, bool runsAhead)
    : Reader(threadGroup, *threadGroup.division.variant.items, runsAhead) {
  moveTo({e.i32(0), division.share.to(e.getI32Type())});
}

Reader::Reader(const ThreadGroup &threadGroup, const Stretch &stretch,
               int64_t items)
    : Reader(threadGroup, items, /*runsAhead=*/true) {
  moveTo(stretch);
}

void Reader::moveTo(const Stretch &next) {
  Type index = e.getIndexType();
  stretch = next;
  length = threadGroup.isActive.select(partLength, 0).min(stretch.end);
  Expr own = stretch.begin + threadGroup.rank;
  inFlight.clear();
  if (!input.isOneRow()) {
    cursor = e.variables(
        input.locateRow(first + own.to(index), input.vectorsPerRow));
    step = input.locateRow(threadGroup.size.to(index), input.vectorsPerRow);
  } else if (division.variant.mapping == Mapping::Thread) {
    rotation = getRotation();
  }
  for (int64_t ahead : llvm::seq(runsAhead ? depth : 0))
    inFlight.push_back(e.variables(load(own, ahead)));
}

/// Threads that each have a row would meet in a bank of L1 if the rows were an
/// even number of words apart. So each starts at another place in its row.
Expr Reader::getRotation() const {
  constexpr int64_t bankBytes = 4;
  int64_t bytes = layout.sources.front().elementBytes;
  Expr apart = input.streams.front().strides[layout.numWalked] * bytes;
  Expr lane = threadGroup.local % kWarpSize;
  return (apart % (2 * std::max(bytes, bankBytes)) == 0)
      .select(lane * length.min(kWarpSize * bankBytes / bytes) / kWarpSize, 0);
}

/// Moves the cursor one step on, and returns where it was. Its coordinates are
/// added like the digits of a number, which costs less than dividing.
SmallVector<Expr> Reader::advanceCursor() {
  SmallVector<Expr> place;
  Expr carry = e.boolean(false);
  for (auto [dim, digit] : llvm::enumerate(cursor)) {
    Expr sum = place.emplace_back(digit.get()) + step[dim] +
               carry.to(e.getIndexType());
    if (dim + 1 < cursor.size()) {
      Expr radix = dim == 0 ? input.vectorsPerRow : input.sizes[dim];
      carry = sum >= radix;
      sum = carry.select(sum - radix, sum);
    }
    digit.set(sum);
  }
  return place;
}

/// Loads the thread's vector that comes `ahead` turns after `vector`.
Reader::Loads Reader::load(Expr vector, int64_t ahead, ArrayRef<Expr> earlier) {
  Type index = e.getIndexType();
  int64_t points = layout.getColumnsPerVector();
  Expr skipped = threadGroup.size * ahead, mask = vector + skipped < length;
  Input::Row row = firstRow;
  Expr column;
  if (Value(rotation)) {
    column = vector + skipped + rotation;
    column = first + column.min(column - length).to(index);
    skipped = e.index(0);
  } else if (input.isOneRow()) {
    column = row.head + first * points;
    column = column + vector.to(index) * points;
    skipped = skipped.to(index) * points;
  } else {
    SmallVector<Expr> place = advanceCursor();
    row = input.getRow(ArrayRef(place).drop_front(), entry);
    column = row.head + place.front() * points;
    mask = mask & (column + points <= input.getColumns());
    skipped = e.index(0);
  }

  return loadTile(row, column, skipped, mask, earlier);
}

void Reader::forEachTile(function_ref<void(const Tile &)> consume,
                         Expr hasEnds) {
  forEachLoaded([&](ArrayRef<Loads> arrived) {
    for (const Loads &loads : arrived)
      consume(unpack(loads));
  });
  e.when(Value(hasEnds) ? hasEnds : e.boolean(true),
         [&] { forEachHeadOrTail(consume); });
}

void Reader::forEachArrival(function_ref<void(ArrayRef<Tile>)> consume) {
  forEachLoaded([&](ArrayRef<Loads> arrived) {
    consume(llvm::map_to_vector<4>(
        arrived, [&](const Loads &loads) { return unpack(loads); }));
  });
  forEachHeadOrTail([&](const Tile &tile) { consume(tile); });
}

void Reader::forEachLoaded(function_ref<void(ArrayRef<Loads>)> consume) {
  assert(runsAhead && "the first loads must be in flight");
  Expr lane = threadGroup.rank % (threadGroup.hasWholeWarps ? kWarpSize : 1),
       end = length;
  if (division.variant.window) {
    // Idle lanes take as many turns as the others.
    lane = threadGroup.rank;
    end = partLength.min(stretch.end);
  }
  e.loop(stretch.begin + threadGroup.rank - lane, end, threadGroup.size * depth,
         [&](Expr ofWarp) {
           // ptxas has a thread wait for all of its loads at once, so the next
           // batch is issued whole, between the wait for this one and the work
           // on it.
           SmallVector<Loads> arrived;
           for (ArrayRef<Variable> loads : inFlight)
             arrived.push_back(getValues(loads));
           for (auto [ahead, loads] : llvm::enumerate(inFlight))
             setValues(loads,
                       load(ofWarp + lane, ahead + depth, getValues(loads)));
           consume(arrived);
         });
}

/// Has the batch that starts at `vector` brought to L2, a line for each thread.
void Reader::prefetch(Expr vector) {
  constexpr int64_t lineBytes = 128;
  for (size_t number : llvm::seq(layout.sources.size())) {
    const Source &source = layout.sources[number];
    if (!input.isOneRow() || source.access != Source::Contiguous)
      continue;
    int64_t perVector = layout.pointsPerVector * source.lanes;
    int64_t vectorsPerLine =
        std::max<int64_t>(lineBytes / (perVector * source.elementBytes), 1);
    Expr end = (vector + threadGroup.size * depth).min(length);
    e.loop(vector + threadGroup.rank * vectorsPerLine, end,
           threadGroup.size * vectorsPerLine, [&](Expr next) {
             Expr element =
                 firstRow.starts[number] + firstRow.head * source.lanes;
             element =
                 element + (first + next.to(e.getIndexType())) * perVector;
             memref::PrefetchOp::create(
                 e, input.streams[number].view.elements, Value(element),
                 /*isWrite=*/false, /*localityHint=*/2, /*isDataCache=*/true);
           });
  }
}

void Reader::forEachBatch(function_ref<void(ArrayRef<Tile>, Expr)> consume) {
  assert(!runsAhead && "the first loads would be lost");
  Expr end = stretch.end, perBatch = threadGroup.size * depth;
  e.loop(stretch.begin, end, perBatch, [&](Expr ofBlock) {
    SmallVector<Loads> batch;
    for (int64_t ahead : llvm::seq(depth))
      batch.push_back(load(ofBlock + threadGroup.rank, ahead));
    prefetch(ofBlock + perBatch);
    SmallVector<Tile, 4> tiles;
    for (const Loads &loads : batch)
      tiles.push_back(unpack(loads));
    consume(tiles, ofBlock + perBatch >= end);
  });
}

Expr Reader::forEachRound(
    function_ref<Expr(ArrayRef<Tile>, Emitter::Body)> consume,
    bool prefetches) {
  assert(runsAhead && "the first loads must be in flight");
  Expr perBatch = threadGroup.size * depth;
  Variable done = e.variable(stretch.begin),
           goesOn = e.variable(e.boolean(true));
  auto takeRound = [&] {
    Expr ofBlock = done.get();
    if (prefetches)
      prefetch(ofBlock + perBatch);
    SmallVector<Tile, 4> tiles;
    for (ArrayRef<Variable> loads : inFlight)
      tiles.push_back(unpack(getValues(loads)));
    auto loadNext = [&] {
      for (auto [ahead, loads] : llvm::enumerate(inFlight))
        setValues(loads, load(ofBlock + threadGroup.rank, ahead + depth,
                              getValues(loads)));
    };
    goesOn.set(consume(tiles, loadNext));
    done.set(ofBlock + perBatch);
  };
  e.loopWhile([&] { return goesOn.get() & (done.get() < stretch.end); },
              takeRound);
  return done.get();
}

/// The last warps take the heads and tails, as they have the least else to do.
void Reader::forEachHeadOrTail(function_ref<void(const Tile &)> consume) {
  if (!layout.getLeadingSource())
    return;
  Expr size = threadGroup.size.to(e.getIndexType()),
       threads = division.parts * size;
  Expr fromEnd =
      threads - 1 -
      (threadGroup.part * size + threadGroup.rank.to(e.getIndexType()));
  Expr lane = fromEnd % kWarpSize;
  Expr scalars = threadGroup.isActive.select(input.scalars, 0);
  e.loop(fromEnd - lane, scalars, threads, [&](Expr ofWarp) {
    Expr scalar = ofWarp + lane;
    SmallVector<Expr> place =
        input.locateRow(scalar.min(scalars - 1), input.scalarsPerRow);
    Input::Row row = input.getRow(ArrayRef(place).drop_front(), entry);
    Expr inTail =
        place.front() + input.countVectors(row) * layout.pointsPerVector;
    Expr column = (place.front() < row.head).select(place.front(), inTail);
    Expr mask = scalar < scalars;
    mask = mask & (column < input.getColumns());
    consume({{input.load(row, column.min(input.getColumns() - 1))}, mask});
  });
}
