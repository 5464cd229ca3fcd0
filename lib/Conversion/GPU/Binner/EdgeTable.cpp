//===- EdgeTable.cpp - Find a bin among edges by a table ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A ruler cuts the number line into cells, and each cell holds the number of
// inner edges in the cells before it. A sample is above all of those and below
// those of later cells, whatever the rounding, because the ruler never runs
// backwards. Only the edges in its own cell are left to compare: usually one.
//
// Edges that are out of order give wrong bins, but every position that is read
// stays inside the edges.
//
//===----------------------------------------------------------------------===//

#include "GPU/Binner/EdgeTable.h"

#include "Common/Ruler.h"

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

BinRule histo::setUpEdgeTable(ThreadBlock &block, RangeBinOp op, size_t number,
                              const Size &cellsInUse) {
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

  Expr cells = block.shared.sizes.emit(cellsInUse).to(i32);
  // The low bit of a cell says that it has several edges.
  Array table = block.shared.view({"cells", number});
  Ruler ruler(e, edges, cells);
  auto getCell = [&](const Number &edge) {
    return ruler.getCell(ruler.measure(edges.approximate(edge)));
  };
  block.forEachInBlock(cells + 1, [&](Expr cell) {
    Expr before =
        edges.bisect([&](const Number &edge) { return getCell(edge) < cell; });
    Expr second = (before + 2).min(edges.bins);
    Expr isCrowded = getCell(edges[second]) == cell;
    isCrowded = isCrowded & (second < edges.bins);
    table.store(cell, before << 1 | isCrowded.to(i32));
  });

  auto findBin = [=, &e](const Number &x) {
    Expr position = ruler.measure(edges.approximate(x));
    Expr cell = ruler.getCell(position);
    Expr entry = table.load(cell), before = entry >> 1;
    Variable bin = e.variable(before);
    auto compareOne = [&] {
      Expr isPast = edges.isAtMost(edges[before + 1], x);
      bin.set((before + isPast.to(i32)).min(edges.bins - 1));
    };
    auto interpolate = [&] {
      Type real = position.getType();
      Expr upTo = table.load(cell + 1) >> 1;
      Expr skipped = (position - cell.to(real)) * (upTo - before).to(real);
      bin.set(gallop(e, edges, x, before, upTo, before + 1 + skipped.to(i32)));
    };
    e.when((entry & 1) == 0, compareOne, interpolate);
    return bin.get();
  };
  return edges.makeRule(Edges::requireOrder(ordered.get()), findBin);
}
