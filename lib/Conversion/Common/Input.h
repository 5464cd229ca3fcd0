//===- Input.h - The inputs as rows of vectors ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_INPUT_H
#define HISTO_LIB_CONVERSION_COMMON_INPUT_H

#include "Common/FlatView.h"
#include "histo/Planning/Layout.h"

namespace mlir::histo {

/// An element of each input, and then the batch entry in each group.
using Point = SmallVector<Expr, 2>;

/// The inputs as the host describes them: for each batch entry, rows along the
/// innermost dimension. Most of a row is aligned vectors. The head before them
/// and the tail after them are loaded an element at a time. Where a vector lies
/// across several entries, they count as one.
class Input {
public:
  /// A source of the layout. One that numbers entries has no elements.
  struct Stream {
    FlatView view;
    /// For each dimension, innermost first.
    SmallVector<Expr> strides;
    /// From one point of a vector to the next.
    Expr pointStride;
  };

  struct Row {
    /// The element of each stream where the row starts.
    SmallVector<Expr> starts;
    /// The points before the first vector, if the row is that long.
    Expr head;
  };

  /// `loopSizes` has the size of each loop of `op`.
  Input(Emitter &e, StructuredOp op, const Layout &layout,
        ArrayRef<Expr> loopSizes);

  /// The index of `entry` in each dimension that is not walked.
  SmallVector<Expr> locateEntry(Expr entry) const;

  /// Splits `index` into a place among `perRow`, and the position of the row in
  /// the other dimensions that are walked.
  SmallVector<Expr> locateRow(Expr index, Expr perRow) const;

  /// An empty `position` is that of the entry's first row.
  Row getRow(ArrayRef<Expr> position, ArrayRef<Expr> entry) const;

  /// The row that has a sample of `entry`, and the sample's column.
  std::pair<Row, Expr> locateSample(Expr entry, Expr sample) const;
  /// Loads one point, which must be inside the row.
  Point load(const Row &row, Expr column) const;
  Point load(Expr entry, Expr sample) const {
    auto [row, column] = locateSample(entry, sample);
    return load(row, column);
  }

  /// The vectors that `row` really has: `vectorsPerRow`, or one fewer.
  Expr countVectors(const Row &row) const;

  /// The number that `group` has for a point of `entry`.
  Expr getNumberInGroup(unsigned group, Expr entry, Expr point) const;
  /// The same for the first point, in an op that has one group.
  Expr getNumber(Expr entry) const {
    return getNumberInGroup(0, entry, e.index(0));
  }

  /// The place of a column in the layout's cycle, as an i32.
  Expr getPhase(Expr column) const;

  bool isOneRow() const { return layout.numWalked == 1; }
  Expr getColumns() const { return sizes.front(); }

  const Layout &layout;
  const unsigned numInputs, numGroups;
  SmallVector<Stream> streams;
  /// For each dimension, innermost first.
  SmallVector<Expr> sizes;
  Expr entries;
  /// The columns of the layout's cycle as an i32, if it has one.
  Expr period;
  /// What a kernel needs of the arrays.
  SmallVector<Requirement, 1> requirements;

  /// The rest are for one entry.
  Expr samples;
  /// The most vectors in a row, and in all rows; and the same for the elements
  /// of heads and tails.
  Expr vectorsPerRow, vectors;
  Expr scalarsPerRow, scalars;

private:
  void joinRows();
  void joinEntries();
  void cutRows();
  Expr isAligned(const Row &row) const;

  Emitter &e;
  /// 2^64 / period, rounded down.
  Expr reciprocal;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_INPUT_H
