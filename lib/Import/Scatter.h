//===- Scatter.h - Other projects' scatters ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_IMPORT_SCATTER_H
#define HISTO_LIB_IMPORT_SCATTER_H

#include "StableHLO/StableHLO.h"

namespace mlir::histo {

/// Whether `op` is the scatter of StableHLO, of torch-mlir or of IREE.
bool isForeignScatter(Operation *op);

/// A scatter of one tensor into one tensor, in StableHLO's terms.
struct Scatter {
  /// It is empty unless `op` is such a scatter, and is well formed.
  static std::optional<Scatter> match(Operation *op);

  Value output, indices, updates;
  BlockArgument old, update;
  /// The dimension of the indices that runs along one index; their rank if each
  /// is a scalar.
  int64_t vectorDim;
  /// For each component of an index, its dimension of the output.
  Dims indexedDims;
  /// Pairs of dimensions that the output and the indices share.
  Dims outputBatchDims, indicesBatchDims;
  /// The dimensions of the updates that the indices do not have.
  Dims windowDims;
  /// For each of those, its dimension of the output.
  Dims outputWindowDims = {};
};

} // namespace mlir::histo

#endif // HISTO_LIB_IMPORT_SCATTER_H
