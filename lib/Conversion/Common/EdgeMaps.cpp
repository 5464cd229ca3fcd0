//===- EdgeMaps.cpp - From a number to the edges near it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/EdgeMaps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::histo;

using Number = Edges::Number;

EvenMap::EvenMap(Emitter &e, const Edges &edges)
    : e(e), edges(edges), start(edges.approximate(edges[e.i32(1)])),
      length((edges.bins.max(2) - 2).to(start.getType())),
      factor(length / (edges.approximate(edges[edges.bins - 1]) - start)) {}

Expr EvenMap::measure(const Number &x) const {
  return ((edges.approximate(x) - start) * factor).max(0).min(length);
}

Expr EvenMap::getError(Expr edge) const {
  Expr place = measure(edges[edge]);
  Expr error = (place - (edge - 1).to(place.getType())).abs();
  return error.to(e.getF32Type());
}

Expr EvenMap::applies(Expr error) const {
  // The factor is positive only if the map never decreases.
  Expr isUsable = (edges.bins >= 3) & (factor > 0) & factor.isFinite();
  return isUsable & (edges.bins < 1 << 22) & (error < 0.5);
}

Expr EvenMap::findBin(const Number &x, Expr error) const {
  Expr place = measure(x);
  Rounded nearest(e, place);
  auto compare = [&] { return edges.isAtMost(edges[nearest.integer + 1], x); };
  if (!Value(error))
    return nearest.integer + compare().to(e.getI32Type());
  // Rounding never takes a distance past an error that it was within.
  Expr distance = (place - nearest.real).to(e.getF32Type());
  Expr isPast = e.valueIf(distance.abs() <= error, compare, distance > 0);
  return nearest.integer + isPast.to(e.getI32Type());
}

/// An unsigned integer in the order of the numbers. NaN lies past either end.
Expr CellMap::getKey(const Number &x) const {
  // Adding zero takes the sign off a zero.
  Expr real = edges.approximate(x) + 0.0;
  unsigned width = real.getType().getIntOrFloatBitWidth();
  Expr bits = real.reinterpret(e.getIntegerType(width));
  Expr sign = bits.like(1) << (width - 1);
  return bits ^ (e.emit<arith::ShRSIOp>(bits, bits.like(width - 1)) | sign);
}

Expr CellMap::measure(const Number &x) const {
  Expr offset = getKey(x).max(bottom).min(top) - bottom;
  return (offset >> droppedBits).to(e.getI32Type()) * multiplier;
}

CellMap::CellMap(Emitter &e, const Edges &edges, Array spans, Expr cells,
                 Sweep sweep)
    : e(e), edges(edges), spans(spans) {
  Type i32 = e.getI32Type(), i64 = e.getI64Type();
  // Each span takes a cell even if it has no edge, so an eighth are spans.
  spanBits =
      (cells.max(16).bitWidth() - 4).min(spans.size().to(i32).bitWidth() - 1);
  Expr count = e.i32(1) << spanBits;

  // Outliers get spans of their own, in which there is no edge to compare with.
  Expr low = getKey(edges[e.i32(1)]), high = getKey(edges[edges.bins - 1]);
  high = high.max(low);
  Expr margin = ((high - low) >> (spanBits - 1).to(low.getType())) + 1;
  bottom = low - margin.min(low);
  top = high + margin.min(high ^ -1);
  Expr range = top - bottom;
  droppedBits =
      range.getType() == i32 ? range.like(0) : range.bitWidth().max(28) - 28;
  multiplier = e.i32(-1) / (range >> droppedBits).to(i32).max(1);

  auto getFirstCell = [&](Expr span, Expr before) {
    Expr share = before.to(i64) * (cells - count).to(i64) / edges.bins.to(i64);
    return span + share.to(i32);
  };
  sweep(
      count,
      [&](const Number &x) { return measure(x) >> (e.i32(32) - spanBits); },
      [&](Expr span, Expr before, Expr upTo) {
        Expr first = getFirstCell(span, before);
        spans.store(span, first << 16 | (getFirstCell(span + 1, upTo) - first));
      });
}

CellMap::Place CellMap::locate(const Number &x) const {
  Type i32 = e.getI32Type(), i64 = e.getI64Type();
  Expr place = measure(x), span = spans.load(place >> (e.i32(32) - spanBits));
  Expr product = (place << spanBits).to(i64) * (span & 0xffff).to(i64);
  return {(span >> 16) + (product >> 32).to(i32), product.to(i32)};
}
