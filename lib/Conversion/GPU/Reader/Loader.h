//===- Loader.h - The loads of one vector -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_READER_LOADER_H
#define HISTO_LIB_CONVERSION_GPU_READER_LOADER_H

#include "Common/Input.h"

namespace mlir::histo {

/// The samples that a thread gets from one vector load of each input.
struct Tile {
  SmallVector<Point> points;
  /// False if this thread has run out of input, and `points` are arbitrary.
  Expr mask;
};

/// Loads vectors of one batch entry. Issuing the loads and unpacking them are
/// two steps, so that a thread can have several in flight.
class Loader {
public:
  /// The mask of a tile, and then the result of each of its loads.
  using Loads = SmallVector<Expr>;

  /// A tile has the points of a vector from `firstPoint` on, and then the rest.
  Loader(Emitter &e, const Input &input, Expr entry, Expr firstPoint);

  /// What is the same for all of the entry's points. The rest is null.
  const Point &getFixed() const { return fixed; }

  /// The tile at a sample of the entry, where vectors lie across the entries.
  Loads loadAt(Expr sample) const;
  Tile unpack(ArrayRef<Expr> loads) const;

protected:
  /// The tile at `column + skipped` of `row`. It takes the registers of any
  /// `earlier` loads.
  Loads loadTile(const Input::Row &row, Expr column, Expr skipped, Expr mask,
                 ArrayRef<Expr> earlier = {}) const;

  Emitter &e;
  const Input &input;
  const Layout &layout;
  SmallVector<Expr> entry;
  Input::Row firstRow;

private:
  Expr loadElement(size_t source, Expr element, Expr mask) const;
  SmallVector<Expr> numberEntries(const Input::Stream &stream,
                                  Expr first) const;
  Expr loadVector(size_t source, Expr element, Expr mask, Expr earlier) const;
  Expr rotate(Expr words, const Source &source) const;

  Expr firstPoint;
  Point fixed;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_READER_LOADER_H
