//===- EdgeTable.cpp - Find a bin among edges by a table ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// If the edges are nearly even, a sample is compared with the nearest one.
// Otherwise there is a table, in which each cell of a CellMap has the number of
// inner edges up to its end. A sample is compared only with the edges of its
// own cell, which is seldom more than one. It starts at the last, so that one
// comparison takes it past any repeats of an edge. If a table would not pay,
// the edges are bisected.
//
// A block fills its own table in shared memory. If the edges are too many for
// that, two small kernels first fill one for all blocks, in scratch memory.
//
// Edges that are out of order give wrong bins, but no read out of bounds.
//
//===----------------------------------------------------------------------===//

#include "GPU/Binner/EdgeTable.h"

#include "GPU/Combiner/SharedCounters.h"
#include "GPU/Device/Scan.h"

using namespace mlir;
using namespace mlir::histo;

using Number = Edges::Number;

EdgeTable::EdgeTable(ThreadBlock &block, Buffers &scratch, RangeBinOp op,
                     size_t number, const TableUse &use)
    : block(block), e(block.e), scratch(scratch), op(op), number(number),
      use(use), isInScratch(scratch.has({"cells", number})), edges(e, op),
      cells((isInScratch ? scratch : block.shared).view({"cells", number})),
      cellCount(block.shared.sizes.emit(use.cells).to(e.getI32Type())) {}

EdgeTable::Team EdgeTable::getBlock() const {
  return {block.thread.to(e.getI32Type()), e.i32(block.grid.threads)};
}

EdgeTable::Team EdgeTable::getGrid() const {
  Type i32 = e.getI32Type();
  return {(block.block * block.grid.threads + block.thread).to(i32),
          (block.grid.blocks * block.grid.threads).to(i32)};
}

//===----------------------------------------------------------------------===//
// Whether the edges are even
//===----------------------------------------------------------------------===//

/// Floats that are not negative are in the order of their bits.
static Expr findLargestBits(const ThreadBlock &block, Expr error) {
  return findLeastInWarp(block, error.reinterpret(block.e.getI32Type()) ^ -1) ^
         -1;
}

/// EvenMap's largest error among the edges that the team gives this block. It
/// may be any large error if there is one.
Expr EdgeTable::measureError(const Team &team) const {
  Array largest = block.shared.view({"largest error", number});
  e.when(block.thread == 0, [&] { largest.store(e.i32(0), 0); });
  block.syncBlock();

  // One edge for each thread rules out most that are not even.
  EvenMap even(e, edges);
  Expr probe =
      (team.rank * (edges.bins / team.size + 1) + 1).min(edges.bins - 1);
  Expr hasTime = edges.bins.to(e.getIndexType()) <
                 block.shared.sizes.emit(use.mostReadEdges);
  Variable error = e.variable(hasTime.select(even.getError(probe), 1));
  e.when(block.ballot(!even.applies(error.get())) == 0, [&] {
    loopInBatches(
        e, team.rank + 1, edges.bins, *team.size.getConstant(), kEdgesInFlight,
        [&](Expr edge) { return even.getError(edge); },
        [&](Expr own, Expr) { error.set(own.max(error.get())); });
  });

  Expr inWarp = findLargestBits(block, error.get());
  Total maximum{Combiner::Max, e.getI32Type(), /*isCount=*/false};
  e.when(block.getLane() == 0, [&] {
    Totals(e, maximum).mergeInto(0, Scope::Block, largest, e.i32(0), inWarp);
  });
  block.syncBlock();
  return largest.load(e.i32(0)).reinterpret(e.getF32Type());
}

void EdgeTable::measureInGrid() const {
  Expr error = measureError(getGrid());
  e.when(block.thread == 0,
         [&] { scratch.view({"errors", number}).store(block.block, error); });
}

Expr EdgeTable::gatherErrors() const {
  Array errors = scratch.view({"errors", number});
  Expr error = errors.load(block.getLane());
  for (int64_t first = kWarpSize; first < kTableBlocks; first += kWarpSize)
    error = error.max(errors.load(block.getLane() + first));
  return findLargestBits(block, error).reinterpret(e.getF32Type());
}

