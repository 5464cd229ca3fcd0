//===- EdgeTable.cpp - Find a bin among edges by a table ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// If the edges are nearly even, a sample is compared with the nearest one.
// Otherwise a block fills a table in shared memory, in which each cell of a
// CellMap has the number of inner edges before it. A sample is then compared
// only with the edges of its own cell, which is seldom more than one.
//
// Edges in global memory are too many for that, and slow to compare with. So
// each cell also has a line from place to rank, and the line's largest error. A
// sample is compared only with the edges within that of its own rank.
//
// Edges that are out of order give wrong bins, but no read out of bounds.
//
//===----------------------------------------------------------------------===//

#include "GPU/Binner/KernelBinner.h"

#include "Common/EdgeMaps.h"
#include "GPU/Combiner/SharedCounters.h"
#include "GPU/Device/Scan.h"

using namespace mlir;
using namespace mlir::histo;

using Number = Edges::Number;
using BinFinder = std::function<Expr(const Number &)>;

namespace {
/// The rank of a sample among the edges of a cell. The first edge's is 1.
class Line {
public:
  /// A word has how far the cell's start and its end lie past a whole rank, and
  /// the margin of error.
  static constexpr int64_t kEndBits = 12, kMarginBits = 8;

  Line(Emitter &e, Expr word, Expr edgesInCell)
      : e(e), word(word), start(unpack(word, kEndBits, kEndBits)),
        slope(edgesInCell.to(e.getF32Type()) + unpack(word, 0, kEndBits) -
              start) {}

  /// Rounds down to a field of so many bits. Too much, or NaN, fills it.
  static Expr pack(Emitter &e, Expr fraction, int64_t bits) {
    int64_t most = (int64_t{1} << bits) - 1;
    Expr scaled = fraction * (most + 1);
    return (scaled < most).select(scaled.max(0), most).to(e.getI32Type());
  }

  Expr getFraction(const CellMap::Place &place) const {
    return unpack(place.fraction, 32 - kMantissaBits, kMantissaBits);
  }
  Expr getRank(const CellMap::Place &place) const {
    return getFraction(place) * slope + start;
  }
  /// With a full margin, the line is only a guess.
  Expr getMargin() const {
    Expr isFull = (word >> 2 * kEndBits) == (1 << kMarginBits) - 1;
    return isFull.select(slope.like(kMaxBins),
                         unpack(word, 2 * kEndBits, kMarginBits));
  }

private:
  static constexpr int64_t kMantissaBits = 23;

  /// Puts the field in the mantissa of 1, as conversions are slow.
  Expr unpack(Expr from, int64_t lowest, int64_t bits) const {
    constexpr int64_t one = 0x3f800000;
    int64_t place = kMantissaBits - bits;
    Expr moved =
        place > lowest ? from << (place - lowest) : from >> (lowest - place);
    Expr mantissa = moved & ((int64_t{1} << bits) - 1) << place;
    return (mantissa | one).reinterpret(e.getF32Type()) - 1;
  }

  Emitter &e;
  Expr word, start, slope;
};

class Table {
public:
  Table(ThreadBlock &block, const Edges &edges, size_t number,
        const TableUse &use);

  /// These end with a block barrier. The first gives EvenMap's largest error.
  Expr measureError(const EvenMap &even) const;
  /// Fills the cells if `isWanted`, for edges in shared or in global memory.
  BinFinder setUpShortCells(Expr isWanted) const;
  BinFinder setUpLines(Expr isWanted) const;

private:
  void sweep(Expr isWanted, Expr items, CellMap::Locator locate,
             CellMap::Visitor visit) const;
  CellMap
  fill(Expr isWanted,
       function_ref<void(const CellMap &, Expr cell, Expr before, Expr upTo)>
           visit) const;
  Expr fitLine(const CellMap &map, Expr before, Expr upTo) const;

  ThreadBlock &block;
  Emitter &e;
  const Edges &edges;
  size_t number;
  Array cells;
  Expr count;
  /// Whether the block has so many samples that it pays to read every edge.
  Expr hasTime;
};
} // namespace

Table::Table(ThreadBlock &block, const Edges &edges, size_t number,
             const TableUse &use)
    : block(block), e(block.e), edges(edges), number(number),
      cells(block.shared.view({"cells", number})),
      count(block.shared.sizes.emit(use.cells).to(e.getI32Type())),
      hasTime(edges.bins.to(e.getIndexType()) <
              block.shared.sizes.emit(use.mostReadEdges)) {}

