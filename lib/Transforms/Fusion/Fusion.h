//===- Fusion.h - The patterns of histo-fuse --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_TRANSFORMS_FUSION_FUSION_H
#define HISTO_LIB_TRANSFORMS_FUSION_FUSION_H

#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::histo {

/// Fails a pattern, and says why `op` stays apart from a histogram.
LogicalResult decline(Operation *op, PatternRewriter &rewriter,
                      const Twine &reason);

/// How to compute an element of a tensor from other operands.
struct Recipe {
  /// Each has a map from the indices of the tensor.
  SmallVector<std::pair<Value, AffineMap>> operands;
  /// Takes a signless scalar for each operand, and what stands for the tables.
  std::function<Value(OpBuilder &, ValueRange, const IRMapping &)> compute;
  /// The tensors that it gathers from.
  SetVector<Value> tables = {};
  /// Whether it only moves elements, so that doing it twice costs nothing.
  bool isFree = false;
  /// The dimensions of the tensor whose index it uses. `compute` takes those
  /// after the operands.
  SetVector<unsigned> indices = {};
};
FailureOr<Recipe> getRecipe(Value input, PatternRewriter &rewriter);

/// Whether `op` computes one integer of its result from each of its samples.
bool isElementwiseHistogram(GenericOp op);

inline bool isView(Operation *op) {
  return isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
             tensor::ExtractSliceOp>(op);
}

/// Whether fusion can leave nothing that needs `value` in memory.
bool isOnlyCounted(Value value);

/// Adds the patterns that clear views and concatenations out of the way of
/// `fuseProducer`.
void populateViewPatterns(RewritePatternSet &patterns);

/// Moves the elementwise op that makes an input into the region.
LogicalResult fuseProducer(StructuredOp op, PatternRewriter &rewriter);

/// Removes an input that another repeats.
LogicalResult removeRepeatedInput(StructuredOp op, PatternRewriter &rewriter);

/// Takes the size of an elementwise op's result from its operand.
LogicalResult resolveElementwiseDim(tensor::DimOp op,
                                    PatternRewriter &rewriter);

/// Joins `op` with another that reads the same input.
LogicalResult fuseSibling(GenericOp op, PatternRewriter &rewriter);

} // namespace mlir::histo

#endif // HISTO_LIB_TRANSFORMS_FUSION_FUSION_H