//===----------------------------------------------------------------------===//
// The cells
//===----------------------------------------------------------------------===//

/// Each thread bisects for the first of a run of items, and walks on from edge
/// to edge.
void EdgeTable::sweep(const Team &team, Expr items, CellMap::Locator locate,
                      CellMap::Visitor visit) const {
  // A run of few edges would not repay its bisection. With an odd run, the
  // lanes store to different banks.
  constexpr int64_t fewestEdges = 2, enoughItems = 16;
  Expr shortest = (items / edges.bins * fewestEdges).min(enoughItems);
  Expr run = items.ceilDiv(team.size).max(shortest) | 1;
  Expr first = team.rank * run, end = (first + run).min(items);
  Variable item = e.variable(first), rank = e.variable(e.i32(0));
  auto passEdge = [&] {
    Expr before = rank.get();
    Expr next =
        (before + 1 < edges.bins).select(locate(edges[before + 1]), end);
    next = next.max(item.get()).min(end);
    e.loop(item.get(), next, 1,
           [&](Expr empty) { visit(empty, before, before); });
    e.when(next < end, [&] {
      rank.set(
          edges.gallop([&](const Number &edge) { return locate(edge) <= next; },
                       before + 1, edges.bins - 1, before + 2));
      visit(next, before, rank.get());
    });
    item.set(next + 1);
  };
  e.when(first < end, [&] {
    rank.set(
        edges.bisect([&](const Number &edge) { return locate(edge) < first; }));
    e.loopWhile([&] { return item.get() < end; }, passEdge);
  });
  block.syncBlock();
}

CellMap EdgeTable::getMap(bool hasFewCells) const {
  return {e, edges, block.shared.view({"spans", number}), cellCount,
          hasFewCells};
}

void EdgeTable::fillSpans(const CellMap &map) const {
  map.fillSpans([&](auto... arguments) { sweep(getBlock(), arguments...); });
}

/// Cell `c` of the map is stored at `c + 1`. The entry before it then says
/// where its edges start, even for the first cell.
void EdgeTable::fillCells(const Team &team, const CellMap &map,
                          function_ref<Expr(Expr, Expr)> describe) const {
  sweep(
      team, cellCount + 1,
      [&](const Number &edge) { return map.locate(edge).cell + 1; },
      [&](Expr cell, Expr before, Expr upTo) {
        cells.store(cell, describe(upTo, upTo - before));
      });
}

/// A cell has no edge, one or several, which is stored modulo this number. Four
/// is quicker to decode, but leaves too few ranks for the edges of a slice.
static int64_t countCases(const TableUse &use) { return use.slice ? 3 : 4; }

/// For edges in shared memory, a cell has 16 bits: the inner edges up to its
/// end, and then its case.
EdgeTable::BinFinder EdgeTable::findByHalfWords(Expr isWanted) const {
  constexpr int64_t several = 2;
  int64_t cases = countCases(use);
  Type i32 = e.getI32Type();
  CellMap map = getMap(/*hasFewCells=*/true);
  e.when(isWanted, [&] {
    fillSpans(map);
    fillCells(getBlock(), map, [&](Expr upTo, Expr own) {
      return (upTo * cases + own.min(several)).to(e.getI16Type());
    });
  });
  return [=, &e = e, edges = edges, cells = cells](const Number &x) -> Guess {
    auto isBelow = [=](const Number &edge) { return edges.isAtMost(edge, x); };
    Expr cell = map.locate(x).cell;
    Expr entry = cells.load(cell + 1).to(i32), upTo = entry / cases,
         own = entry % cases;
    Expr isBefore = e.valueIf(
        own != 0, [&] { return !isBelow(edges[upTo]); }, e.boolean(false));
    // A cell that has very many edges most likely has repeats of one.
    auto searchFromFirst = [=](Expr most) {
      Expr before = cells.load(cell).to(i32) / cases;
      return edges.gallop(isBelow, before, most, before + 1);
    };
    return {x, upTo - isBefore.to(i32), isBefore & (own >= several),
            searchFromFirst};
  };
}

