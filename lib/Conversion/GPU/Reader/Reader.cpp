//===- Reader.cpp - Hand the samples to a kernel in tiles -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each row is some stragglers, then aligned chunks, then more stragglers. The
// chunks of all rows are divided into parts, and a team reads one part:
//
//   load the first `depth` chunks of each thread    (before the tier's set-up)
//   while the part has chunks:
//     wait for the loads in flight
//     load the next `depth` chunks                  (masked past the end)
//     unpack each chunk that arrived into a tile, and hand it to the tier
//   share the stragglers among all parts, and hand them on one at a time
//
// A reader that does not run ahead loads a batch only when the tier has done
// with the one before, and has L2 fetch the next meanwhile.
//
//===----------------------------------------------------------------------===//

#include "GPU/Reader/Reader.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::histo;

Reader::Reader(const Team &team, bool runsAhead)
    : Loader(team.e, team.division.input, team.getEntry()),
      division(team.division), team(team),
      depth(*division.variant.items / layout.pointsPerChunk),
      runsAhead(runsAhead) {
  assert(depth * layout.pointsPerChunk == *division.variant.items &&
         "a thread loads whole chunks");
  Type index = e.getIndexType();
  Expr chunks = input.isOneRow() ? input.countChunks(firstRow) : input.chunks;
  first = (team.part * division.share).min(chunks);
  length = (chunks - first).min(division.share).to(e.getI32Type());
  length = team.isActive.select(length, 0);
  if (!input.isOneRow()) {
    cursor = e.variables(
        input.locateRow(first + team.rank.to(index), input.chunksPerRow));
    step = input.locateRow(team.size.to(index), input.chunksPerRow);
  } else if (division.variant.mapping == Mapping::Thread) {
    rotation = getRotation();
  }
  for (int64_t ahead : llvm::seq(runsAhead ? depth : 0))
    inFlight.push_back(e.variables(load(team.rank, ahead)));
}

/// Threads that each have a row would meet in a bank of L1 if the rows were an
/// even number of words apart. So each starts at another place in its row.
Expr Reader::getRotation() const {
  constexpr int64_t bankBytes = 4;
  int64_t bytes = layout.sources.front().elementBytes;
  Expr apart = input.streams.front().strides[layout.numWalked] * bytes;
  Expr lane = team.local % kWarpSize;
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
      Expr radix = dim == 0 ? input.chunksPerRow : input.sizes[dim];
      carry = sum >= radix;
      sum = carry.select(sum - radix, sum);
    }
    digit.set(sum);
  }
  return place;
}

/// Loads the chunk that is `ahead` turns of the team after `chunk`.
Reader::Loads Reader::load(Expr chunk, int64_t ahead) {
  Type index = e.getIndexType();
  int64_t points = layout.getColumnsPerChunk();
  Expr skipped = team.size * ahead, mask = chunk + skipped < length;
  Input::Row row = firstRow;
  Expr column;
  if (Value(rotation)) {
    column = chunk + skipped + rotation;
    column = first + column.min(column - length).to(index);
    skipped = e.index(0);
  } else if (input.isOneRow()) {
    column = row.head + first * points;
    column = column + chunk.to(index) * points;
    skipped = skipped.to(index) * points;
  } else {
    SmallVector<Expr> place = advanceCursor();
    row = input.getRow(ArrayRef(place).drop_front(), entry);
    column = row.head + place.front() * points;
    mask = mask & (column + points <= input.getColumns());
    skipped = e.index(0);
  }

  return loadChunk(row, column, skipped, mask, /*isKept=*/runsAhead);
}

void Reader::forEachTile(function_ref<void(const Tile &)> consume) {
  assert(runsAhead && "the first loads must be in flight");
  Expr lane = team.rank % (team.hasWholeWarps ? kWarpSize : 1);
  e.loop(team.rank - lane, length, team.size * depth, [&](Expr ofWarp) {
    // ptxas has a thread wait for all of its loads at once, so the next batch
    // is issued whole, between the wait for this one and the work on it.
    SmallVector<Loads> arrived;
    for (ArrayRef<Variable> loads : inFlight)
      arrived.push_back(getValues(loads));
    for (auto [ahead, loads] : llvm::enumerate(inFlight))
      setValues(loads, load(ofWarp + lane, ahead + depth));
    for (const Loads &loads : arrived)
      consume(unpack(loads));
  });
  forEachStraggler(consume);
}

