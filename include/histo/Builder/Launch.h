//===- Launch.h - A request for certain arrays ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_BUILDER_LAUNCH_H
#define HISTO_BUILDER_LAUNCH_H

// This header needs no LLVM, whose symbols the library keeps to itself.

#include "histo/Builder/Request.h"

namespace mlir::histo {

/// An array of any rank. Its sizes and strides must outlive this.
struct ArrayView {
  void *data;
  HistoType type;
  int32_t rank;
  /// In elements. The strides are null if it is contiguous.
  const int64_t *shape, *strides;
};

struct RequestOperands {
  /// Those on the samples' axes may have 1 for a size, or no axes.
  std::vector<ArrayView> arrays, tables;
  std::vector<double> numbers;
  /// The bins of each dimension, with their flow bins, or what the request
  /// says.
  std::vector<int64_t> sizes;
  /// The axes of the samples that the results keep, in the results' order.
  std::vector<int64_t> batch;
  bool accumulates = false, isOnGpu = false;
};

/// What a request comes to for certain operands. The function's parameters are
/// the arrays, the tables, the numbers, the sizes and the results, in that
/// order.
///
/// The samples' axes are put in the order of their strides, and merged where
/// they can be. So a transposed array runs the same function as a plain one.
struct HISTO_EXPORT RequestLaunch {
  struct Result {
    HistoType type;
    /// It is contiguous. These say where its sizes are in `resultSizes`.
    size_t first, rank;
  };

  /// Replaces all that this holds. Returns what is wrong, or else null.
  const char *bind(const Request &request, const RequestOperands &operands);

  Forms forms;
  /// A word for each scalar, and for each array its sizes and then its strides.
  std::vector<int64_t> words;
  std::vector<Result> results;
  std::vector<int64_t> resultSizes;
};

/// Whether an array's elements fill a stretch of memory, in any order of axes.
HISTO_EXPORT bool isDense(const ArrayView &array);

} // namespace mlir::histo

#endif // HISTO_BUILDER_LAUNCH_H
