//===- Search.h - A search among edges --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_IMPORT_SEARCH_H
#define HISTO_LIB_IMPORT_SEARCH_H

#include "mlir/IR/Builders.h"

namespace mlir::histo {

/// For each sample, the number of edges that are below it.
struct Search {
  /// Builds that array before `anchor`. The edges need not be in order: it then
  /// has what JAX's bisection would find.
  Value create(Operation *anchor) const;

  Value samples;
  /// A list, or a row for each entry of a batch.
  Value edges;
  /// For each dimension of the edges but the last, that of the samples.
  SmallVector<int64_t> batchDims;
  /// Whether an edge that equals a sample is not counted.
  bool isStrict;
  /// Whether NaN is above all numbers. Otherwise it is not ordered, and the
  /// edges are a list.
  bool isNanGreatest;
  /// The type of the result's elements: an integer of 32 or 64 bits.
  Type countType;
};

} // namespace mlir::histo

#endif // HISTO_LIB_IMPORT_SEARCH_H
