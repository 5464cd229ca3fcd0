//===- RowScan.h - The definition of histo.scan -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_ROWSCAN_H
#define HISTO_LIB_CONVERSION_COMMON_ROWSCAN_H

#include "Common/Emitter.h"
#include "histo/IR/HistoOps.h"

namespace mlir::histo {

/// The rows of a scan on memrefs. A row is given by its number.
class RowScan {
public:
  RowScan(Emitter &e, ScanOp op);

  /// An element as a sum, or zero past the end of the input's row.
  Expr read(Expr row, Expr column) const;
  /// Stores what the op wants of the sums without and with that element.
  void write(Expr row, Expr column, Expr before, Expr element) const;
  /// Scans a whole row in a plain loop.
  void scanInOrder(Expr row) const;

  Type type;
  /// Of the output.
  Expr rows, columns;
  SmallVector<Requirement> requirements;

private:
  SmallVector<Expr> locate(Expr row, Expr column) const;

  Emitter &e;
  Array input, output;
  bool isExclusive, isSigned;
  Expr length;
  /// The sizes that a row's number stands for, innermost first.
  SmallVector<Expr> radices;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_ROWSCAN_H
