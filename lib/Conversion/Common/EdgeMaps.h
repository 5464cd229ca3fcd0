//===- EdgeMaps.h - From a number to the edges near it ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Both maps take a number to a place by a function that never decreases. So
// whatever the rounding, a sample is above the edges that map to an earlier
// place, and below those that map to a later one. They cover only the inner
// edges, as the outer ones are often far away.
//
// Edges that are out of order give wrong places, but none out of bounds.
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_EDGEMAPS_H
#define HISTO_LIB_CONVERSION_COMMON_EDGEMAPS_H

#include "Common/Edges.h"

namespace mlir::histo {

/// For edges that are so even that scaling takes each nearest to its own
/// number.
class EvenMap {
public:
  EvenMap(Emitter &e, const Edges &edges);

  /// How far scaling takes an inner edge from its number, in bins, as an f32.
  /// It is never NaN.
  Expr getError(Expr edge) const;
  /// Whether the map may be used, given the largest error.
  Expr applies(Expr error) const;
  /// Given that error, it loads no edge for a number that is far from all.
  Expr findBin(const Edges::Number &x, Expr error = {}) const;

  /// A kernel may point these at a copy.
  Edges edges;

private:
  /// In bins from the first inner edge, up to the last, as an f32.
  Expr measure(const Edges::Number &x) const;

  Emitter &e;
  Expr start, length, reciprocal;
};

/// Cuts the number line into cells that each have about as many edges, whatever
/// their spacing.
///
/// Read as an integer, a float is its place among all floats. Even, logarithmic
/// and signed edges are all smooth in that. So those places are cut into equal
/// *spans*, and each span into as many equal cells as its edges call for.
class CellMap {
public:
  /// Gives a number's item in some sequence, which never decreases with it.
  using Locator = function_ref<Expr(const Edges::Number &)>;
  /// Takes an item, and the inner edges before it and up to its end.
  using Visitor = function_ref<void(Expr item, Expr before, Expr upTo)>;
  /// Visits so many items. Each processor has its own way.
  using Sweep = function_ref<void(Expr items, Locator, Visitor)>;

  /// `spans` has room for i32s, and there are at least 16 `cells`. A map of at
  /// most 65,535 may say so, and then takes one load for a span instead of two.
  CellMap(Emitter &e, const Edges &edges, Array spans, Expr cells,
          bool hasFewCells);

  void fillSpans(Sweep sweep) const;

  struct Place {
    Expr cell;
    /// How far into the cell, in units of 2^-32, unless there are few cells.
    Expr fraction;
  };
  Place locate(const Edges::Number &x) const;

private:
  Expr getKey(const Edges::Number &x) const;
  /// The same for spans.
  Place locateSpan(const Edges::Number &x) const;

  Emitter &e;
  Edges edges;
  /// Each has its first cell and, if there are few, its cells in the low half.
  Array spans;
  Expr cells, spanCount;
  bool hasFewCells;
  /// The keys that the spans cover, and the low bits that must go for an offset
  /// among those to fit in an i32.
  Expr bottom, top, lostBits;
  /// The spans for each such offset, in units of 2^-32.
  Expr multiplier;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_EDGEMAPS_H
