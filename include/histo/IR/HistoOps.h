//===- HistoOps.h - The ops that programs contain -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_IR_HISTOOPS_H
#define HISTO_IR_HISTOOPS_H

#include "histo/IR/EvenBinning.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallBitVector.h"

namespace mlir {
class RewriterBase;
} // namespace mlir

namespace mlir::histo {

class YieldOp;

/// Outputs that share a bin. Their dimensions are the leading batch dimensions,
/// the binned ones, and then the row's, which are batch dimensions too. The
/// output of a scan or a quantile counts as having one binned dimension.
struct OutputGroup {
  AffineMap batchMap;
  /// Only a histogram has these.
  ArrayRef<Combiner> combiners;
  OperandRange outputs;
  unsigned numRowDims = 0;

  ArrayRef<int64_t> getShape() const {
    return cast<ShapedType>(outputs.front().getType()).getShape();
  }
  unsigned getNumBatchDims() const { return batchMap.getNumResults(); }
  unsigned getFirstBinDim() const { return getNumBatchDims() - numRowDims; }
  ArrayRef<int64_t> getBinShape() const {
    return getShape().drop_front(getFirstBinDim()).drop_back(numRowDims);
  }
  /// The dimension of the outputs that a result of `batchMap` indexes.
  unsigned getOutputDim(unsigned batchDim) const {
    return batchDim + (batchDim < getFirstBinDim() ? 0 : getBinShape().size());
  }
  /// Puts something for each batch dimension, and for each binned one, in the
  /// order of the outputs' dimensions.
  template <typename T>
  SmallVector<T> arrange(ArrayRef<T> batch, ArrayRef<T> bin) const {
    SmallVector<T> all(batch);
    all.insert(all.begin() + getFirstBinDim(), bin.begin(), bin.end());
    return all;
  }
  /// The loops that run along a row.
  llvm::SmallBitVector getRowLoops() const;
  /// Whether the order of the updates can change an output.
  bool hasFloatSum() const;
};

/// A dimension of an operand, and the loop that runs along it.
struct IndexedDim {
  int64_t getSize() const {
    return cast<ShapedType>(array.getType()).getDimSize(dim);
  }

  Value array;
  unsigned dim, loop;
};

/// Whether a quantile may lie between two samples.
inline bool interpolates(QuantileMethod method) {
  return method < QuantileMethod::Lower;
}

/// Whether a total of this type is combined in f32, and rounded once.
inline bool isHalfFloat(Type type) { return type.isF16() || type.isBF16(); }

/// The type of the updates that an output takes.
Type getUpdateType(Value output);

/// The plan of any of histo's ops, or null. A word such as `plan gather` is
/// short for a plan of one variant.
PlanAttr expandPlan(Operation *op);

/// The axes of a named op's input that it does not count over, in order.
SmallVector<unsigned> getBatchAxes(int64_t rank,
                                   std::optional<ArrayRef<int64_t>> axes);

/// Whether an op can take an array of this type as an input or a parameter.
bool isSampleArray(Type type);

/// The label of the canonicalizations that remove an op with no samples.
constexpr StringLiteral kEmptyInputPatterns = "histo-empty-input";

/// Whether a GPU computes exactly what a CPU does for `op`, in a region.
bool isPortable(Operation *op);

/// Whether a GPU can run `op` in a region, if only by calling its math library.
bool runsOnGpu(Operation *op);

/// Whether `root`, or any op inside it, is wanted.
bool containsOp(Operation *root, function_ref<bool(Operation *)> isWanted);

/// `values` and all that they are computed from: anywhere, or by ops inside
/// `scope`. Upstream's backward slice recurses, so a long chain would overflow
/// the stack.
SetVector<Value> collectSources(ValueRange values, Operation *scope = nullptr);

} // namespace mlir::histo

#define HISTO_NAMED_HISTOGRAMS                                                 \
  BincountOp, CountNonzeroOp, EvenOp, MinMaxOp, RangeOp
#define HISTO_NAMED_OPS                                                        \
  HISTO_NAMED_HISTOGRAMS, QuantileOp, ScanOp, SegmentOp, SortByBinOp
/// All the ops that read arrays and write their outputs.
#define HISTO_ARRAY_OPS                                                        \
  HISTO_NAMED_OPS, GenericOp, GenericQuantileOp, GenericScanOp, GenericSortOp

#include "histo/HistoInterfaces.h.inc"

#define GET_OP_CLASSES
#include "histo/HistoOps.h.inc"

namespace mlir::histo {

/// Replaces `op` with one that has only some outputs, and the groups that those
/// are in. It fails, and changes nothing, if the op depends on another output.
FailureOr<GenericOp> keepOutputs(RewriterBase &rewriter, GenericOp op,
                                 function_ref<bool(unsigned output)> isKept);

} // namespace mlir::histo

#endif // HISTO_IR_HISTOOPS_H
