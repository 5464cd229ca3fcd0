//===- Edges.h - Compare samples with explicit edges ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_EDGES_H
#define HISTO_LIB_CONVERSION_COMMON_EDGES_H

#include "Common/BinRule.h"

namespace mlir::histo {

/// The edges of a histo.range_bin. A sample's bin is the number of inner edges,
/// all but the first and the last, that are not above it.
class Edges {
public:
  /// A sample or an edge, in a form that compares exactly with both.
  struct Number {
    Expr value;
    /// What rounding `value` lost, if no one type holds samples and edges.
    Expr residual = {};
  };

  Edges(Emitter &e, RangeBinOp op);

  /// That there is the right number of edges, which the host can check.
  static Requirement checkSize(Emitter &e, RangeBinOp op);
  static Requirement requireOrder(Expr holds) {
    return {holds, "edges must not decrease or be NaN"};
  }

  Number operator[](Expr position) const;
  Expr isAtMost(const Number &a, const Number &b) const;
  Expr isInOrder(Expr bin) const {
    Number lower = (*this)[bin];
    return isAtMost(lower, (*this)[bin + 1]);
  }

  /// A float that never decreases as `number` grows.
  Expr approximate(const Number &number) const;

  /// The number of inner edges, from the first on, that are `isBelow`.
  Expr bisect(function_ref<Expr(const Number &)> isBelow) const;

  /// Adds the handling of the ends to a way to count the inner edges.
  BinRule makeRule(const Requirement &valid,
                   const std::function<Expr(const Number &)> &findBin) const;

  /// A kernel may replace this with a copy in shared memory.
  Array values;
  /// An i32.
  Expr bins;

private:
  Number convert(Expr scalar, bool isSigned) const;

  Emitter &e;
  mutable RangeBinOp op;
  Type type;
  bool isSignedType = true;
  bool needsResidual = false;
};

/// Maps a number to a cell of a table over the inner edges; the outer ones are
/// often far away. It is linear or logarithmic, whichever centres the median.
class CellMap {
public:
  CellMap(Emitter &e, const Edges &edges, Expr cells) : e(e), cells(cells) {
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
    scale = Scale(length, warp(high) - start, low.getType());
  }

  /// From 0 to the number of cells.
  Expr measure(Expr real) const {
    return scale(warp(real) - start).max(0).min(length);
  }
  Expr getCell(Expr position) const {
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
  Expr cells, isLogarithmic, start, length;
  Scale scale;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_EDGES_H
