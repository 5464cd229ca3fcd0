//===- Operands.h - What the host knows of an op ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_OPERANDS_H
#define HISTO_LIB_CONVERSION_COMMON_OPERANDS_H

#include "Common/Quantiles.h"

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

/// The sizes and the outputs of a sort on memrefs.
struct Sorting {
  Sorting(GenericSortOp op, const IndexSpace &space);
  Expr samples, bins, align;
  std::optional<RowMajor> counts, offsets, order, position, tileBins;
  /// With these, every place fits in an i32.
  SmallVector<Requirement> requirements;
};

/// Does nothing if the op lacks that output.
inline void storeIfWanted(const std::optional<RowMajor> &output, Expr index,
                          Expr value) {
  if (output)
    output->store(index, value);
}

/// The sizes and outputs of a generic op on memrefs, with its region set up as
/// far as it can be without reading an array.
struct Operands {
  Operands(Emitter &e, StructuredOp op, Processor processor);

  mutable StructuredOp op;
  IndexSpace space;
  Binner binner;
  /// An op that is not a histogram has one of these.
  std::optional<Quantiles> quantiles;
  std::optional<RowScan> scan;
  std::optional<Sorting> sorting;
  /// What must hold before anything is read or written.
  SmallVector<Requirement> requirements;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_OPERANDS_H