Expr Table::measureError(const EvenMap &even) const {
  Type i32 = e.getI32Type(), f32 = e.getF32Type();
  Array largest = block.shared.view({"largest error", number});
  e.when(block.thread == 0, [&] { largest.store(e.i32(0), 0); });
  block.syncBlock();

  // One edge for each thread rules out most that are not even.
  Expr thread = block.thread.to(i32), inner = edges.bins - 1;
  Expr probe =
      (thread * (inner / block.grid.threads + 1)).min(inner.max(1) - 1);
  Variable error = e.variable(hasTime.select(even.getError(probe + 1), 1));
  e.when(block.ballot(!even.applies(error.get())) == 0, [&] {
    loopInBatches(
        e, thread + 1, edges.bins, block.grid.threads, kEdgesInFlight,
        [&](Expr edge) { return even.getError(edge); },
        [&](Expr own, Expr) { error.set(own.max(error.get())); });
  });
  // Floats that are not negative are in the order of their bits.
  Expr inWarp = findLeastInWarp(block, error.get().reinterpret(i32) ^ -1) ^ -1;
  Total maximum{Combiner::Max, i32, /*isCount=*/false};
  e.when(block.getLane() == 0, [&] {
    Totals(e, maximum).mergeInto(0, Scope::Block, largest, e.i32(0), inWarp);
  });
  block.syncBlock();
  return largest.load(e.i32(0)).reinterpret(f32);
}

/// Each thread bisects for the first of a run of items, and walks on from
/// there.
void Table::sweep(Expr isWanted, Expr items, CellMap::Locator locate,
                  CellMap::Visitor visit) const {
  // With an odd run, the lanes store to different banks.
  Expr run = items.ceilDiv(block.grid.threads) | 1,
       first = block.thread.to(e.getI32Type()) * run, inner = edges.bins - 1;
  e.when(isWanted & (first < items), [&] {
    Variable rank = e.variable(
        edges.bisect([&](const Number &edge) { return locate(edge) < first; }));
    e.loop(first, (first + run).min(items), 1, [&](Expr item) {
      Expr before = rank.get();
      rank.set(
          edges.gallop([&](const Number &edge) { return locate(edge) <= item; },
                       before, inner, before + 1));
      visit(item, before, rank.get());
    });
  });
  block.syncBlock();
}

/// It visits one more cell than the map has, for the end of the last.
CellMap
Table::fill(Expr isWanted,
            function_ref<void(const CellMap &, Expr, Expr, Expr)> visit) const {
  CellMap map(e, edges, block.shared.view({"spans", number}), count,
              [&](auto... arguments) { sweep(isWanted, arguments...); });
  sweep(
      isWanted, count + 1,
      [&](const Number &edge) { return map.locate(edge).cell; },
      [&](auto... arguments) { visit(map, arguments...); });
  return map;
}

/// A cell has 16 bits: the inner edges before it, and then whether it has none,
/// one or several. Past the largest rank, it seems to have all the others.
BinFinder Table::setUpShortCells(Expr isWanted) const {
  constexpr int64_t several = 2, largestRank = kMostCopiedBins - 1;
  CellMap map =
      fill(isWanted, [&](const CellMap &, Expr cell, Expr before, Expr upTo) {
        Expr own = (before > largestRank).select(e.i32(several), upTo - before);
        Expr entry = before.min(largestRank) << 2 | own.min(several);
        cells.store(cell, entry.to(e.getI16Type()));
      });
  return [=, &e = e, edges = edges, cells = cells](const Number &x) {
    Type i32 = e.getI32Type();
    auto isBelow = [&](const Number &edge) { return edges.isAtMost(edge, x); };
    Expr cell = map.locate(x).cell, entry = cells.load(cell).to(i32);
    Expr before = entry >> 2;
    Expr isPast =
        e.valueIf((entry & 3) != 0, [&] { return isBelow(edges[before + 1]); },
                  e.boolean(false));
    auto searchOn = [&] {
      Expr upTo = cells.load(cell + 1).to(i32) >> 2;
      upTo = (upTo == largestRank).select(edges.bins - 1, upTo);
      return edges.gallop(isBelow, before + 1, upTo, before + 2);
    };
    return e.valueIf(isPast & ((entry & several) != 0), searchOn,
                     before + isPast.to(i32));
  };
}

/// The word of a cell that has the edges after `before`, and up to `upTo`. Its
/// line goes through the first and the last of them.
Expr Table::fitLine(const CellMap &map, Expr before, Expr upTo) const {
  Type f32 = e.getF32Type();
  Line flat(e, e.i32(0), e.i32(0));
  Expr first = flat.getFraction(map.locate(edges[before + 1])),
       last = flat.getFraction(map.locate(edges[upTo]));
  Expr slope = (upTo - before - 1).to(f32) / (last - first);
  Expr ends = Line::pack(e, slope.like(1) - first * slope, Line::kEndBits)
              << Line::kEndBits;
  ends = ends | Line::pack(e, (slope.like(1) - last) * slope, Line::kEndBits);

  Line line(e, ends, upTo - before);
  Variable error = e.variable(e.constant(f32, 0));
  e.loop(before + 1, upTo + 1, 1, [&](Expr edge) {
    Expr rank = line.getRank(map.locate(edges[edge]));
    error.set(error.get().max((rank - (edge - before).to(f32)).abs()));
  });
  // Two steps more, as packing rounds down and the arithmetic rounds too.
  Expr margin = Line::pack(e, error.get() + 2.0 / (1 << Line::kMarginBits),
                           Line::kMarginBits);
  return margin << 2 * Line::kEndBits | ends;
}

