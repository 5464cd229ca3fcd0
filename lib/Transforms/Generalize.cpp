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
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOGENERALIZEPASS
#include "histo/TransformPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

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
      update = convert(addInput(weights, axes), weights, total);
    else
      update = arith::ConstantIntOp::create(b, total, 1);
    replace(bin, keep, update, Combiner::Add);
  }

  Value convert(Value element, Value array, Type type) {
    return convertScalarToDtype(b, b.getLoc(), element, type,
                                isUnsignedElement(getElementTypeOrSelf(array)));
  }

  Value sample;

private:
  NamedOp op;
  Loops axes, batchAxes;
};
} // namespace

/// Emits the number of bins other than flow bins, before `op`.
template <typename NamedOp>
static Value countBins(NamedOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value bins = getValueOrCreateConstantIndexOp(
      b, b.getLoc(),
      getSize(b, op.getOutput(), op.getOutput().getType().getRank() - 1));
  if (op.getOutliers() != Outliers::Flow)
    return bins;
  return b.createOrFold<arith::SubIOp>(
      bins, arith::ConstantIndexOp::create(b, kFlowBins));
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
  Value x = generic.convert(generic.sample, op.getInput(),
                            getElementTypeOrSelf(op.getLo()));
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

/// Gives the sort ids, which a generic op makes of its samples.
static void binFirst(SortByBinOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto axes =
      llvm::to_vector(llvm::seq<unsigned>(op.getInput().getType().getRank()));
  auto shape = llvm::map_to_vector(
      axes, [&](unsigned axis) { return getSize(b, op.getInput(), axis); });
  Type i32 = b.getI32Type();
  Value ids = op.hasPureTensorSemantics()
                  ? b.createOrFold<tensor::EmptyOp>(shape, i32)
                  : b.createOrFold<memref::AllocOp>(shape, i32);
  Value bins = b.createOrFold<arith::SubIOp>(
      op.getBins(), arith::ConstantIndexOp::create(
                        b, op.getOutliers() == Outliers::Flow ? kFlowBins : 0));

  GenericBuilder generic(op.getLoc(), axes.size());
  Value sample = generic.addInput(op.getInput(), axes);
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
  // A sample that is dropped keeps the maximum's identity, which is negative.
  Value id = arith::IndexCastOp::create(generic.b, i32, rule->getResult(0));
  generic.groups.push_back(
      {axes, {}, rule->getResult(1), {ids}, {id}, {Combiner::Max}});
  GenericOp binning = generic.create(op);
  binning.setOverwrite(true);

  op.getInputMutable().assign(
      binning.getResults().empty() ? ids : binning.getResult(0));
  op.getLoMutable().clear();
  op.getHiMutable().clear();
  op.getEdgesMutable().clear();
  op.setRuleAttr(nullptr);
  op.setPrecisionAttr(nullptr);
  op.setUpper(Upper::Closed);
  op.setOutliers(Outliers::Drop);
}

namespace {
struct GeneralizePass : histo::impl::HistoGeneralizePassBase<GeneralizePass> {
  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      TypeSwitch<Operation *>(op)
          .Case<HISTO_NAMED_OPS>([&](auto named) { generalize(named); })
          .Case([](SortByBinOp sort) {
            if (!sort.takesIds())
              binFirst(sort);
          });
    });
  }
};
} // namespace