namespace {
/// For edges in global memory, a cell has a word: from the top, the inner edges
/// up to its end, whether it has several, and how far into it the last lies. So
/// most samples need no edge at all.
struct WordFormat {
  explicit WordFormat(Expr bins)
      : lowBits(bins.like(32) - bins.bitWidth()),
        several(bins.like(1) << (lowBits - 1)) {}

  Expr getRank(Expr word) const { return word >> lowBits; }
  Expr shorten(Expr fraction) const {
    return fraction >> 1 >> (lowBits.like(32) - lowBits);
  }

  Expr lowBits, several;
};
} // namespace

void EdgeTable::fillWords(const Team &team, const CellMap &map) const {
  WordFormat format(edges.bins);
  fillCells(team, map, [&](Expr upTo, Expr own) {
    Expr last = e.valueIf(
        own != 0, [&] { return map.locate(edges[upTo]).fraction; }, e.i32(0));
    return upTo << format.lowBits | (own > 1).select(format.several, 0) |
           format.shorten(last);
  });
}

void EdgeTable::fillInGrid(int64_t tables) const {
  // Filling is mostly waiting for loads, so each table has blocks of its own.
  Expr own = block.block.to(e.getI32Type());
  int64_t threads = block.grid.threads;
  int64_t teams = std::min(tables, kTableBlocks);
  int64_t mine = static_cast<int64_t>(number) % teams;
  Team team{
      own / teams * threads + getBlock().rank,
      e.i32(llvm::divideCeilSigned(kTableBlocks - mine, teams) * threads)};
  Expr isWanted = !EvenMap(e, edges).applies(gatherErrors());
  e.when(isWanted & (own % teams == mine), [&] {
    CellMap map = getMap(/*hasFewCells=*/false);
    fillSpans(map);
    fillWords(team, map);
    Array spans = block.shared.view({"spans", number});
    e.loop(team.rank, spans.size().to(e.getI32Type()), team.size,
           [&](Expr span) {
             scratch.view({"spans", number}).store(span, spans.load(span));
           });
  });
}

EdgeTable::BinFinder EdgeTable::findByWords(Expr isWanted) const {
  CellMap map = getMap(/*hasFewCells=*/false);
  e.when(isWanted, [&] {
    if (!isInScratch) {
      fillSpans(map);
      return fillWords(getBlock(), map);
    }
    Array spans = block.shared.view({"spans", number});
    block.forEachInBlock(spans.size(), [&](Expr span) {
      spans.store(span, scratch.view({"spans", number}).load(span));
    });
  });
  WordFormat format(edges.bins);
  return [=, &e = e, edges = edges, cells = cells](const Number &x) -> Guess {
    CellMap::Place place = map.locate(x);
    Expr word = cells.load(place.cell + 1), upTo = format.getRank(word);
    Expr last = word & (format.several - 1),
         own = format.shorten(place.fraction);
    auto interpolate = [=](Expr most) {
      Expr before = format.getRank(cells.load(place.cell));
      return edges.gallop(
          [&](const Number &edge) { return edges.isAtMost(edge, x); }, before,
          most, before + 1 + place.fraction.mulHigh(upTo - before));
    };
    Expr isBefore = own < last, hasSeveral = (word & format.several) != 0;
    return {x, upTo - isBefore.to(e.getI32Type()),
            (own == last) | (isBefore & hasSeveral), interpolate};
  };
}

//===----------------------------------------------------------------------===//
// The rule
//===----------------------------------------------------------------------===//

/// Keeps the edges of the block's slice, and returns the number of the first.
/// It has one more on either side, so that other samples get bins outside it.
Expr EdgeTable::narrowToSlice(Expr slice) {
  Type i32 = e.getI32Type(), index = e.getIndexType();
  Expr size = block.shared.sizes.emit(*use.slice);
  // The output may have its underflow bin first.
  int64_t outside = 1 + (op.getOutliers() == Outliers::Flow);
  Expr first =
      ((slice * size).max(outside) - outside).to(i32).min(edges.bins - 1);
  edges.bins = (edges.bins - first).min(size.to(i32) + 2);
  edges.values = edges.values.slice(first.to(index), edges.bins.to(index) + 1);
  return first;
}

