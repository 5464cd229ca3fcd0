//===- Generalize.cpp - Rewrite the named ops to histo.generic ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/HistoOps.h"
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
/// Puts together the generic op that replaces a named one. The builder is
/// inside its region until `replace`.
template <typename NamedOp>
class Replacement {
public:
  explicit Replacement(NamedOp op)
      : b(op.getLoc(), op.getContext()), op(op),
        rank(op.getInput().getType().getRank()),
        batchAxes(getBatchAxes(rank, op.getAxes())) {
    b.createBlock(&region);
    sample = addInput(op.getInput(), /*isPerEntry=*/false);
  }

  /// These return what stands for `array` in the region.
  Value addInput(Value array, bool isPerEntry) {
    inputs.push_back(array);
    inputAxes.push_back(isPerEntry ? batchAxes
                                   : llvm::to_vector(llvm::seq(rank)));
    return region.insertArgument(inputs.size() - 1,
                                 getSignlessType(getElementTypeOrSelf(array)),
                                 b.getLoc());
  }
  Value addParam(Value array) {
    params.push_back(array);
    return region.addArgument(array.getType(), b.getLoc());
  }

  /// Gives the output a dimension of size 1 for each axis that is counted over.
  void keepCountedAxes() {
    SmallVector<unsigned> all;
    for (unsigned axis : llvm::seq(rank))
      all.push_back(llvm::is_contained(batchAxes, axis) ? axis
                                                        : rank + unitLoops++);
    batchAxes = all;
  }

  /// `keep` may be null.
  void replace(ValueRange bin, Value keep, ValueRange updates,
               ArrayRef<Combiner> combiners) {
    if (Value mask = op.getMask()) {
      mask = addInput(mask, /*isPerEntry=*/false);
      keep = keep ? arith::AndIOp::create(b, keep, mask) : mask;
    }
    if (!keep)
      keep = arith::ConstantIntOp::create(b, 1, /*width=*/1);
    YieldOp::create(b, ArrayRef(bin), keep, ArrayRef(updates));

    auto getMap = [&](ArrayRef<unsigned> axes) {
      return AffineMap::getMultiDimMapWithTargets(rank + unitLoops, axes,
                                                  b.getContext());
    };
    b.setInsertionPoint(op);
    auto generic = GenericOp::create(
        b, op->getResultTypes(), inputs, params,
        op.getDpsInitsMutable().getAsOperandRange(),
        b.getAffineMapArrayAttr(llvm::map_to_vector(inputAxes, getMap)),
        b.getArrayAttr(b.getAttr<GroupAttr>(getMap(batchAxes), combiners)),
        op.getOverwrite(), op.getDeterministic(), op.getHintAttr(),
        op.getPlanAttr());
    generic.getRegion().takeBody(region);
    op->replaceAllUsesWith(generic);
    op.erase();
  }

  /// Adds one, or the sample's weight, to `bin`.
  void replaceWithSum(ValueRange bin, Value keep) {
    Type total = getSignlessType(getElementTypeOrSelf(op.getOutput()));
    Value update;
    if (Value weights = op.getWeights())
      update = convert(addInput(weights, /*isPerEntry=*/false), weights, total);
    else
      update = arith::ConstantIntOp::create(b, total, 1);
    replace(bin, keep, update, Combiner::Add);
  }

  Value convert(Value element, Value array, Type type) {
    return convertScalarToDtype(b, b.getLoc(), element, type,
                                isUnsignedElement(getElementTypeOrSelf(array)));
  }

  ImplicitLocOpBuilder b;
  Value sample;

private:
  NamedOp op;
  unsigned rank, unitLoops = 0;
  SmallVector<unsigned> batchAxes;
  SmallVector<Value> inputs, params;
  SmallVector<SmallVector<unsigned>> inputAxes;
  Region region;
};
} // namespace

static OpFoldResult getSize(ImplicitLocOpBuilder &b, Value array, int64_t dim) {
  return isa<TensorType>(array.getType())
             ? tensor::getMixedSize(b, b.getLoc(), array, dim)
             : memref::getMixedSize(b, b.getLoc(), array, dim);
}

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
  ImplicitLocOpBuilder &b = generic.b;
  Value bin = hasUnsignedInput(op)
                  ? b.createOrFold<arith::IndexCastUIOp>(b.getIndexType(),
                                                         generic.sample)
                  : b.createOrFold<arith::IndexCastOp>(b.getIndexType(),
                                                       generic.sample);
  generic.replaceWithSum(bin, /*keep=*/nullptr);
}

static void generalize(CountNonzeroOp op) {
  Replacement generic(op);
  ImplicitLocOpBuilder &b = generic.b;
  if (op.getOutput().getType().getRank() == op.getInput().getType().getRank())
    generic.keepCountedAxes();
  Value x = generic.sample;
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(x.getType()));
  generic.replaceWithSum(
      {},
      x.getType().isInteger()
          ? b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ne, x, zero)
          : b.createOrFold<arith::CmpFOp>(arith::CmpFPredicate::UNE, x, zero));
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
  auto read = [&](Value bound) -> Value {
    auto array = dyn_cast<ShapedType>(bound.getType());
    if (!array)
      return bound;
    if (array.getRank() != 0)
      return generic.addInput(bound, /*isPerEntry=*/true);
    if (isa<TensorType>(array))
      return tensor::ExtractOp::create(generic.b, generic.addParam(bound),
                                       ValueRange());
    return memref::LoadOp::create(generic.b, generic.addParam(bound));
  };
  Value lo = read(op.getLo()), hi = read(op.getHi());
  auto bin = EvenBinOp::create(generic.b, generic.sample, lo, hi, countBins(op),
                               hasUnsignedInput(op), op.getRuleAttr(),
                               op.getPrecisionAttr(), op.getFit(),
                               op.getUpper(), op.getOutliers());
  generic.replaceWithSum(bin.getBin(), bin.getKeep());
}

namespace {
struct GeneralizePass : histo::impl::HistoGeneralizePassBase<GeneralizePass> {
  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      TypeSwitch<Operation *>(op).Case<HISTO_NAMED_OPS>(
          [&](auto named) { generalize(named); });
    });
  }
};
} // namespace
