//===- EdgeSearch.cpp - Explicit edges on a CPU ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/Lowerings.h"
#include "Common/Edges.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::histo;

using Number = Edges::Number;

/// Takes the same steps for every sample, so no branch is mispredicted and the
/// searches of neighbours overlap.
static Expr bisectEvenly(Emitter &e, const Edges &edges, const Number &x) {
  Expr last = edges.bins - 1;
  Expr zeros = e.emit<math::CountLeadingZerosOp>(last | 1);
  Variable bin = e.variable(e.i32(0));
  Variable step = e.variable(e.i32(INT32_MIN) >> zeros);
  e.loopWhile([&] { return step.get() != 0; },
              [&] {
                Expr next = (bin.get() + step.get()).min(last);
                bin.set(edges.isAtMost(edges[next], x).select(next, bin.get()));
                step.set(step.get() >> 1);
              });
  return bin.get();
}

/// The shortcut is for edges that are about even. Scaling never runs backwards,
/// so if it takes each inner edge to its own number, a sample is above the
/// edges before the one that it is taken to, and below those after.
BinRule histo::setUpEdgeSearch(Emitter &e, RangeBinOp op) {
  Edges edges(e, op);
  Expr start = edges.approximate(edges[e.i32(0)]);
  Expr length = edges.bins.to(start.getType());
  Expr scale = length / (edges.approximate(edges[edges.bins]) - start);
  auto findNearest = [=, &e](const Number &x) {
    Expr position = (edges.approximate(x) - start) * scale + 0.5;
    return position.max(0).min(length).to(e.getI32Type()).min(edges.bins - 1);
  };

  Variable ordered = e.variable(e.boolean(true));
  Variable isEven = e.variable(e.boolean(true));
  e.loop(0, edges.bins, 1, [&](Expr bin) {
    ordered.set(edges.isInOrder(bin) & ordered.get());
    Expr isInPlace = findNearest(edges[bin]) == bin;
    isEven.set(isInPlace & isEven.get());
  });

  Requirement valid = Edges::requireOrder(ordered.get());
  BinRule rule = edges.makeRule(
      valid, [=, &e](const Number &x) { return bisectEvenly(e, edges, x); });
  auto compareOne = [=](const Number &x) {
    Expr nearest = findNearest(x);
    return edges.isAtMost(edges[nearest], x)
        .select(nearest, nearest.max(1) - 1);
  };
  rule.shortcut = {isEven.get(), edges.makeRule(valid, compareOne).locate};
  return rule;
}
