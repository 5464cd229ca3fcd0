//===- EdgeSearch.cpp - Explicit edges on a CPU ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Both searches map a number to a place by a function that never decreases. So
// whatever the rounding, a sample is above the edges that map to an earlier
// place, and below those that map to a later one.
//
//===----------------------------------------------------------------------===//

#include "CPU/Lowerings.h"
#include "Common/Edges.h"
#include "histo/Planning/CpuTuning.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::histo;

using Number = Edges::Number;

/// For edges that are so even that scaling takes each to its own number.
static BinRule::Shortcut setUpScaling(Emitter &e, const Edges &edges) {
  Expr start = edges.approximate(edges[e.i32(0)]);
  Expr length = edges.bins.to(start.getType());
  Scale scale(length, edges.approximate(edges[edges.bins]) - start,
              start.getType());
  auto findNearest = [=, &e](const Number &x) {
    Expr position = scale(edges.approximate(x) - start) + 0.5;
    return position.max(0).min(length).to(e.getI32Type()).min(edges.bins - 1);
  };
  Variable isEven = e.variable(e.boolean(true));
  e.loop(0, edges.bins, 1, [&](Expr bin) {
    Expr isInPlace = findNearest(edges[bin]) == bin;
    isEven.set(isInPlace & isEven.get());
  });
  auto findBin = [=](const Number &x) {
    Expr nearest = findNearest(x);
    return edges.isAtMost(edges[nearest], x)
        .select(nearest, nearest.max(1) - 1);
  };
  return {isEven.get(), edges.makeRule({}, findBin).locate};
}

namespace {
/// For each cell, the number of inner edges in the cells before it.
class CellTable {
public:
  CellTable(Emitter &e, const Edges &edges);

  /// Every sample takes the same steps, so that no branch is mispredicted.
  Expr bisect(const Number &x) const;
  /// The same in a fixed number of steps.
  Expr bisect(const Number &x, int steps) const;

  /// The most edges in one cell.
  Expr crowd;

private:
  Expr getCell(const Number &x) const {
    return cellMap.getCell(cellMap.measure(edges.approximate(x)));
  }
  /// Moves `bin` on by `step`, unless that passes `x`.
  Expr advance(const Number &x, Expr bin, Term step) const {
    Expr next = (bin + step).min(edges.bins - 1);
    return edges.isAtMost(edges[next], x).select(next, bin);
  }

  Emitter &e;
  Edges edges;
  Expr cells;
  CellMap cellMap;
  Array table;
};
} // namespace

CellTable::CellTable(Emitter &e, const Edges &edges)
    : e(e), edges(edges),
      cells(edges.bins.min(cpu::kMostCells / cpu::kCellsPerBin) *
            cpu::kCellsPerBin),
      cellMap(e, edges, cells),
      table(e.localArray(cpu::kMostCells, e.getI32Type())) {
  Variable filled = e.variable(e.i32(0)), most = e.variable(e.i32(0));
  auto fillUpTo = [&](Expr end, Expr before) {
    e.loop(filled.get(), end, 1, [&](Expr cell) { table.store(cell, before); });
    filled.set(filled.get().max(end));
  };
  e.loop(1, edges.bins, 1, [&](Expr edge) {
    Expr cell = getCell(edges[edge]);
    fillUpTo(cell + 1, edge - 1);
    most.set((edge - table.load(cell)).max(most.get()));
  });
  fillUpTo(cells, edges.bins - 1);
  crowd = most.get();
}

Expr CellTable::bisect(const Number &x) const {
  Expr zeros = e.emit<math::CountLeadingZerosOp>(crowd | 1);
  Variable bin = e.variable(table.load(getCell(x)));
  Variable step = e.variable(e.i32(INT32_MIN) >> zeros);
  e.loopWhile([&] { return step.get() != 0; },
              [&] {
                bin.set(advance(x, bin.get(), step.get()));
                step.set(step.get() >> 1);
              });
  return bin.get();
}

Expr CellTable::bisect(const Number &x, int steps) const {
  Expr bin = table.load(getCell(x));
  while (steps-- != 0)
    bin = advance(x, bin, 1 << steps);
  return bin;
}

BinRule histo::setUpEdgeSearch(Emitter &e, RangeBinOp op) {
  Edges edges(e, op);
  Variable ordered = e.variable(e.boolean(true));
  e.loop(0, edges.bins, 1,
         [&](Expr bin) { ordered.set(edges.isInOrder(bin) & ordered.get()); });

  CellTable table(e, edges);
  BinRule rule =
      edges.makeRule(Edges::requireOrder(ordered.get()),
                     [=](const Number &x) { return table.bisect(x); });
  auto unrolled = [=](const Number &x) {
    return table.bisect(x, cpu::kUnrolledSteps);
  };
  rule.shortcuts = {setUpScaling(e, edges),
                    {table.crowd < 1 << cpu::kUnrolledSteps,
                     edges.makeRule({}, unrolled).locate}};
  return rule;
}
