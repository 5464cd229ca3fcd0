//===- Generalize.cpp - Rewrite the named ops to histo.generic ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"
#include "GenericBuilder.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOGENERALIZEPASS
#include "histo/TransformPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

/// An `element` of `input`, as an update of `output`.
static Value convert(GenericBuilder &generic, Value element, Value input,
                     Value output) {
  return convertScalarToDtype(generic.b, generic.b.getLoc(), element,
                              getUpdateType(output),
                              isUnsignedElement(getElementTypeOrSelf(input)));
}

namespace {
/// Puts together the generic op that replaces a named one.
template <typename NamedOp>
class Replacement : public GenericBuilder {
public:
  explicit Replacement(NamedOp op)
      : GenericBuilder(op.getLoc(), op.getInput().getType().getRank()), op(op),
        axes(llvm::to_vector(
            llvm::seq<unsigned>(op.getInput().getType().getRank()))),
        batchAxes(getBatchAxes(axes.size(), op.getAxes())) {
    sample = addInput(op.getInput(), axes);
  }

  Value read(Value bound) {
    return isa<ShapedType>(bound.getType()) ? addBound(bound, batchAxes)
                                            : bound;
  }

  /// Gives the output a dimension of size 1 for each axis that is counted over.
  void keepCountedAxes() {
    batchAxes = llvm::map_to_vector(axes, [&](unsigned axis) {
      return llvm::is_contained(batchAxes, axis) ? axis : addLoop();
    });
  }

  /// `keep` may be null.
  void replace(ValueRange bin, Value keep, ValueRange updates,
               ArrayRef<Combiner> combiners) {
    if (Value mask = op.getMask())
      keep = conjoin(keep, addInput(mask, axes));
    groups.push_back({batchAxes, bin, keep,
                      op.getDpsInitsMutable().getAsOperandRange(), updates,
                      llvm::to_vector(combiners)});
    GenericOp generic = create(op);
    generic.setOverwrite(op.getOverwrite());
    generic.setDeterministic(op.getDeterministic());
    generic.setHintAttr(op.getHintAttr());
    generic.setPlanAttr(op.getPlanAttr());
    op->replaceAllUsesWith(generic);
    op.erase();
  }

  /// Adds one, or the sample's weight, to `bin`.
  void replaceWithSum(ValueRange bin, Value keep) {
    Type total = getSignlessType(getElementTypeOrSelf(op.getOutput()));
    Value update;
    if (Value weights = op.getWeights())
      update = convert(*this, addInput(weights, axes), weights, op.getOutput());
    else
      update = arith::ConstantIntOp::create(b, total, 1);
    replace(bin, keep, update, Combiner::Add);
  }

  Value sample;

private:
  NamedOp op;
  Loops axes, batchAxes;
};
} // namespace

/// Emits how many of `bins` are not flow bins, before `op`.
template <typename NamedOp>
static Value withoutFlowBins(NamedOp op, OpFoldResult bins) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value all = getValueOrCreateConstantIndexOp(b, b.getLoc(), bins);
  if (op.getOutliers() != Outliers::Flow)
    return all;
  return b.createOrFold<arith::SubIOp>(
      all, arith::ConstantIndexOp::create(b, kFlowBins));
}

template <typename NamedOp>
static Value countBins(NamedOp op) {
  OpBuilder before(op);
  return withoutFlowBins(op, getSize(before, op.getOutput(),
                                     op.getOutput().getType().getRank() - 1));
}

template <typename NamedOp>
static bool hasUnsignedInput(NamedOp op) {
  return isUnsignedElement(op.getInput().getType().getElementType());
}

static void generalize(BincountOp op) {
  Replacement generic(op);
  generic.replaceWithSum(generic.toBin(generic.sample, op.getInput()),
                         /*keep=*/nullptr);
}

