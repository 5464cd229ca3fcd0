//===- Verification.h - Checks that all histogram ops share ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_IR_VERIFICATION_H
#define HISTO_LIB_IR_VERIFICATION_H

#include "histo/IR/HistoOps.h"

namespace mlir::histo {

/// Checks that the arrays are all tensors or all memrefs, of a supported rank.
LogicalResult verifyArrays(Operation *op);

/// The checks of a generic op, in this order. The outputs' ranks are checked
/// before the index space, and a group's clause of the yield after the region.
LogicalResult verifyInputs(StructuredOp op);
LogicalResult verifyIndexSpace(StructuredOp op);
LogicalResult verifyRegion(StructuredOp op);
LogicalResult verifyClause(StructuredOp op, unsigned group, size_t indices,
                           ArrayRef<Type> updates);

/// The types that the arrays' elements have in a region.
SmallVector<Type> getScalarTypes(ValueRange arrays);

/// `array` may be null.
LogicalResult verifyShape(Operation *op, StringRef role, Value array,
                          ArrayRef<int64_t> expected);

/// Checks the axes that an op counts over, in an input of that rank.
LogicalResult verifyAxes(Operation *op, int64_t rank,
                         std::optional<ArrayRef<int64_t>> axes);

/// Checks a number of bins, which may be dynamic.
LogicalResult verifyBinCount(Operation *op, int64_t bins);

/// Checks the edges of a number of bins, which may be dynamic.
LogicalResult verifyEdges(Operation *op, Value edges, int64_t bins);

} // namespace mlir::histo

#endif // HISTO_LIB_IR_VERIFICATION_H
