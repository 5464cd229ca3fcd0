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
  Variable error = e.variable(e.constant(e.getF32Type(), 0));
  e.loop(1, edges.bins, 1,
         [&](Expr edge) { error.set(map.getError(edge).max(error.get())); });
  auto findBin = [=](const Number &x) { return map.findBin(x); };
  return {map.applies(error.get()), edges.makeRule({}, findBin).locate};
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
  Expr getCell(const Number &x) const { return cellMap.locate(x).cell; }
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
      cellMap(e, edges, e.localArray(cpu::kMostSpans, e.getI32Type()), cells,
              /*hasFewCells=*/true),
      table(e.localArray(cpu::kMostCells, e.getI32Type())) {
  cellMap.fillSpans([&](auto... arguments) { sweep(e, edges, arguments...); });
  Variable most = e.variable(e.i32(0));
  sweep(
      e, edges, cells, [&](const Number &edge) { return getCell(edge); },
      [&](Expr cell, Expr before, Expr upTo) {
        table.store(cell, before);
        most.set(most.get().max(upTo - before));
      });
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
  rule.shortcuts = {setUpEvenMap(e, edges),
                    {table.crowd < 1 << cpu::kUnrolledSteps,
                     edges.makeRule({}, unrolled).locate}};
  return rule;
}
