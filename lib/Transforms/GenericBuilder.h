//===- GenericBuilder.h - Put a histo.generic together ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_TRANSFORMS_GENERICBUILDER_H
#define HISTO_LIB_TRANSFORMS_GENERICBUILDER_H

#include "histo/IR/HistoOps.h"
#include "mlir/IR/Builders.h"

namespace mlir::histo {

/// The `numRowDims` of an output, given which of its dimensions are batch
/// dimensions. Empty if one of those lies between two binned ones.
std::optional<unsigned> countRowDims(ArrayRef<bool> isBatch);

/// Collects the operands of a generic op while its region is built. The IR does
/// not change until `create`.
class GenericBuilder {
public:
  using Loops = SmallVector<unsigned>;

  struct Group {
    Loops batch;
    SmallVector<Value> bin;
    /// Null if every sample is kept.
    Value keep;
    SmallVector<Value> outputs, updates;
    SmallVector<Combiner> combiners;
    unsigned numRowDims = 0;
  };

  /// Creates a histogram before `anchor` that has an entry for each element of
  /// `output`, and so is elementwise. `compute` takes an element of each input.
  static GenericOp createElementwise(
      Operation *anchor, ValueRange inputs, Value output, Combiner combiner,
      function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> compute);

  /// The index space starts with `numLoops` loops.
  GenericBuilder(Location loc, unsigned numLoops);

  unsigned addLoop() { return numLoops++; }
  /// These return what stands for `array` in the region.
  Value addInput(Value array, ArrayRef<unsigned> loops);
  Value addParam(Value array);
  /// An array of rank 0, or one with an element for each entry of `batch`.
  Value addBound(Value array, ArrayRef<unsigned> batch);

  /// The bin that an element of an array of ids names.
  Value toBin(Value id, Value array);
  /// NaN is not zero, and negative zero is.
  Value isNonZero(Value sample);
  /// Either may be null, which stands for true.
  Value conjoin(Value lhs, Value rhs);

  /// Creates a histogram just before `anchor`.
  GenericOp create(Operation *anchor);

  /// Creates a scan, a sort or a quantile there instead. Of its one group, only
  /// what the region yields matters. `build` takes the inputs, the parameters
  /// and the maps.
  Operation *
  create(Operation *anchor,
         function_ref<Operation *(ValueRange, ValueRange, ArrayAttr)> build);

  /// Inserts into the region.
  ImplicitLocOpBuilder b;
  SmallVector<Value> inputs;
  std::vector<Group> groups;

private:
  AffineMap getMap(ArrayRef<unsigned> loops) const {
    return AffineMap::getMultiDimMapWithTargets(numLoops, loops,
                                                b.getContext());
  }

  unsigned numLoops;
  SmallVector<Loops> inputLoops;
  SmallVector<Value> params;
  Region region;
};

} // namespace mlir::histo

#endif // HISTO_LIB_TRANSFORMS_GENERICBUILDER_H