/// A cell has a word for the inner edges before it, and one for a line.
BinFinder Table::setUpLines(Expr isWanted) const {
  // Ranks within a larger cell would round by more than the margin allows for.
  constexpr int64_t mostFittedEdges = 1 << 14;
  Array lines = block.shared.view({"lines", number});
  CellMap map = fill(
      isWanted, [&](const CellMap &filled, Expr cell, Expr before, Expr upTo) {
        cells.store(cell, before);
        lines.store(cell, e.valueIf(
                              hasTime & (upTo - before - 1 < mostFittedEdges),
                              [&] { return fitLine(filled, before, upTo); },
                              e.i32(-1) << 2 * Line::kEndBits));
      });
  return [=, &e = e, edges = edges, cells = cells](const Number &x) {
    Type i32 = e.getI32Type();
    CellMap::Place place = map.locate(x);
    Expr before = cells.load(place.cell), upTo = cells.load(place.cell + 1);
    Expr own = upTo.max(before) - before;
    Line line(e, lines.load(place.cell), own);
    Expr rank = line.getRank(place), margin = line.getMargin();
    auto toBin = [&](Expr real) {
      return before + real.max(0).min(kMaxBins).to(i32).min(own);
    };
    Expr least = toBin(rank - margin);
    return edges.gallop(
        [&](const Number &edge) { return edges.isAtMost(edge, x); }, least,
        toBin(rank + margin), toBin(rank + 0.5).max(least + 1));
  };
}

/// Copies the edges that the block needs to shared memory, and returns the
/// number of the first. A slice needs one more on either side, so that the
/// samples of other slices get bins outside it.
static Expr copyEdges(ThreadBlock &block, Edges &edges, RangeBinOp op,
                      size_t number, const TableUse &use, Expr window) {
  Emitter &e = block.e;
  Expr first = e.i32(0);
  if (use.slice) {
    Expr size = block.shared.sizes.emit(*use.slice), start = window * size;
    // The output has its underflow bin first.
    int64_t outside = 1 + (op.getOutliers() == Outliers::Flow);
    first =
        (start.max(outside) - outside).to(e.getI32Type()).min(edges.bins - 1);
    edges.bins = (edges.bins - first).min(size.to(e.getI32Type()) + 2);
  }
  // No stride of bins then keeps to one bank.
  auto arrange = [](Expr edge) {
    return shuffleRuns(edge, llvm::Log2_64(kWarpSize));
  };
  Array copy = block.shared.view({"edges", number});
  block.forEachInBlock(edges.bins + 1, [&](Expr edge) {
    copy.store(arrange(edge), edges.values.load(first + edge));
  });
  edges.values = copy;
  edges.arrange = [=, &e](Expr edge) {
    return arrange(edge.to(e.getI32Type()));
  };
  return first;
}

BinRule histo::setUpEdgeTable(ThreadBlock &block, RangeBinOp op, size_t number,
                              const TableUse &use, Expr window) {
  Emitter &e = block.e;
  Edges all(e, op), edges = all;
  Variable ordered = e.variable(e.boolean(true));
  block.forEachInGrid(all.bins.to(e.getIndexType()), [&](Expr bin) {
    ordered.set(all.isInOrder(bin) & ordered.get());
  });
  bool isCopied = block.shared.has({"edges", number});
  Expr first = e.i32(0);
  if (isCopied) {
    first = copyEdges(block, edges, op, number, use, window);
    block.syncBlock();
  }

  Table table(block, edges, number, use);
  EvenMap even(e, edges);
  Expr error = table.measureError(even), isEven = even.applies(error);
  BinFinder findBin =
      isCopied ? table.setUpShortCells(!isEven) : table.setUpLines(!isEven);
  BinRule rule =
      all.makeRule(Edges::requireOrder(ordered.get()),
                   [=](const Number &x) { return first + findBin(x); });
  auto findEvenBin = [=](const Number &x) {
    return first + even.findBin(x, isCopied ? Expr() : error);
  };
  rule.shortcuts = {{isEven, all.makeRule({}, findEvenBin).locate}};
  return rule;
}