/// Sets `counts` to the inner edges that are not above each guess's number.
/// Most that are unsure have only a few edges left to pass, so they first take
/// `steps` together, with their loads in flight at once.
static void settle(Emitter &e, const Edges &edges,
                   SmallVector<EdgeTable::Guess, 4> guesses, int64_t steps,
                   ArrayRef<Variable> counts) {
  Expr isAnyUnsure = e.boolean(false);
  for (auto [guess, count] : llvm::zip(guesses, counts)) {
    count.set(guess.most);
    isAnyUnsure = isAnyUnsure | guess.isUnsure;
  }
  auto step = [&] {
    for (EdgeTable::Guess &guess : guesses) {
      guess.isUnsure = e.valueIf(
          guess.isUnsure & (guess.most != 0),
          [&] { return !edges.isAtMost(edges[guess.most], guess.x); },
          e.boolean(false));
      guess.most = guess.most - guess.isUnsure.to(e.getI32Type());
    }
    settle(e, edges, guesses, steps - 1, counts);
  };
  auto search = [&] {
    for (size_t i : llvm::seq(guesses.size()))
      e.when(guesses[i].isUnsure,
             [&] { counts[i].set(guesses[i].search(guesses[i].most)); });
  };
  e.when(isAnyUnsure, [&] { steps == 0 ? search() : step(); });
}

BinRule EdgeTable::setUp(Expr slice) {
  Edges all = edges;
  Variable ordered = e.variable(e.boolean(true));
  block.forEachInGrid(all.bins.to(e.getIndexType()), [&](Expr bin) {
    ordered.set(all.isInOrder(bin) & ordered.get());
  });
  // A kernel has to view every buffer of its tier. With a table in scratch
  // memory, only the kernel that measures the edges uses this one.
  block.shared.view({"largest error", number});
  Expr first = use.slice ? narrowToSlice(slice) : e.i32(0);
  Expr error = isInScratch ? gatherErrors() : measureError(getBlock());
  EvenMap even(e, edges);
  Expr isEven = even.applies(error);

  Expr bisects = block.shared.sizes.emit(use.bisects) != 0;
  bool isCopied = block.shared.has({"edges", number});
  BinFinder findBin;
  if (isCopied) {
    // Every sample loads one of even edges, so no stride may keep to one bank.
    auto shuffle = [](Expr edge) { return shuffleRuns(edge); };
    Array copy = block.shared.view({"edges", number});
    loopInBatches(
        e, getBlock().rank, edges.bins + 1, block.grid.threads, kEdgesInFlight,
        [&](Expr edge) { return edges.values.load(edge); },
        [&](Expr value, Expr edge) {
          copy.store(isEven.select(shuffle(edge), edge), value);
        });
    block.syncBlock();
    edges.values = even.edges.values = copy;
    even.edges.arrange = shuffle;
    error = {};
    // A cell's 16 bits cannot number more edges than this.
    bisects = bisects | (edges.bins > (1 << 16) / countCases(use));
    findBin = findByHalfWords(!isEven & !bisects);
  } else {
    findBin = findByWords(!isEven);
  }

  BinRule rule{Edges::requireOrder(ordered.get()), nullptr};
  // A block's own table over edges in global memory has many in each cell.
  int64_t steps = isInScratch || isCopied ? 3 : 1;
  rule.locateTogether = [=, &e = e, edges = edges,
                         finish = all.loadEnds()](ArrayRef<Expr> samples) {
    auto numbers = llvm::map_to_vector<4>(
        samples, [&](Expr sample) { return all.convertSample(sample); });
    auto counts = e.variables(SmallVector<Expr>(samples.size(), e.i32(0)));
    e.when(
        bisects, [&] { setValues(counts, edges.bisectEach(numbers)); },
        [&] {
          settle(e, edges, llvm::map_to_vector<4>(numbers, findBin), steps,
                 counts);
        });
    SmallVector<Bin> bins;
    for (auto [x, count] : llvm::zip(numbers, counts))
      bins.push_back(finish(x, first + count.get()));
    return bins;
  };
  auto findEvenBin = [=](const Number &x) {
    return first + even.findBin(x, error);
  };
  rule.shortcuts = {{isEven, all.makeRule({}, findEvenBin).locate}};
  return rule;
}
