//===- EdgeSearch.cpp - Explicit edges on a CPU ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/Lowerings.h"
#include "Common/EdgeMaps.h"
#include "histo/Planning/CpuTuning.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::histo;

using Number = Edges::Number;

static BinRule::Shortcut setUpEvenMap(Emitter &e, const Edges &edges) {
  EvenMap map(e, edges);
  Variable applies = e.variable(map.applies(e.constant(e.getF32Type(), 0)));
  e.loop(1, edges.bins, 1, [&](Expr edge) {
    applies.set(map.applies(map.getError(edge)) & applies.get());
  });
  auto findBin = [=](const Number &x) { return map.findBin(x); };
  return {applies.get(), edges.makeRule({}, findBin).locate};
}

/// Walks the edges and the items together.
static void sweep(Emitter &e, const Edges &edges, Expr items,
                  CellMap::Locator locate, CellMap::Visitor visit) {
  Variable item = e.variable(e.i32(0)), before = e.variable(e.i32(0));
  e.loop(e.i32(0), edges.bins, 1, [&](Expr upTo) {
    Expr next = (upTo + 1 < edges.bins).select(locate(edges[upTo + 1]), items);
    e.loop(item.get(), next, 1, [&](Expr finished) {
      visit(finished, before.get(), upTo);
      before.set(upTo);
    });
    item.set(item.get().max(next));
  });
}

namespace {
/// Cuts the edges' range into equal cells, on a linear or a logarithmic scale.
/// It suits fewer spacings than a CellMap does, but saves a gather.
class PlainMap {
public:
  PlainMap(Emitter &e, const Edges &edges, Expr cells)
      : e(e), edges(edges), cells(cells) {
    Expr low = edges.approximate(edges[e.i32(1)]);
    Expr median = edges.approximate(edges[edges.bins >> 1]);
    Expr high = edges.approximate(edges[edges.bins - 1]);
    auto getImbalance = [](Expr from, Expr at, Expr to) {
      return ((at - from) / (to - from) - 0.5).abs();
    };
    Expr ifLinear = getImbalance(low, median, high);
    isLogarithmic = getImbalance(log(low), log(median), log(high)) < ifLinear;
    isLogarithmic = isLogarithmic & (low > 0);

    start = warp(low);
    length = cells.to(low.getType());
    // From 0 to -0 is a width of -0, which would reverse the cells.
    scale = Scale(length, (warp(high) - start).abs(), low.getType());
  }

  Expr getCell(const Number &x) const {
    Expr position =
        scale(warp(edges.approximate(x)) - start).max(0).min(length);
    return position.to(e.getI32Type()).min(cells - 1);
  }

private:
  /// Read as an integer, a positive float is close to its scaled logarithm.
  /// Zero and negative floats come out lower than any positive one.
  Expr log(Expr real) const {
    Type type = real.getType();
    Expr bits =
        real.reinterpret(e.getIntegerType(type.getIntOrFloatBitWidth()));
    return bits.to(type, /*isSigned=*/true);
  }
  Expr warp(Expr real) const { return isLogarithmic.select(log(real), real); }

  Emitter &e;
  Edges edges;
  Expr cells, isLogarithmic, start, length;
  Scale scale;
};

/// For each cell, the number of inner edges in the cells before it.
class CellTable {
public:
  CellTable(Emitter &e, const Edges &edges, Expr samples);

  /// Every sample takes the same steps, so that no branch is mispredicted.
  Expr bisect(const Number &x) const;
  /// The same in a fixed number of steps, unless the table `hasSpans`.
  Expr bisect(const Number &x, int steps) const;

  /// The most edges in one cell, and whether the cells are those of the
  /// CellMap.
  Expr crowd, hasSpans;

private:
  /// Returns the crowd.
  Expr fill(CellMap::Locator getCell) const;
  /// Moves `bin` on by `step`, unless that passes `x`.
  Expr advance(const Number &x, Expr bin, Term step) const {
    Expr next = (bin + step).min(edges.bins - 1);
    return edges.isAtMost(edges[next], x).select(next, bin);
  }

  Emitter &e;
  Edges edges;
  Expr cells;
  PlainMap plainMap;
  CellMap cellMap;
  Array table;
};
} // namespace

CellTable::CellTable(Emitter &e, const Edges &edges, Expr samples)
    : e(e), edges(edges),
      cells(edges.bins.min(cpu::kMostCells / cpu::kCellsPerBin) *
            cpu::kCellsPerBin),
      plainMap(e, edges, cells),
      cellMap(e, edges, e.localArray(cpu::kMostSpans, e.getI32Type()), cells,
              /*hasFewCells=*/true),
      table(e.localArray(cpu::kMostCells, e.getI32Type())) {
  auto fillPlain = [&] {
    return fill([&](const Number &edge) { return plainMap.getCell(edge); });
  };
  auto fillWithSpans = [&] {
    cellMap.fillSpans(
        [&](auto... arguments) { sweep(e, edges, arguments...); });
    return fill([&](const Number &edge) { return cellMap.locate(edge).cell; });
  };
  Expr plain = fillPlain();
  Expr isUneven = (plain > (edges.bins / cells + 1) * cpu::kUnevenCrowd) &
                  (samples > edges.bins.to(e.getIndexType()));
  crowd = e.valueIf(isUneven, fillWithSpans, plain);
  // The spans cost a load, so they have to save more than one step.
  hasSpans = crowd.bitWidth() + 1 < plain.bitWidth();
  crowd = e.valueIf(isUneven & !hasSpans, fillPlain, crowd);
}

Expr CellTable::fill(CellMap::Locator getCell) const {
  Variable most = e.variable(e.i32(0));
  sweep(e, edges, cells, getCell, [&](Expr cell, Expr before, Expr upTo) {
    table.store(cell, before);
    most.set(most.get().max(upTo - before));
  });
  return most.get();
}

Expr CellTable::bisect(const Number &x) const {
  Expr zeros = e.emit<math::CountLeadingZerosOp>(crowd | 1);
  Variable bin = e.variable(e.i32(0));
  e.when(
      hasSpans, [&] { bin.set(table.load(cellMap.locate(x).cell)); },
      [&] { bin.set(table.load(plainMap.getCell(x))); });
  Variable step = e.variable(e.i32(INT32_MIN) >> zeros);
  e.loopWhile([&] { return step.get() != 0; },
              [&] {
                bin.set(advance(x, bin.get(), step.get()));
                step.set(step.get() >> 1);
              });
  return bin.get();
}

Expr CellTable::bisect(const Number &x, int steps) const {
  Expr bin = table.load(plainMap.getCell(x));
  while (steps-- != 0)
    bin = advance(x, bin, 1 << steps);
  return bin;
}

BinRule histo::setUpEdgeSearch(Emitter &e, RangeBinOp op, Expr samples) {
  Edges edges(e, op);
  Variable ordered = e.variable(e.boolean(true));
  e.loop(0, edges.bins, 1,
         [&](Expr bin) { ordered.set(edges.isInOrder(bin) & ordered.get()); });

  CellTable table(e, edges, samples);
  BinRule rule =
      edges.makeRule(Edges::requireOrder(ordered.get()),
                     [=](const Number &x) { return table.bisect(x); });
  auto unrolled = [=](const Number &x) {
    return table.bisect(x, cpu::kUnrolledSteps);
  };
  rule.shortcuts = {setUpEvenMap(e, edges),
                    {!table.hasSpans & (table.crowd < 1 << cpu::kUnrolledSteps),
                     edges.makeRule({}, unrolled).locate}};
  return rule;
}
