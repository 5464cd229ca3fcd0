//===- Raising.h - What the raising patterns share --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_IMPORT_RAISING_H
#define HISTO_LIB_IMPORT_RAISING_H

#include "Transforms/Arrays.h"
#include "Transforms/GenericBuilder.h"

#include <map>

namespace mlir::histo {

struct RaisingOptions {
  /// Whether float sums that have an order may be added in any other.
  bool reassociate;
  /// Whether no two memref arguments of a function overlap.
  bool distinctArguments;
};

/// Why something stays as it is; empty if it was raised.
using Refusal = std::optional<std::string>;

/// Marks an op that raising has to leave as it is.
void keepUnraised(Operation *op);
bool isKeptUnraised(Operation *op);

/// What a scatter does to the old value of a bin.
struct Combination {
  /// Builds what is combined with a bin, from the copy of `update` in `values`.
  Value createUpdate(ImplicitLocOpBuilder &b, const IRMapping &values) const;

  Combiner combiner;
  Value update;
  /// Whether the result depends on an order that the IR does not give up.
  bool isOrdered = false;
  /// Whether the update is subtracted. The combiner then adds its negation.
  bool subtracts = false;
};

/// Matches `result = combine(old, update)` for totals of type `element`, where
/// nothing else uses `old` or `result`.
Refusal matchCombination(Value result, Value old, Type element,
                         Combination &combination);

/// Whether histo can total `output` like this. It can total f16 and bf16 only
/// through `createHistogram`.
Refusal checkOutput(Value output, const Combination &combination,
                    const RaisingOptions &options);
Refusal checkInput(Value array);

/// For some dimensions of an output, the loop that runs along each.
using BatchLoops = std::map<int64_t, unsigned>;

/// Creates the op before `anchor`, and returns what it makes of the tensor
/// `output`. `bin` has an index for each dimension of that, or null for 0.
Value createHistogram(GenericBuilder &generic, Operation *anchor, Value output,
                      const BatchLoops &batch, ArrayRef<Value> bin,
                      Value update, Combiner combiner);

/// Whether `op` reduces a tensor, and so may sum a one-hot array. If it does
/// not compare anything with a bin's number, it stays with no refusal.
bool isTensorReduction(Operation *op);
bool raiseOneHot(Operation *reduction, Refusal &refusal);

Refusal raiseScatter(Operation *scatter, const RaisingOptions &options);

/// A `stablehlo.sort` that feeds only quantiles, or whose keys are ids. The
/// first returns whether it was raised.
bool raiseQuantiles(Operation *sort);
Refusal raiseSortOfIds(Operation *sort);
/// A sort that feeds quantiles, and whose order only places their gradient.
bool raiseGradientOfQuantiles(Operation *sort);

/// With more ranks than this, a sort is no slower than finding each.
constexpr int64_t kMostRanks = 4096;
/// Creates, before `anchor`, the samples that have these ranks along an axis. A
/// rank is clamped to the axis, and NaN ranks last. The ranks are the last
/// dimension of the result.
Value createRanked(Operation *anchor, Value samples, int64_t axis, Value ranks);

/// Most loops, sums and windows of StableHLO are something else, so one that
/// stays gets no remark. Each returns whether it was raised.
bool raiseBisection(Operation *loop);
bool raiseComparisonWithAll(Operation *sum);
bool raiseCumulativeSum(Operation *scan);

/// Whether `op` is a loop that updates an array at indices that it has read.
bool isScatterLoop(Operation *op);
Refusal raiseLoop(Operation *loop, const RaisingOptions &options);

} // namespace mlir::histo

#endif // HISTO_LIB_IMPORT_RAISING_H
