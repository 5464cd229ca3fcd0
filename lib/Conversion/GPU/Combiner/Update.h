//===- Update.h - What samples do to a bin ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_COMBINER_UPDATE_H
#define HISTO_LIB_CONVERSION_GPU_COMBINER_UPDATE_H

#include "GPU/Combiner/Totals.h"

namespace mlir::histo {

/// No bin has this number.
constexpr int64_t kNoBin = -1;

/// What one or more samples do to one bin.
struct Update {
  unsigned group;
  /// An i32. Under `mapping = flat` it is a key, and under `rows` a row.
  Expr bin;
  /// If not, `bin` and `state` may be poison.
  Expr keep;
  State state;
  /// The sample's place in its chunk.
  int64_t point = 0;
  /// The lanes that have an update at the same time.
  Expr lanes = {};
};

using UpdateHandler = function_ref<void(const Update &)>;

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_COMBINER_UPDATE_H
