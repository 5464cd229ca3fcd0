//===- RowScan.h - What a scan reads and writes -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_ROWSCAN_H
#define HISTO_LIB_CONVERSION_COMMON_ROWSCAN_H

#include "Common/Binner.h"
#include "Common/FlatView.h"

namespace mlir::histo {

/// The rows of a scan on memrefs. A row is given by its row-major number.
class RowScan {
public:
  RowScan(GenericScanOp op, const IndexSpace &space);

  /// A sample as a sum, or zero past the end of the input's row.
  Expr read(SampleReader reader, Expr column) const;
  /// Stores what the op wants of the sums without and with that element.
  void write(Expr row, Expr column, Expr before, Expr element) const;
  /// Scans a whole row in a plain loop.
  void scanInOrder(SampleReader reader, Expr row) const;

  Emitter &e;
  RowMajor output;
  /// Of the sums.
  Type type;
  SmallVector<Requirement> requirements;

private:
  bool isExclusive;
  /// The samples of a row.
  Expr length;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_ROWSCAN_H
