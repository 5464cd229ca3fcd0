//===- HistoToFixedPoint.cpp - Order-free float sums ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Integer sums do not depend on their order, so a deterministic op becomes
// three:
//
//   1. for each sample: top[bin] = max(top[bin], the update's biased exponent)
//   2. for each sample:
//        cut the update off 55 bits below the leading bit that top[bin] gives
//        split it into two digits of 28 bits
//        high[bin] += one; low[bin] += the other    (in i64, to hold carries)
//   3. for each bin: round high and low to a float once; add it to the output
//
// Totals that are not float sums are finished in step 1, and copied in step 3.
// Format.h has the arithmetic, and Bands.cpp bounds the temporaries.
//
//===----------------------------------------------------------------------===//

#include "Common/IndexSpace.h"
#include "FixedPoint/Bands.h"
#include "FixedPoint/Format.h"
#include "Transforms/GenericBuilder.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/Combiners.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOTOFIXEDPOINTPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

namespace {
/// An output, and the temporaries that stand for it.
struct Output {
  bool isFloatSum() const { return high != nullptr; }

  Value memref;
  Combiner combiner;
  /// The largest exponents of a float sum, or else the totals themselves.
  Value first;
  Value high = nullptr, low = nullptr;
};

class Expansion {
public:
  explicit Expansion(GenericOp op) : e(op), op(op) {}
  void run();

private:
  /// What one pass updates, in place of an output.
  struct Target {
    Value memref;
    Combiner combiner;
    Value update;
  };
  using Retarget =
      function_ref<SmallVector<Target>(unsigned group, GenericOp pass)>;

  Value allocateLike(Value output, Type element);
  void emitPass(Retarget retarget);
  SmallVector<Target> findExponents(unsigned group, GenericOp pass);
  SmallVector<Target> addDigits(unsigned group, GenericOp pass);
  void finish(const Output &output);

  Emitter e;
  GenericOp op;
  SmallVector<SmallVector<Output>> groups;
};
} // namespace

Value Expansion::allocateLike(Value output, Type element) {
  return memref::AllocOp::create(
      e, memref::getMixedSizes(e, e.getLoc(), output), element);
}

/// Emits a copy of the op that overwrites other outputs, with other updates.
void Expansion::emitPass(Retarget retarget) {
  auto pass = cast<GenericOp>(e.clone(*op));
  YieldOp yield = pass.getStructure().getYield();
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPoint(yield);

  SmallVector<Value> outputs;
  SmallVector<Attribute> attrs;
  SmallVector<SmallVector<Value>> updates;
  for (auto [number, group] : llvm::enumerate(op.getOutputGroups())) {
    SmallVector<Combiner> combiners;
    updates.emplace_back();
    for (const Target &target : retarget(number, pass)) {
      outputs.push_back(target.memref);
      combiners.push_back(target.combiner);
      updates.back().push_back(target.update);
    }
    attrs.push_back(
        e.getAttr<GroupAttr>(group.batchMap, combiners, group.numRowDims));
  }
  YieldOp::create(e, llvm::to_vector_of<ValueRange>(yield.getBins()),
                  yield.getKeeps(), llvm::to_vector_of<ValueRange>(updates));
  yield.erase();
  pass.getOutputsMutable().assign(outputs);
  pass.setGroupsAttr(e.getArrayAttr(attrs));
  pass.setOverwrite(true);
}

SmallVector<Expansion::Target> Expansion::findExponents(unsigned group,
                                                        GenericOp pass) {
  SmallVector<Target> targets;
  for (auto [output, update] : llvm::zip(
           groups[group], pass.getStructure().getYield().getUpdates()[group]))
    targets.push_back(
        output.isFloatSum()
            ? Target{output.first, Combiner::Max,
                     Format(e, update.getType()).getExponent(e.wrap(update))}
            : Target{output.first, output.combiner, update});
  return targets;
}

