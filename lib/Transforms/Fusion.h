//===- Fusion.h - The patterns of histo-fuse --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_TRANSFORMS_FUSION_H
#define HISTO_LIB_TRANSFORMS_FUSION_H

#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::histo {

/// Fails a pattern, and says why `op` stays apart from a histogram.
LogicalResult decline(Operation *op, PatternRewriter &rewriter,
                      const Twine &reason);

/// Moves the elementwise op that makes an input into the region.
LogicalResult fuseProducer(GenericOp op, PatternRewriter &rewriter);

/// Removes an input that another repeats.
LogicalResult removeRepeatedInput(GenericOp op, PatternRewriter &rewriter);

/// Takes the size of an elementwise op's result from its operand.
LogicalResult resolveElementwiseDim(tensor::DimOp op,
                                    PatternRewriter &rewriter);

/// Joins `op` with another that reads the same input.
LogicalResult fuseSibling(GenericOp op, PatternRewriter &rewriter);

} // namespace mlir::histo

#endif // HISTO_LIB_TRANSFORMS_FUSION_H
