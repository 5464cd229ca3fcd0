//===- EdgeTable.cpp - Find a bin among edges by a table ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A table cuts the number line into cells, and each cell holds the number of
// inner edges in the cells before it. The map from a number to its cell never
// decreases. So whatever the rounding, a sample is above all those edges and
// below those of later cells, and is compared only with its own cell's.
//
// Edges in global memory are slow to compare with. So a cell that has many also
// holds a linear fit from position to rank, and the fit's largest error. A
// sample whose fitted rank is farther than that from an integer needs no edge.
//
// Edges that are out of order give wrong bins, but no read out of bounds.
//
//===----------------------------------------------------------------------===//

#include "GPU/Binner/KernelBinner.h"

#include "Common/Edges.h"

using namespace mlir;
using namespace mlir::histo;

using Number = Edges::Number;

/// Counts the inner edges up to `x`, given that there are from `least` to
/// `most`. It starts at a guess, with steps that double until they overshoot.
static Expr gallop(Emitter &e, const Edges &edges, const Number &x, Expr least,
                   Expr most, Expr guess) {
  Variable low = e.variable(least), high = e.variable(most);
  Variable next = e.variable(guess), step = e.variable(e.i32(1));
  e.loopWhile([&] { return low.get() < high.get(); },
              [&] {
                Expr probe = next.get().min(high.get());
                Expr isBelow = edges.isAtMost(edges[probe], x);
                low.set(isBelow.select(probe, low.get()));
                high.set(isBelow.select(high.get(), probe - 1));
                Expr reach = step.get().min((high.get() - low.get() + 1) >> 1);
                next.set(isBelow.select(probe + reach, probe - reach));
                step.set(reach << 1);
              });
  return low.get();
}

namespace {
/// The rank of a sample among the edges of a cell. The first edge's is 1.
class Line {
public:
  /// A word has how far the cell's start and its end lie past a whole rank, and
  /// the margin of error.
  static constexpr int64_t kEndBits = 12, kMarginBits = 8;

  Line(Emitter &e, Expr word, Expr cell, Expr edgesInCell)
      : e(e), cell(cell), start(unpack(word, kEndBits, kEndBits)),
        slope(edgesInCell.to(e.getF32Type()) + unpack(word, 0, kEndBits) -
              start),
        margin(unpack(word, 2 * kEndBits, kMarginBits)) {}

  /// Rounds down to a field of so many bits. Too much, or NaN, fills it.
  static Expr pack(Emitter &e, Expr fraction, int64_t bits) {
    int64_t most = (int64_t{1} << bits) - 1;
    Expr scaled = fraction.to(e.getF32Type()) * (most + 1);
    return (scaled < most).select(scaled.max(0), most).to(e.getI32Type());
  }

  Expr getRank(Expr position) const {
    Expr inCell = position - cell.to(position.getType());
    return inCell.to(e.getF32Type()) * slope + start;
  }

  /// Whether the edges up to `rank` are those that are not above the sample.
  Expr isSure(Expr rank) const {
    Expr fraction = rank - rank.to(e.getI32Type()).to(rank.getType());
    Expr isAbove = fraction > margin;
    return isAbove & (fraction + margin < 1);
  }

private:
  /// Puts the field in the mantissa of 1, as conversions are slow.
  Expr unpack(Expr word, int64_t lowest, int64_t bits) const {
    constexpr int64_t mantissaBits = 23, one = 0x3f800000;
    int64_t place = mantissaBits - bits;
    Expr moved =
        place > lowest ? word << (place - lowest) : word >> (lowest - place);
    Expr mantissa = moved & ((int64_t{1} << bits) - 1) << place;
    return (mantissa | one).reinterpret(e.getF32Type()) - 1;
  }

  Emitter &e;
  Expr cell, start, slope, margin;
};
} // namespace