SmallVector<Expansion::Target> Expansion::addDigits(unsigned group,
                                                    GenericOp pass) {
  // A group needs an output, so one with no float sum is counted again.
  if (llvm::none_of(groups[group], std::mem_fn(&Output::isFloatSum)))
    return findExponents(group, pass);

  YieldOp yield = pass.getStructure().getYield();
  e.setInsertionPoint(pass);
  OutputShape shape(e, op, group);
  e.setInsertionPoint(yield);

  Expr entry = op.getOutputGroups()[group].getNumBatchDims() == 0
                   ? e.index(0)
                   : e.emit<EntryOp>(group);
  Expr keep = e.wrap(yield.getKeeps()[group]);
  SmallVector<Expr> bin;
  for (auto [index, size] : llvm::zip(yield.getBins()[group], shape.binShape))
    keep = keep.select(bin.emplace_back(e.wrap(index)) < size, false);
  Expr key = keep.select(shape.getKey(entry, shape.getRow(entry, bin)), 0);

  SmallVector<Target> targets;
  for (auto [output, update] :
       llvm::zip(groups[group], yield.getUpdates()[group])) {
    if (!output.isFloatSum())
      continue;
    OpBuilder before(pass);
    Value tops = memref::ReinterpretCastOp::create(
        before, e.getLoc(),
        MemRefType::get(ShapedType::kDynamic, e.getI32Type()), output.first,
        e.getIndexAttr(0), OpFoldResult(Value(shape.keys)),
        OpFoldResult(e.getIndexAttr(1)));
    pass.getParamsMutable().append(tops);
    Array table(e, pass.getBody()->addArgument(tops.getType(), e.getLoc()));
    auto [high, low] =
        Format(e, update.getType()).toDigits(e.wrap(update), table.load(key));
    targets.push_back({output.high, Combiner::Add, high});
    targets.push_back({output.low, Combiner::Add, low});
  }
  return targets;
}

/// Emits an op that has an entry for each element of the output.
void Expansion::finish(const Output &output) {
  SmallVector<Value> inputs{output.first};
  if (output.isFloatSum())
    inputs.append({output.high, output.low});
  auto round = [&](ImplicitLocOpBuilder &region, ValueRange elements) -> Value {
    if (!output.isFloatSum())
      return elements[0];
    Emitter inside(region);
    return Format(inside, getElementTypeOrSelf(output.memref))
        .fromDigits(inside.wrap(elements[1]), inside.wrap(elements[2]),
                    inside.wrap(elements[0]));
  };
  GenericBuilder::createElementwise(&*e.getInsertionPoint(), inputs,
                                    output.memref, output.combiner, round)
      .setOverwrite(op.getOverwrite());
}

void Expansion::run() {
  IndexSpace space(e, op);
  space.requirements.push_back(
      {space.countPoints() <= kMostAddends,
       "a deterministic sum takes at most 2^34 samples"});
  requireArguments(e, space.requirements, [&] {
    for (const OutputGroup &group : op.getOutputGroups()) {
      groups.emplace_back();
      for (auto [memref, combiner] : llvm::zip(group.outputs, group.combiners))
        groups.back().push_back(
            isFloatSum(memref, combiner)
                ? Output{memref, combiner, allocateLike(memref, e.getI32Type()),
                         allocateLike(memref, e.getI64Type()),
                         allocateLike(memref, e.getI64Type())}
                : Output{memref, combiner,
                         allocateLike(memref, getElementTypeOrSelf(memref))});
    }
    emitPass([&](unsigned group, GenericOp pass) {
      return findExponents(group, pass);
    });
    // After a failure, the exponents were never written.
    e.when(!e.emit<HasFailedOp>(), [&] {
      emitPass([&](unsigned group, GenericOp pass) {
        return addDigits(group, pass);
      });
      for (ArrayRef<Output> outputs : groups)
        for (const Output &output : outputs)
          finish(output);
    });
  });
  op.erase();
}

static bool hasFloatSum(GenericOp op) {
  return llvm::any_of(op.getOutputGroups(),
                      std::mem_fn(&OutputGroup::hasFloatSum));
}

namespace {
struct HistoToFixedPointPass
    : histo::impl::HistoToFixedPointPassBase<HistoToFixedPointPass> {
  void runOnOperation() override {
    if (failed(verifyReadyToLower(getOperation())))
      return signalPassFailure();
    SmallVector<GenericOp> sums;
    getOperation()->walk([&](GenericOp op) {
      if (op.getDeterministic() && hasFloatSum(op))
        sums.push_back(op);
      op.setDeterministic(false);
    });
    for (GenericOp sum : sums) {
      SmallVector<GenericOp> ops{sum};
      if (auto module = sum->getParentOfType<ModuleOp>();
          module && hasTarget(module))
        ops = divideIntoBands(sum, getTarget(module)->getScratchLimit());
      for (GenericOp op : ops)
        if (op && hasFloatSum(op))
          Expansion(op).run();
    }
  }
};
} // namespace
