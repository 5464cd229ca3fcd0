//===- Sorting.h - The arrays of histo.sort_by_bin --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_SORTING_H
#define HISTO_LIB_CONVERSION_COMMON_SORTING_H

#include "Common/FlatView.h"
#include "Common/IndexSpace.h"

namespace mlir::histo {

/// The sizes and the outputs of a sort on memrefs.
struct Sorting {
  Sorting(GenericSortOp op, const IndexSpace &space);
  Expr samples, bins, align;
  std::optional<RowMajor> counts, offsets, order, position;
  /// With these, every place fits in an i32.
  SmallVector<Requirement> requirements;
};

/// Does nothing if the op lacks that output.
inline void storeIfWanted(const std::optional<RowMajor> &output, Expr index,
                          Expr value) {
  if (output)
    output->store(index, value);
}

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_SORTING_H
