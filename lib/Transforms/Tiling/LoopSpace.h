//===- LoopSpace.h - The loops that an op can be tiled along ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_TRANSFORMS_TILING_LOOPSPACE_H
#define HISTO_LIB_TRANSFORMS_TILING_LOOPSPACE_H

#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::histo {

/// The loops of a named or a generic op, and the arrays that run along them.
/// The loops of a named op are the dimensions of its input.
struct LoopSpace {
  static LoopSpace get(Operation *op);

  struct Array {
    OpOperand *operand;
    /// A dimension that runs along no loop, such as the bins, has the constant
    /// 0.
    AffineMap map;
  };

  OpFoldResult getSize(OpBuilder &builder, unsigned loop) const;
  const Array &getOutput(unsigned result) const {
    return ArrayRef(arrays).take_back(numOutputs)[result];
  }
  /// How many of the outputs have a dimension along `loop`.
  unsigned countKeepers(unsigned loop) const;

  /// Whether the first tile of `loop` overwrites what the others add to. Such a
  /// loop has one tile even if it has no samples.
  bool clears(unsigned loop) const {
    return overwrites && !staysWhole[loop] && countKeepers(loop) == 0;
  }
  /// The sizes of a tile, with 0 for such a tile that has no samples.
  SmallVector<OpFoldResult> clipTile(OpBuilder &builder,
                                     ArrayRef<OpFoldResult> sizes) const;

  /// The outputs come last.
  SmallVector<Array> arrays;
  unsigned numOutputs = 0;
  bool overwrites = true;
  /// Has a bit for each loop. Tiling one that is set would change the results.
  llvm::SmallBitVector staysWhole;
};

/// The part of an array that a tile covers, with all of any bins.
SmallVector<Range> getTileRanges(OpBuilder &builder,
                                 const LoopSpace::Array &array,
                                 ArrayRef<OpFoldResult> offsets,
                                 ArrayRef<OpFoldResult> sizes);

void attachPartialReductionModel(MLIRContext &context);

} // namespace mlir::histo

#endif // HISTO_LIB_TRANSFORMS_TILING_LOOPSPACE_H
