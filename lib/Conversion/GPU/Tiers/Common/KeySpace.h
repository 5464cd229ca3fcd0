//===- KeySpace.h - The bins of all groups in one sequence ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_KEYSPACE_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_KEYSPACE_H

#include "GPU/Tiers/Common/Kernel.h"

namespace mlir::histo {

/// For ops that only count. The keys of each group follow those of the one
/// before, and are i32s.
class KeySpace {
public:
  explicit KeySpace(Kernel &kernel);

  /// A key for each point and group of a tile, or `dropped`.
  SmallVector<Expr> getKeys(const Tile &tile, Expr dropped) const;

  /// Adds a signed i32 to the outputs, unless `key` is past the last.
  void add(Expr key, Expr count) const;

private:
  Kernel &kernel;
  Emitter &e;
  SmallVector<Expr> firstKeys;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_KEYSPACE_H
