//===- MarkFaults.cpp - Make a fault show in the outputs ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A kernel cannot fail its call without a wait, so a result that a fault has
// touched gets a value that no real result has. This pass finds the ops that a
// fault can reach, and puts a launch that marks their outputs after each.
//
//===----------------------------------------------------------------------===//

#include "Common/IndexSpace.h"
#include "GPU/Host/Host.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOMARKFAULTSPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static SmallVector<Value> getOutputs(Operation *op) {
  if (auto structured = dyn_cast<DestinationStyleOpInterface>(op))
    return structured.getDpsInits();
  SetVector<Value> outputs;
  op->walk([&](memref::StoreOp store) {
    Value array = store.getMemref();
    if (!op->getRegion(0).isAncestor(array.getParentRegion()) &&
        !array.getDefiningOp<StatusWordOp>())
      outputs.insert(array);
  });
  return outputs.takeVector();
}

static bool uses(Operation *op, function_ref<bool(Value)> isWanted) {
  return containsOp(op, [&](Operation *part) {
    return llvm::any_of(part->getOperands(), isWanted);
  });
}

/// The `later` ops that depend on what `source` writes, directly or not.
static SmallVector<Operation *>
findDependents(Operation *source, ArrayRef<Operation *> later,
               const BufferViewFlowAnalysis &flow) {
  DenseSet<Value> tainted;
  auto taint = [&](Operation *op) {
    for (Value output : getOutputs(op))
      for (Value origin : flow.resolveReverse(output))
        tainted.insert_range(flow.resolve(origin));
  };
  taint(source);
  SmallVector<Operation *> dependents;
  for (Operation *op : later) {
    if (uses(op, [&](Value array) { return tainted.contains(array); })) {
      dependents.push_back(op);
      taint(op);
    }
  }
  return dependents;
}

static Expr wantsMarks(Emitter &e) {
  Expr hasNoWord = Array(e, StatusWordOp::create(e)).size() == 0;
  return e.emit<MarksFaultsOp>() | hasNoWord;
}

/// Emits `body` after `op`, for the calls that want marks.
static void afterOp(Operation *op, function_ref<void(Emitter &)> body) {
  Emitter e(op);
  e.setInsertionPointAfter(op);
  e.when(wantsMarks(e), [&] { body(e); });
}

/// No caller would see a mark in a temporary, and an op might index with it.
static bool writesOnlyTemporaries(Operation *op,
                                  const BufferViewFlowAnalysis &flow) {
  return llvm::all_of(getOutputs(op), [&](Value output) {
    return llvm::any_of(flow.resolveReverse(output), [](Value origin) {
      auto alloc = origin.getDefiningOp<memref::AllocOp>();
      return alloc && (isOnDevice(alloc) || isTemporary(alloc));
    });
  });
}

/// A word of scratch memory that starts as 0, in the scope of all these ops.
static Value makeFlag(Operation *source, ArrayRef<Operation *> dependents) {
  Operation *first = source;
  while (!first->getBlock()->findAncestorOpInBlock(*dependents.back()))
    first = first->getParentOp();
  Emitter e(first);
  auto flag = memref::AllocOp::create(e, MemRefType::get({}, e.getI32Type()));
  markOnDevice(flag);
  e.when(wantsMarks(e), [&] {
    emitLaunch(e, e.index(1), 1, [&] { Array(e, flag).store({}, 0); });
  });
  return flag;
}

static void markFaults(FunctionOpInterface function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa<StructuredOp>(op) || (isa<gpu::LaunchOp>(op) && isOnDevice(op)))
      ops.push_back(op);
  });
  BufferViewFlowAnalysis flow(function);
  SmallVector<Operation *> visible = llvm::filter_to_vector(
      ops, [&](Operation *op) { return !writesOnlyTemporaries(op, flow); });

  bool followsAssertion = false;
  for (auto [number, op] : llvm::enumerate(ops)) {
    followsAssertion |= uses(
        op, [](Value array) { return array.getDefiningOp<StatusWordOp>(); });
    if (followsAssertion && llvm::is_contained(visible, op)) {
      Emitter e(op);
      e.setInsertionPointAfter(op);
      e.when(e.emit<MarksFaultsOp>(), [&, op = op] {
        Array word(e, StatusWordOp::create(e));
        emitMarksIf(e, getOutputs(op), [&] { return word.load(e.index(0)); });
      });
    }
    if (!mayFault(op))
      continue;

    SmallVector<Operation *> dependents =
        findDependents(op, ArrayRef(ops).drop_front(number + 1), flow);
    bool marks = llvm::is_contained(visible, op);
    llvm::erase_if(dependents, [&](Operation *dependent) {
      return !llvm::is_contained(visible, dependent);
    });
    Value flag = dependents.empty() ? nullptr : makeFlag(op, dependents);
    afterOp(op, [&, op = op](Emitter &e) {
      emitOperandChecks(e, op, flag, marks);
    });
    for (Operation *dependent : dependents)
      afterOp(dependent, [&](Emitter &e) {
        emitMarksIf(e, getOutputs(dependent),
                    [&] { return Array(e, flag).load(); });
      });
  }
}

namespace {
struct MarkFaultsPass : histo::impl::HistoMarkFaultsPassBase<MarkFaultsPass> {
  void runOnOperation() override {
    if (failed(verifyReadyToLower(getOperation())))
      return signalPassFailure();
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      markFaults(function);
  }
};
} // namespace
