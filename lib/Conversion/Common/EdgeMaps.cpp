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
    : edges(edges), e(e), start(edges.approximate(edges[e.i32(1)])),
      length((edges.bins.max(2) - 2).to(e.getF32Type())),
      reciprocal(start.like(1) /
                 (edges.approximate(edges[edges.bins - 1]) - start)) {}

Expr EvenMap::measure(const Number &x) const {
  // A GPU clamps a product to these bounds for free.
  Expr share = ((edges.approximate(x) - start) * reciprocal).to(e.getF32Type());
  return share.max(0).min(1) * length;
}

Expr EvenMap::getError(Expr edge) const {
  return (measure(edges[edge]) - (edge - 1).to(e.getF32Type())).abs();
}

Expr EvenMap::applies(Expr error) const {
  // Otherwise the map might decrease.
  Expr isUsable = (edges.bins >= 3) & (reciprocal > 0) & reciprocal.isFinite();
  return isUsable & (edges.bins < 1 << 22) & (error < 0.5);
}

Expr EvenMap::findBin(const Number &x, Expr error) const {
  Expr place = measure(x);
  Rounded nearest(e, place);
  auto compare = [&] { return edges.isAtMost(edges[nearest.integer + 1], x); };
  if (!Value(error))
    return nearest.integer + compare().to(e.getI32Type());
  // Rounding never takes a distance past an error that it was within.
  Expr distance = place - nearest.real;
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

CellMap::CellMap(Emitter &e, const Edges &edges, Array spans, Expr cells,
                 bool hasFewCells)
    : e(e), edges(edges), spans(spans), cells(cells), hasFewCells(hasFewCells) {
  // Each span takes a cell even if it has no edge.
  Expr spanBits =
      (cells / 8).min(spans.size().to(e.getI32Type()) - 1).bitWidth() - 1;
  spanCount = e.i32(1) << spanBits;
  // Outliers get spans of their own, in which there is no edge to compare with.
  Expr low = getKey(edges[e.i32(1)]), high = getKey(edges[edges.bins - 1]);
  high = high.max(low);
  Type key = low.getType(), i32 = e.getI32Type();
  Expr margin = ((high - low) >> (spanBits.max(3) - 1).to(key)) + 1;
  bottom = low - margin.min(low);
  top = high + margin.min(high ^ -1);
  lostBits =
      key.isInteger(32) ? e.i32(0) : ((top - bottom) >> 32).bitWidth().to(key);
  // Floats divide faster than 64-bit integers. The factor is just under 2^32,
  // so that however they round, no offset lands past the last span.
  Type f32 = e.getF32Type();
  Expr keys = ((top - bottom) >> lostBits).to(i32).max(spanCount).to(f32);
  multiplier = (spanCount.to(f32) * 0x1.fffp31 / keys).to(i32);
}

CellMap::Place CellMap::locateSpan(const Number &x) const {
  Expr offset = getKey(x).max(bottom).min(top) - bottom;
  offset = (offset >> lostBits).to(e.getI32Type());
  return {offset.mulHigh(multiplier), offset * multiplier};
}

void CellMap::fillSpans(Sweep sweep) const {
  // The edges fill only a part of their first span and of their last, and would
  // crowd into a few of its cells. So each of the two has this many more.
  Expr extra = cells / 32;
  // The cells for each edge, rounded down as the multiplier is.
  Type f32 = e.getF32Type();
  Expr density =
      (cells - spanCount - extra * 2).to(f32) * 0x1.fffp-1 / edges.bins.to(f32);
  auto getFirstCell = [&](Expr span, Expr before) {
    Expr forEnds = (before != 0).select(extra, 0) +
                   (before == edges.bins - 1).select(extra, 0);
    return span + (before.to(f32) * density).to(e.getI32Type()) + forEnds;
  };
  sweep(
      spanCount + int64_t{!hasFewCells},
      [&](const Number &x) { return locateSpan(x).cell; },
      [&](Expr span, Expr before, Expr upTo) {
        Expr first = getFirstCell(span, before);
        spans.store(span,
                    hasFewCells
                        ? first << 16 | (getFirstCell(span + 1, upTo) - first)
                        : first);
      });
}

CellMap::Place CellMap::locate(const Number &x) const {
  Place span = locateSpan(x);
  Expr word = spans.load(span.cell);
  // Adding the whole word saves a mask. Its low half can carry the result to
  // the next span's first cell but no further, so the map still never
  // decreases.
  if (hasFewCells)
    return {(span.fraction.mulHigh(word << 16) + word) >> 16, {}};
  // Only edges that are out of order put a span before its neighbour.
  Expr count = spans.load(span.cell + 1).max(word) - word;
  return {word + span.fraction.mulHigh(count), span.fraction * count};
}