static void generalize(CountNonzeroOp op) {
  Replacement generic(op);
  if (op.getOutput().getType().getRank() == op.getInput().getType().getRank())
    generic.keepCountedAxes();
  generic.replaceWithSum({}, generic.isNonZero(generic.sample));
}

static void generalize(MinMaxOp op) {
  Replacement generic(op);
  Value x = convert(generic, generic.sample, op.getInput(), op.getLo());
  generic.replace({}, /*keep=*/nullptr, {x, x}, {Combiner::Min, Combiner::Max});
}

static void generalize(RangeOp op) {
  Replacement generic(op);
  auto bin = RangeBinOp::create(
      generic.b, generic.sample, generic.addParam(op.getEdges()), countBins(op),
      hasUnsignedInput(op), op.getUpper(), op.getOutliers());
  generic.replaceWithSum(bin.getBin(), bin.getKeep());
}

/// Replaces `range(auto)` with a fit to bounds that another op finds.
static void findRange(EvenOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<OpFoldResult> shape;
  for (unsigned axis :
       getBatchAxes(op.getInput().getType().getRank(), op.getAxes()))
    shape.push_back(getSize(b, op.getInput(), axis));
  Type type = op.getBinning().boundType;
  SmallVector<Value, 2> bounds(2);
  for (Value &bound : bounds)
    bound = op.getResult() ? b.createOrFold<tensor::EmptyOp>(shape, type)
                           : b.createOrFold<memref::AllocOp>(shape, type);

  auto search = MinMaxOp::create(
      b, op.getResult() ? TypeRange(ValueRange(bounds)) : TypeRange(),
      op.getInput(), op.getMask(), bounds[0], bounds[1], op.getAxesAttr(),
      /*overwrite=*/true,
      /*deterministic=*/false, /*hint=*/nullptr, /*plan=*/nullptr);
  if (op.getResult())
    bounds = search.getResults();
  op.getLoMutable().assign(bounds[0]);
  op.getHiMutable().assign(bounds[1]);
  op.setFit(true);
  generalize(search);
}

static void generalize(EvenOp op) {
  if (!op.getLo())
    findRange(op);
  Replacement generic(op);
  Value lo = generic.read(op.getLo()), hi = generic.read(op.getHi());
  auto bin = EvenBinOp::create(generic.b, generic.sample, lo, hi, countBins(op),
                               hasUnsignedInput(op), op.getRuleAttr(),
                               op.getPrecisionAttr(), op.getFit(),
                               op.getUpper(), op.getOutliers());
  generic.replaceWithSum(bin.getBin(), bin.getKeep());
}

static void generalize(SegmentOp op) {
  GenericBuilder generic(op.getLoc(), 2);
  Value element = generic.addInput(op.getRows(), {0, 1}),
        id = generic.addInput(op.getIds(), 0);
  generic.groups.push_back(
      {{1},
       {generic.toBin(id, op.getIds())},
       /*keep=*/nullptr,
       {op.getOutput()},
       {convert(generic, element, op.getRows(), op.getOutput())},
       {op.getCombiner()},
       /*numRowDims=*/1});
  GenericOp rows = generic.create(op);
  rows.setOverwrite(op.getOverwrite());
  rows.setDeterministic(op.getDeterministic());
  rows.setPlanAttr(expandPlan(op));
  op->replaceAllUsesWith(rows);
  op.erase();
}

/// Reads the input of `op` along loops in the order of its axes.
template <typename NamedOp>
static Value readInOrder(GenericBuilder &generic, NamedOp op) {
  return generic.addInput(
      op.getInput(),
      llvm::to_vector(llvm::seq<unsigned>(op.getInput().getType().getRank())));
}

/// Replaces `op` with what `build` makes, whose region yields these.
static void
replace(Operation *op, GenericBuilder &generic, ValueRange bin, Value keep,
        ValueRange updates,
        function_ref<Operation *(ValueRange, ValueRange, ArrayAttr)> build) {
  generic.groups.push_back({{}, bin, keep, {}, updates, {}});
  op->replaceAllUsesWith(generic.create(op, build));
  op->erase();
}

