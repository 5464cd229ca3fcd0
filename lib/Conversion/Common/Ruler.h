//===- Ruler.h - Even cells over explicit edges -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_RULER_H
#define HISTO_LIB_CONVERSION_COMMON_RULER_H

#include "Common/Edges.h"

namespace mlir::histo {

/// Spans the inner edges, since the outer ones are often far away. It is linear
/// or logarithmic, whichever puts the median edge nearer to its middle.
class Ruler {
public:
  Ruler(Emitter &e, const Edges &edges, Expr cells) : e(e), cells(cells) {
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

#endif // HISTO_LIB_CONVERSION_COMMON_RULER_H
