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
#include "llvm/ADT/SmallBitVector.h"

namespace mlir {
class RewriterBase;
} // namespace mlir

namespace mlir::histo {

/// A group of histo.generic together with its outputs.
struct OutputGroup {
  AffineMap batchMap;
  ArrayRef<Combiner> combiners;
  OperandRange outputs;

  unsigned getNumBatchDims() const { return batchMap.getNumResults(); }
  /// Whether the order of the updates can change an output.
  bool hasFloatSum() const;
  /// The sizes of the binned dimensions.
  ArrayRef<int64_t> getBinShape() const {
    return cast<ShapedType>(outputs.front().getType())
        .getShape()
        .drop_front(getNumBatchDims());
  }
};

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

} // namespace mlir::histo

/// The ops that take inputs, outputs and a plan.
#define HISTO_NAMED_OPS BincountOp, CountNonzeroOp, EvenOp, MinMaxOp, RangeOp
#define HISTO_HISTOGRAM_OPS GenericOp, HISTO_NAMED_OPS
/// The ops that have one more step than a count, and lowerings of their own.
#define HISTO_AFTER_COUNT_OPS QuantileOp, ScanOp, SegmentOp, SortByBinOp
#define HISTO_ARRAY_OPS HISTO_HISTOGRAM_OPS, HISTO_AFTER_COUNT_OPS

#define GET_OP_CLASSES
#include "histo/HistoOps.h.inc"

namespace mlir::histo {

/// Whether `op` is one that histo lowers to loops or kernels.
inline bool isLowerable(Operation *op) {
  return isa<GenericOp, HISTO_AFTER_COUNT_OPS>(op);
}

/// Replaces `op` with one that has only some outputs, and the groups that those
/// are in. It fails, and changes nothing, if the op depends on another output.
FailureOr<GenericOp> keepOutputs(RewriterBase &rewriter, GenericOp op,
                                 function_ref<bool(unsigned output)> isKept);

} // namespace mlir::histo

#endif // HISTO_IR_HISTOOPS_H