static void generalize(ScanOp op) {
  GenericBuilder generic(op.getLoc(), op.getInput().getType().getRank());
  Value addend =
      convert(generic, readInOrder(generic, op), op.getInput(), op.getOutput());
  replace(op, generic, {}, /*keep=*/nullptr, addend,
          [&](ValueRange inputs, ValueRange params, ArrayAttr maps) {
            return GenericScanOp::create(
                generic.b, op.getResultTypes(), inputs, params, op.getOutput(),
                op.getExclusive(), maps, op.getPlanAttr());
          });
}

static void generalize(SortByBinOp op) {
  GenericBuilder generic(op.getLoc(), op.getInput().getType().getRank());
  Value sample = readInOrder(generic, op), bin, keep;
  if (op.takesIds()) {
    bin = generic.toBin(sample, op.getInput());
  } else {
    Value bins = withoutFlowBins(op, op.getBins());
    Operation *rule;
    if (op.getEdges())
      rule = RangeBinOp::create(
          generic.b, sample, generic.addParam(op.getEdges()), bins,
          hasUnsignedInput(op), op.getUpper(), op.getOutliers());
    else
      rule = EvenBinOp::create(generic.b, sample, op.getLo(), op.getHi(), bins,
                               hasUnsignedInput(op), op.getRuleAttr(),
                               op.getPrecisionAttr(), /*fit=*/false,
                               op.getUpper(), op.getOutliers());
    bin = rule->getResult(0);
    keep = rule->getResult(1);
  }
  replace(op, generic, bin, keep, {},
          [&](ValueRange inputs, ValueRange params, ArrayAttr maps) {
            return GenericSortOp::create(
                generic.b, op.getResultTypes(), inputs, params, op.getBins(),
                op.getAlign(), op.getCounts(), op.getOffsets(), op.getOrder(),
                op.getPosition(), op.getTileBins(), maps, expandPlan(op));
          });
}

static void generalize(QuantileOp op) {
  // The batch's loops come first.
  unsigned rank = op.getInput().getType().getRank();
  SmallVector<unsigned> batch = getBatchAxes(rank, op.getAxes()), loops;
  unsigned nextOfBatch = 0, nextCounted = batch.size();
  for (unsigned axis : llvm::seq(rank))
    loops.push_back(llvm::is_contained(batch, axis) ? nextOfBatch++
                                                    : nextCounted++);
  GenericBuilder generic(op.getLoc(), rank);
  SmallVector<Value> bin, updates{generic.addInput(op.getInput(), loops)};
  if (Value weights = op.getWeights())
    updates.push_back(convertScalarToDtype(
        generic.b, op.getLoc(), generic.addInput(weights, loops),
        generic.b.getF64Type(),
        isUnsignedElement(getElementTypeOrSelf(weights))));
  Value keep = op.getMask() ? generic.addInput(op.getMask(), loops) : nullptr;
  if (Value ids = op.getIds())
    bin.push_back(generic.toBin(generic.addInput(ids, loops), ids));
  replace(op, generic, bin, keep, updates,
          [&](ValueRange inputs, ValueRange params, ArrayAttr maps) {
            return GenericQuantileOp::create(
                generic.b, op.getResultTypes(), op.getMethod(), inputs, params,
                op.getFractions(), op.getOutput(), op.getNans(), op.getLocate(),
                hasUnsignedInput(op), op.getHasIds(), maps, expandPlan(op));
          });
}

namespace {
struct GeneralizePass : histo::impl::HistoGeneralizePassBase<GeneralizePass> {
  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      TypeSwitch<Operation *>(op).Case<HISTO_NAMED_OPS>(
          [](auto named) { generalize(named); });
    });
  }
};
} // namespace
