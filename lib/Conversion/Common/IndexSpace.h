//===- IndexSpace.h - The run-time shape of an op -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_INDEXSPACE_H
#define HISTO_LIB_CONVERSION_COMMON_INDEXSPACE_H

#include "Common/Emitter.h"
#include "histo/IR/HistoOps.h"

namespace mlir::histo {

/// The size of each loop of a bufferized op, and what its operands must meet
/// for those sizes to be safe.
struct IndexSpace {
  IndexSpace(Emitter &e, StructuredOp op);

  /// The points that these loops span.
  Expr countPoints(const llvm::SmallBitVector &loops) const;
  Expr countPoints() const {
    return countPoints(llvm::SmallBitVector(sizes.size(), true));
  }

  Emitter &e;
  SmallVector<Expr> sizes;
  SmallVector<Requirement> requirements;
};

/// The sizes of a group's outputs. A *key* is the row-major number of one of
/// their elements. A *row* is what one bin of one batch entry holds: a single
/// element, unless the group has row dimensions.
struct OutputShape {
  OutputShape(Emitter &e, StructuredOp op, unsigned group);

  /// These take the row-major number of a batch entry, and compute in its type.
  Expr getRow(Expr entry, ArrayRef<Expr> bin) const;
  Expr getKey(Expr entry, Expr row) const;

  SmallVector<Expr> binShape;
  /// The bins of one entry, the elements of a row, and all rows and keys.
  Expr bins, rowSize, rows, keys;
  /// Whether batch dimensions come before the bins.
  bool hasLeadingDims;
};

/// The indices that a map takes from a point of the index space.
SmallVector<Expr> project(AffineMap map, ArrayRef<Expr> point);

/// The row-major number of a batch entry of `group`, given its indices.
Expr getEntry(Emitter &e, const OutputGroup &group, ArrayRef<Expr> indices);

/// Emits an error unless `root` has only ops that the lowerings take: generic
/// ones, on memrefs.
LogicalResult verifyReadyToLower(Operation *root);

/// What stands for a result that a fault has touched: NaN, or an integer with
/// only its top bit set.
Expr getMark(Emitter &e, Type type);

/// Runs `body` if the requirements hold, and otherwise fails the call.
void requireArguments(Emitter &e, ArrayRef<Requirement> requirements,
                      Emitter::Body body);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_INDEXSPACE_H
