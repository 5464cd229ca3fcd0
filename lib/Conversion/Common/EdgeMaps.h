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

private:
  /// In bins from the first inner edge, up to the last.
  Expr measure(const Edges::Number &x) const;

  Emitter &e;
  Edges edges;
  Expr start, length, factor;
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

  /// Fills `spans`, a power of two of i32s. There are from 4 to 65,535 `cells`.
  CellMap(Emitter &e, const Edges &edges, Array spans, Expr cells, Sweep sweep);

  struct Place {
    Expr cell;
    /// How far into the cell, in units of 2^-32.
    Expr fraction;
  };
  Place locate(const Edges::Number &x) const;

private:
  Expr getKey(const Edges::Number &x) const;
  /// From 0 at the start of the first span to 2^32 at the end of the last.
  Expr measure(const Edges::Number &x) const;

  Emitter &e;
  Edges edges;
  /// Each has its first cell in the high half, and its cells in the low.
  Array spans;
  /// The keys that the spans cover, and what takes those to 32 bits.
  Expr bottom, top, droppedBits, multiplier;
  Expr spanBits;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_EDGEMAPS_H
