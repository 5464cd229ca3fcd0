//===- Sorting.h - StableHLO's sorts ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_IMPORT_SORTING_H
#define HISTO_LIB_IMPORT_SORTING_H

#include "StableHLO/StableHLO.h"

namespace mlir::histo {

/// The dimension that a `stablehlo.sort` sorts along, if it puts the elements
/// of its first operand in ascending order, with any NaN last.
std::optional<int64_t> matchAscendingSort(Operation *op);

/// Builds the results of a sort of lists by integer keys, 16 bits at a time. It
/// builds and returns nothing for any other sort.
SmallVector<Value> importSort(Operation *op);

/// The least and the greatest value that integers can have.
struct Interval {
  /// What the ops that make `array` show about it. It is empty unless they
  /// are all within 2^30 of zero.
  static std::optional<Interval> find(Value array);

  int64_t size() const { return most - least + 1; }

  int64_t least, most;
};

} // namespace mlir::histo

#endif // HISTO_LIB_IMPORT_SORTING_H
