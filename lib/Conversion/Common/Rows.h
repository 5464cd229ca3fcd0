//===- Rows.h - The definition of histo.segment -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_ROWS_H
#define HISTO_LIB_CONVERSION_COMMON_ROWS_H

#include "Common/FlatView.h"
#include "histo/IR/HistoOps.h"
#include "histo/Planning/Workload.h"

namespace mlir::histo {

/// Rows that lie somewhere among the elements of an array.
struct Matrix {
  Expr locate(Expr row, Expr column) const {
    return origin + row * rowStride + column * columnStride;
  }
  Expr load(Expr row, Expr column) const {
    return elements.load(locate(row, column));
  }
  void store(Expr row, Expr column, Expr value) const {
    elements.store(locate(row, column), value.to(elements.getElementType()));
  }

  Array elements;
  Expr origin, rowStride, columnStride;
};

/// One pass over the rows, which combines their elements into some totals.
struct Fold {
  /// The name of its kernels.
  StringRef role;
  SmallVector<Total, 2> totals;
  SmallVector<Matrix, 2> outputs;
  bool overwrites;
  /// An update for each total.
  std::function<SmallVector<Expr, 1>(Expr element, Expr bin, Expr column)>
      getUpdates;
};

/// What a device does for Rows.
class RowFolder {
public:
  virtual ~RowFolder() = default;

  virtual void fold(const Fold &fold) = 0;
  virtual void withRooms(ArrayRef<Room> rooms, RoomUser use) = 0;
  virtual void forEachTotal(function_ref<void(Expr bin, Expr column)> body) = 0;
};

/// The operands of a segment op, on memrefs.
class Rows {
public:
  Rows(Emitter &e, SegmentOp op);

  /// It is at least `bins` if the row is dropped.
  Expr readBin(Expr row) const {
    return toBin(e, ids.load(row), ids.view.elements);
  }

  /// Views a temporary that has a total for each element of the output.
  Matrix viewTotals(Array totals) const {
    return {totals, e.index(0), width, e.index(1)};
  }

  /// Emits the op as one fold or, for a deterministic sum, as two.
  void emit(RowFolder &folder) const;

  Emitter &e;
  RowMajor ids;
  Matrix input, output;
  Expr count, width, bins;
  SmallVector<Requirement> requirements;

private:
  Expr convert(Expr element) const;
  void sumInFixedPoint(RowFolder &folder, ArrayRef<Array> rooms) const;

  mutable SegmentOp op;
};

/// Whether the op is a float sum whose bits must not depend on any order.
bool sumsInFixedPoint(SegmentOp op);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_ROWS_H
