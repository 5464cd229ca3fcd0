//===- Input.h - The inputs of an op as rows of chunks ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_INPUT_H
#define HISTO_LIB_CONVERSION_GPU_INPUT_H

#include "Common/Emitter.h"
#include "histo/Planning/Layout.h"

namespace mlir::histo {

/// The inputs as the host describes them: rows that run along the innermost
/// dimension. A row is a run of chunks that vector loads can read, between the
/// few points, *stragglers*, that come before the first and after the last.
class Input {
public:
  /// A source of the layout.
  struct Stream {
    /// All of it, in one dimension.
    Array elements;
    /// Of the first element, in bytes.
    Expr address;
    /// The element where the first point starts.
    Expr origin;
    /// For each dimension, innermost first.
    SmallVector<Expr> strides;
  };

  struct Row {
    /// The element of each stream where the row starts.
    SmallVector<Expr> starts;
    /// The points before the first chunk, if the row is that long.
    Expr head;
  };

  /// `loopSizes` has the size of each loop of `op`.
  Input(Emitter &e, GenericOp op, const Layout &layout,
        ArrayRef<Expr> loopSizes);

  /// `position` has an index for each of the outer dimensions.
  Row getRow(ArrayRef<Expr> position) const;

  /// The chunks that `row` really has: `chunksPerRow`, or one fewer.
  Expr countChunks(const Row &row) const;

  /// Splits `index` into a place among `perRow` and the position of the row.
  SmallVector<Expr> delinearize(Expr index, Expr perRow) const;

  /// The chunks that each of `blocks` blocks reads: whole loads of a warp.
  Expr getShare(Expr blocks) const;

  bool isOneRow() const { return sizes.size() == 1; }
  Expr getColumns() const { return sizes.front(); }

  const Layout &layout;
  SmallVector<Stream> streams;
  /// For each dimension, innermost first.
  SmallVector<Expr> sizes;
  Expr samples;
  /// The most that a row has, and that times the rows.
  Expr chunksPerRow, chunks;
  Expr stragglersPerRow, stragglers;

private:
  void joinRows();
  void cutRows();
  Expr isAligned(const Row &row) const;

  Emitter &e;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_INPUT_H