/// The word of a cell that has the edges after `before`, and up to `upTo`.
static Expr fitLine(Emitter &e, function_ref<Expr(Expr)> locateEdge, Expr cell,
                    Expr before, Expr upTo) {
  auto getEnd = [&](Expr boundary, Expr edge) {
    Expr from = locateEdge(edge), to = locateEdge(edge + 1);
    return Line::pack(e, (boundary.to(from.getType()) - from) / (to - from),
                      Line::kEndBits);
  };
  Expr start = getEnd(cell, before);
  Expr ends = start << Line::kEndBits | getEnd(cell + 1, upTo);
  Line line(e, ends, cell, upTo - before);
  Type f32 = e.getF32Type();
  Variable error = e.variable(e.constant(f32, 0));
  e.loop(before + 1, upTo + 1, 1, [&](Expr edge) {
    Expr rank = line.getRank(locateEdge(edge));
    error.set(error.get().max((rank - (edge - before).to(f32)).abs()));
  });
  // Two steps more, as packing rounds down and the arithmetic rounds too.
  Expr margin = Line::pack(e, error.get() + 2.0 / (1 << Line::kMarginBits),
                           Line::kMarginBits);
  return margin << 2 * Line::kEndBits | ends;
}

BinRule histo::setUpEdgeTable(ThreadBlock &block, RangeBinOp op, size_t number,
                              const TableUse &use) {
  Emitter &e = block.e;
  Type i32 = e.getI32Type(), index = e.getIndexType();
  Edges edges(e, op);
  Expr bins = edges.bins.to(index);

  Variable ordered = e.variable(e.boolean(true));
  block.forEachInGrid(bins, [&](Expr bin) {
    ordered.set(edges.isInOrder(bin) & ordered.get());
  });

  if (block.shared.has({"edges", number})) {
    Array copy = block.shared.view({"edges", number});
    block.forEachInBlock(edges.bins + 1,
                         [&](Expr i) { copy.store(i, edges.values.load(i)); });
    block.syncBlock();
    edges.values = copy;
  }

  Expr cells = block.shared.sizes.emit(use.cells).to(i32);
  // The low bit of a cell says that it has several edges.
  Array table = block.shared.view({"cells", number});
  CellMap cellMap(e, edges, cells);
  auto getCell = [&](const Number &edge) {
    return cellMap.getCell(cellMap.measure(edges.approximate(edge)));
  };
  block.forEachInBlock(cells + 1, [&](Expr cell) {
    Expr before =
        edges.bisect([&](const Number &edge) { return getCell(edge) < cell; });
    Expr second = (before + 2).min(edges.bins);
    Expr isCrowded = getCell(edges[second]) == cell;
    isCrowded = isCrowded & (second < edges.bins);
    table.store(cell, before << 1 | isCrowded.to(i32));
  });

  bool hasLines = use.mostFittedBins.has_value();
  if (hasLines) {
    block.syncBlock();
    Expr hasTime = bins < block.shared.sizes.emit(*use.mostFittedBins);
    auto locateEdge = [&](Expr edge) {
      return cellMap.measure(edges.approximate(edges[edge]));
    };
    block.forEachInBlock(cells, [&](Expr cell) {
      Expr before = table.load(cell) >> 1, upTo = table.load(cell + 1) >> 1;
      // With the widest margin, a line is only a guess.
      Variable word = e.variable(e.i32(-1));
      e.when(hasTime,
             [&] { word.set(fitLine(e, locateEdge, cell, before, upTo)); });
      table.store(cells + 1 + cell, word.get());
    });
  }

  auto findBin = [=, &e](const Number &x) {
    Expr position = cellMap.measure(edges.approximate(x));
    Expr cell = cellMap.getCell(position);
    Expr entry = table.load(cell), before = entry >> 1;
    Variable bin = e.variable(before);
    auto compareOne = [&] {
      Expr isPast = edges.isAtMost(edges[before + 1], x);
      bin.set((before + isPast.to(i32)).min(edges.bins - 1));
    };
    auto interpolate = [&] {
      Type real = position.getType();
      Expr upTo = table.load(cell + 1) >> 1;
      if (hasLines) {
        Line line(e, table.load(cells + 1 + cell), cell, upTo - before);
        Expr rank = line.getRank(position);
        bin.set((before + rank.to(i32)).min(upTo));
        return e.when(!line.isSure(rank), [&] {
          Expr nearest = (before + (rank + 0.5).to(i32)).max(before + 1);
          bin.set(gallop(e, edges, x, before, upTo, nearest));
        });
      }
      Expr skipped = (position - cell.to(real)) * (upTo - before).to(real);
      bin.set(gallop(e, edges, x, before, upTo, before + 1 + skipped.to(i32)));
    };
    e.when((entry & 1) == 0, compareOne, interpolate);
    return bin.get();
  };
  return edges.makeRule(Edges::requireOrder(ordered.get()), findBin);
}
