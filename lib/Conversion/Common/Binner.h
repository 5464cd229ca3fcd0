//===- Binner.h - Evaluate the region of histo.generic --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_BINNER_H
#define HISTO_LIB_CONVERSION_COMMON_BINNER_H

#include "Common/BinRule.h"
#include "Common/IndexSpace.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::histo {

/// What one sample does to one group of outputs.
struct Contribution {
  /// An index for each binned dimension.
  SmallVector<Expr, 1> bin;
  /// True only if the bin is inside the outputs.
  Expr keep;
  SmallVector<Expr, 1> updates;
};

/// Gives the contribution of any sample of one batch entry, by its index.
using SampleReader = function_ref<Contribution(Expr index)>;

/// Emits an op's region: once whatever is the same for all samples, and the
/// rest for each sample. A copy goes on from where the original is, so the host
/// can begin the set-up and each kernel finish it.
class Binner {
public:
  using FaultHandler = function_ref<void(const Requirement &)>;

  Binner(Emitter &e, StructuredOp op, Processor processor);

  /// Emits the set-up that reads no array, and returns its requirements.
  SmallVector<Requirement> setUpScalars();
  /// Takes the inputs that are the same for all samples; the others are null.
  void fixInputs(ArrayRef<Expr> point);

  /// Emits the rest of the set-up, and returns its requirements. Each device
  /// has its own way to search explicit edges.
  SmallVector<Requirement>
  setUpParams(function_ref<BinRule(RangeBinOp)> setUpSearch);

  /// Says where in a copy of an array of rank 1 each element is.
  using Arrangement = std::function<Expr(Expr index)>;
  /// Has the samples read `with` in place of a param that has been set up.
  void replaceParam(unsigned number, Value with, Arrangement arrange) {
    hoisted.map(op.getParamArguments()[number], with);
    arrangements[with] = std::move(arrange);
  }
  Value getParam(unsigned number) const { return op.getParams()[number]; }

  /// Emits whatever set-up has become possible, and returns its requirements.
  SmallVector<Requirement> hoist();

  /// Emits `body` for each level of the rules' shortcuts from `level` on, and
  /// last with none. The first that applies to every rule runs.
  void withShortcuts(function_ref<void(const Binner &)> body,
                     size_t level = 0) const;

  /// Emits the work for a point: an element of each input, and then the batch
  /// entry in each group. `onFault` emits the check of a requirement that
  /// depends on them.
  SmallVector<Contribution> evaluate(ArrayRef<Expr> point,
                                     FaultHandler onFault) const {
    return evaluateEach({point}, onFault).front();
  }
  /// The same for several points. A GPU asks once for all of them whether a
  /// rule's shortcut applies. If their `row` of the output is given, the region
  /// need not load its bin. They are then neighbouring columns, and the op's
  /// row loads must be aligned for so many.
  SmallVector<SmallVector<Contribution>, 1>
  evaluateEach(ArrayRef<ArrayRef<Expr>> points, FaultHandler onFault,
               Expr row = {}) const;
  bool hasRules() const { return !rules.empty(); }

  const OutputShape &getShape(unsigned group) const { return shapes[group]; }

private:
  bool isAvailable(Value value) const;
  BinRule setUpRule(EvenBinOp rule, const IRMapping &values) const;
  Binner withoutLoneShortcut() const;
  void locate(Operation *rule, MutableArrayRef<IRMapping> points,
              FaultHandler onFault) const;
  void loadRow(memref::LoadOp load, MutableArrayRef<IRMapping> points) const;
  void clone(Operation &nested, IRMapping &values) const;
  SmallVector<Contribution> getContributions(const IRMapping &values) const;

  Emitter &e;
  mutable StructuredOp op;
  Processor processor;
  SmallVector<OutputShape, 1> shapes;
  IRMapping hoisted;
  DenseMap<Operation *, BinRule> rules;
  DenseMap<Value, Arrangement> arrangements;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_BINNER_H