/// Has the batch that starts at `chunk` brought to L2, a line for each thread.
void Reader::prefetch(Expr chunk) {
  constexpr int64_t lineBytes = 128;
  for (size_t number : llvm::seq(layout.sources.size())) {
    const Source &source = layout.sources[number];
    if (!input.isOneRow() || source.access != Source::Contiguous)
      continue;
    int64_t perChunk = layout.pointsPerChunk * source.lanes;
    int64_t chunksPerLine =
        std::max<int64_t>(lineBytes / (perChunk * source.elementBytes), 1);
    Expr end = (chunk + team.size * depth).min(length);
    e.loop(chunk + team.rank * chunksPerLine, end, team.size * chunksPerLine,
           [&](Expr next) {
             Expr element =
                 firstRow.starts[number] + firstRow.head * source.lanes;
             element = element + (first + next.to(e.getIndexType())) * perChunk;
             memref::PrefetchOp::create(
                 e, input.streams[number].view.elements, Value(element),
                 /*isWrite=*/false, /*localityHint=*/2, /*isDataCache=*/true);
           });
  }
}

void Reader::forEachBatch(function_ref<void(ArrayRef<Tile>, Expr)> consume) {
  assert(!runsAhead && "the first loads would be lost");
  Expr end = division.share.to(e.getI32Type()), perBatch = team.size * depth;
  e.loop(0, end, perBatch, [&](Expr ofBlock) {
    SmallVector<Loads> batch;
    for (int64_t ahead : llvm::seq(depth))
      batch.push_back(load(ofBlock + team.rank, ahead));
    prefetch(ofBlock + perBatch);
    SmallVector<Tile, 4> tiles;
    for (const Loads &loads : batch)
      tiles.push_back(unpack(loads));
    consume(tiles, ofBlock + perBatch >= end);
  });
}

void Reader::forEachRound(
    function_ref<void(ArrayRef<Tile>, Emitter::Body)> consume) {
  assert(runsAhead && "the first loads must be in flight");
  Expr end = division.share.to(e.getI32Type()), perBatch = team.size * depth;
  e.loop(0, end, perBatch, [&](Expr ofBlock) {
    prefetch(ofBlock + perBatch);
    SmallVector<Tile, 4> tiles;
    for (ArrayRef<Variable> loads : inFlight)
      tiles.push_back(unpack(getValues(loads)));
    consume(tiles, [&] {
      for (auto [ahead, loads] : llvm::enumerate(inFlight))
        setValues(loads, load(ofBlock + team.rank, ahead + depth));
    });
  });
}

/// The last warps take the stragglers, as they have the least else to do.
void Reader::forEachStraggler(function_ref<void(const Tile &)> consume) {
  if (!layout.getLeadingSource())
    return;
  Expr size = team.size.to(e.getIndexType()), threads = division.parts * size;
  Expr fromEnd =
      threads - 1 - (team.part * size + team.rank.to(e.getIndexType()));
  Expr lane = fromEnd % kWarpSize;
  Expr stragglers = team.isActive.select(input.stragglers, 0);
  e.loop(fromEnd - lane, stragglers, threads, [&](Expr ofWarp) {
    Expr straggler = ofWarp + lane;
    SmallVector<Expr> place =
        input.locateRow(straggler.min(stragglers - 1), input.stragglersPerRow);
    Input::Row row = input.getRow(ArrayRef(place).drop_front(), entry);
    Expr inTail =
        place.front() + input.countChunks(row) * layout.pointsPerChunk;
    Expr column = (place.front() < row.head).select(place.front(), inTail);
    Expr mask = straggler < stragglers;
    mask = mask & (column < input.getColumns());
    consume({{input.load(row, column.min(input.getColumns() - 1))}, mask});
  });
}
