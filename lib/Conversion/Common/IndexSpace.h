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
  IndexSpace(Emitter &e, GenericOp op);

  SmallVector<Expr> sizes;
  SmallVector<Requirement> requirements;
};

/// The indices that a map takes from a point of the index space.
SmallVector<Expr> project(AffineMap map, ArrayRef<Expr> point);

/// The row-major number of a position in the leading dimensions of `array`.
Expr linearize(Emitter &e, Array array, ArrayRef<Expr> position);

/// Emits an error unless `root` has only ops that the lowerings take: generic
/// ones and those after the count, on memrefs.
LogicalResult verifyReadyToLower(Operation *root);

/// Runs `body` if the requirements hold, and otherwise fails the call.
void requireArguments(Emitter &e, ArrayRef<Requirement> requirements,
                      Emitter::Body body);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_INDEXSPACE_H
