//===- RaiseOneHot.cpp - Raise sums of one-hot arrays ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `sum(ids[:, None] == arange(bins), axis=0)` is a histogram that takes a pass
// for each bin. For each dimension that a sum keeps, this follows the summand
// back through the ops that run along that dimension:
//
// - An array that does not run along it becomes an input.
// - The dimension's own index is the bin's number.
// - Comparing the two gives a one-hot term. Ops that map 0 to 0 keep it so.
//
// If the summand is one-hot, its value is added to the bin of its id.
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "StableHLO/StableHLO.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

/// A graph whose paths join again would take too long to follow.
static constexpr int kMostSteps = 256;

namespace {
/// What a scalar is, as a function of the bin.
struct Term {
  enum Kind {
    /// It is `value` for every bin.
    Sample,
    /// It is the bin's number.
    Number,
    /// It is `value` for the bin `id`, and zero for the others.
    OneHot,
  };

  Kind kind;
  Value value = nullptr, id = nullptr;
};
using Traced = std::optional<Term>;

/// For each dimension of an array, a loop of the histogram or one of these.
using Loops = SmallVector<int64_t>;
constexpr int64_t kBinLoop = -1, kNoLoop = -2;

class Tracer {
public:
  /// Copies of ops that it looks into are put before `anchor`.
  Tracer(Operation *anchor, unsigned loops, int64_t bins)
      : generic(anchor->getLoc(), loops), unused(loops, true), before(anchor),
        bins(bins) {}

  /// A scalar of the body of `op`, whose own loops are `loops`.
  Traced traceBody(linalg::LinalgOp op, const Loops &loops, Value scalar);

  GenericBuilder generic;
  /// The loops that no input runs along.
  llvm::SmallBitVector unused;
  /// Set once a sample has been compared with the bin's number.
  Refusal refusal;

private:
  Traced traceArray(Value array, const Loops &loops);
  Traced traceProducer(OpResult array, const Loops &loops);
  Traced read(Value array, const Loops &loops);
  Traced apply(Operation *op, unsigned result, ArrayRef<Term> operands);
  Traced compare(Term sample);
  bool canNumberBins(Type type) const;

  OpBuilder before;
  int64_t bins;
  int steps = 0;
};
} // namespace

bool Tracer::canNumberBins(Type type) const {
  if (!type.isIntOrIndex())
    return false;
  return type.isIndex() || type.getIntOrFloatBitWidth() >= 32 ||
         (ShapedType::isStatic(bins) &&
          bins <= 1 << (type.getIntOrFloatBitWidth() - 1));
}

Traced Tracer::compare(Term sample) {
  ImplicitLocOpBuilder &b = generic.b;
  refusal =
      "it does more than weigh and sum a comparison with each bin's number";
  Value id = sample.value;
  if (!id.getType().isIndex())
    id = arith::IndexCastOp::create(b, b.getIndexType(), id);
  return Term{Term::OneHot, arith::ConstantIntOp::create(b, 1, /*width=*/1),
              id};
}

Traced Tracer::apply(Operation *op, unsigned result, ArrayRef<Term> operands) {
  auto count = [&](Term::Kind kind) {
    return llvm::count_if(operands,
                          [&](const Term &term) { return term.kind == kind; });
  };
  auto evaluate = [&] {
    auto values = llvm::map_to_vector(operands, std::mem_fn(&Term::value));
    auto types = llvm::map_to_vector(op->getResultTypes(), [](Type type) {
      return getElementTypeOrSelf(type);
    });
    OperationState state(op->getLoc(), op->getName(), values, types,
                         op->getAttrs());
    return static_cast<OpBuilder &>(generic.b).create(state)->getResult(result);
  };
  if (count(Term::Number) + count(Term::OneHot) == 0)
    return Term{Term::Sample, evaluate()};
  if (count(Term::Number) + count(Term::OneHot) > 1)
    return std::nullopt;

  bool isCast =
      isa<arith::ExtSIOp, arith::ExtUIOp, arith::IndexCastOp,
          arith::IndexCastUIOp, arith::TruncIOp, UnrealizedConversionCastOp>(
          op);
  if (count(Term::Number) != 0) {
    if (auto test = dyn_cast<arith::CmpIOp>(op);
        test && test.getPredicate() == arith::CmpIPredicate::eq)
      return compare(operands[operands[0].kind == Term::Number]);
    return isCast && canNumberBins(getElementTypeOrSelf(op->getResult(0)))
               ? Traced(operands[0])
               : std::nullopt;
  }

  Value id = llvm::find_if(operands, std::mem_fn(&Term::id))->id;
  bool keepsZero =
      isCast || isa<arith::AndIOp, arith::ExtFOp, arith::MulIOp,
                    arith::SIToFPOp, arith::TruncFOp, arith::UIToFPOp>(op);
  if (isa<arith::SelectOp>(op) && operands[0].kind == Term::OneHot)
    keepsZero = matchPattern(operands[2].value, m_Zero()) ||
                matchPattern(operands[2].value, m_AnyZeroFloat());
  if (auto product = dyn_cast<arith::MulFOp>(op)) {
    keepsZero = bitEnumContainsAll(product.getFastmath(),
                                   arith::FastMathFlags::nnan |
                                       arith::FastMathFlags::ninf);
    if (!keepsZero)
      refusal = "a weight that is not finite would reach every bin; select the "
                "weights instead of multiplying by them";
  }
  return keepsZero ? Traced({Term::OneHot, evaluate(), id}) : std::nullopt;
}

Traced Tracer::traceBody(linalg::LinalgOp op, const Loops &loops,
                         Value scalar) {
  if (++steps > kMostSteps)
    return std::nullopt;
  if (scalar.getParentBlock() != op.getBlock())
    return Term{Term::Sample, scalar};
  if (auto argument = dyn_cast<BlockArgument>(scalar)) {
    OpOperand *operand = op.getMatchingOpOperand(argument);
    Loops ofOperand;
    for (auto [index, size] :
         llvm::zip(op.getMatchingIndexingMap(operand).getResults(),
                   op.getShape(operand))) {
      auto dim = dyn_cast<AffineDimExpr>(index);
      if (!dim && size != 1)
        return std::nullopt;
      ofOperand.push_back(dim ? loops[dim.getPosition()] : kNoLoop);
    }
    Traced term = traceArray(operand->get(), ofOperand);
    if (term && term->value)
      term->value = castSign(generic.b, term->value, scalar.getType());
    return term;
  }

  Operation *source = scalar.getDefiningOp();
  if (auto index = dyn_cast<linalg::IndexOp>(source))
    return loops[index.getDim()] == kBinLoop ? Traced({Term::Number})
                                             : std::nullopt;
  SmallVector<Term> operands;
  if (!canMoveToRegion(*source))
    return std::nullopt;
  for (Value operand : source->getOperands()) {
    Traced term = traceBody(op, loops, operand);
    if (!term)
      return std::nullopt;
    operands.push_back(*term);
  }
  return apply(source, cast<OpResult>(scalar).getResultNumber(), operands);
}

/// An array that is the same for every bin is an input.
Traced Tracer::read(Value array, const Loops &loops) {
  if (!isa<ShapedType>(array.getType()))
    return Term{Term::Sample, array};
  if (checkInput(array))
    return std::nullopt;
  GenericBuilder::Loops along;
  for (int64_t loop : loops) {
    if (loop != kNoLoop && llvm::is_contained(along, loop))
      return std::nullopt;
    along.push_back(loop == kNoLoop ? generic.addLoop() : loop);
    if (loop != kNoLoop)
      unused.reset(loop);
  }
  return Term{Term::Sample, generic.addInput(array, along)};
}

Traced Tracer::traceArray(Value array, const Loops &loops) {
  if (TypedAttr splat =
          isa<TensorType>(array.getType()) ? getSplat(array) : nullptr)
    return Term{Term::Sample, arith::ConstantOp::create(generic.b, splat)};
  if (!llvm::is_contained(loops, kBinLoop))
    return read(array, loops);
  Operation *op = array.getDefiningOp();
  if (!op || ++steps > kMostSteps)
    return std::nullopt;
  if (SmallVector<Value> imported = importStableHLO(before, op);
      !imported.empty())
    return traceArray(imported[cast<OpResult>(array).getResultNumber()], loops);
  return traceProducer(cast<OpResult>(array), loops);
}

/// The dimensions that are longer than 1.
static SmallVector<size_t> getLongDims(Value array) {
  ArrayRef<int64_t> shape = cast<ShapedType>(array.getType()).getShape();
  return llvm::filter_to_vector(llvm::seq(shape.size()),
                                [&](size_t dim) { return shape[dim] != 1; });
}

Traced Tracer::traceProducer(OpResult array, const Loops &loops) {
  Operation *op = array.getOwner();
  if (auto producer = dyn_cast<linalg::LinalgOp>(op)) {
    AffineMap map = producer.getIndexingMapMatchingResult(array);
    if (!map.isPermutation())
      return std::nullopt;
    return traceBody(
        producer, applyPermutationMap(inversePermutation(map), ArrayRef(loops)),
        producer.getBlock()->getTerminator()->getOperand(
            array.getResultNumber()));
  }

  SmallVector<size_t> dims = getLongDims(array);
  if (DenseIntElementsAttr table; matchPattern(array, m_Constant(&table))) {
    bool counts = llvm::all_of(llvm::enumerate(table), [](const auto &element) {
      return element.value() == element.index();
    });
    return counts && dims.size() == 1 && loops[dims[0]] == kBinLoop &&
                   canNumberBins(table.getElementType())
               ? Traced({Term::Number})
               : std::nullopt;
  }

  if (isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op)) {
    Value source = op->getOperand(0);
    auto from = cast<ShapedType>(source.getType());
    if (getLongDims(source).size() != dims.size())
      return std::nullopt;
    Loops ofSource(from.getRank(), kNoLoop);
    for (auto [theirs, ours] : llvm::zip(getLongDims(source), dims)) {
      if (from.getDimSize(theirs) !=
          cast<ShapedType>(array.getType()).getDimSize(ours))
        return std::nullopt;
      ofSource[theirs] = loops[ours];
    }
    return traceArray(source, ofSource);
  }

  if (!OpTrait::hasElementwiseMappableTraits(op) || !runsOnGpu(op))
    return std::nullopt;
  SmallVector<Term> operands;
  for (Value operand : op->getOperands()) {
    Traced term = traceArray(
        operand, isa<ShapedType>(operand.getType()) ? loops : Loops());
    if (!term)
      return std::nullopt;
    operands.push_back(*term);
  }
  return apply(op, array.getResultNumber(), operands);
}

/// Takes dimension `binDim` of the result of `sum` for the bins. Returns the
/// histogram, or else null and perhaps a refusal.
static Value raiseAlong(linalg::LinalgOp sum, unsigned binDim, Value update,
                        Operation *anchor, Refusal &refusal) {
  Value output = sum.getDpsInits()[0];
  AffineMap map = sum.getMatchingIndexingMap(sum.getDpsInitOperand(0));
  unsigned binLoop = map.getDimPosition(binDim);
  Loops loops;
  for (unsigned loop : llvm::seq(sum.getNumLoops()))
    loops.push_back(loop == binLoop ? kBinLoop : loop - (loop > binLoop));
  Tracer tracer(anchor, sum.getNumLoops() - 1,
                cast<ShapedType>(output.getType()).getDimSize(binDim));
  Traced term = tracer.traceBody(sum, loops, update);

  BatchLoops batch;
  for (unsigned dim : llvm::seq(map.getNumResults()))
    if (dim != binDim)
      tracer.unused.reset(batch[dim] = loops[map.getDimPosition(dim)]);
  if (!term || term->kind != Term::OneHot || tracer.unused.any()) {
    refusal = refusal ? refusal : tracer.refusal;
    return nullptr;
  }
  if (Refusal unfit = checkOutput(output, {Combiner::Add, update}, {})) {
    refusal = unfit;
    return nullptr;
  }
  SmallVector<Value> bin(map.getNumResults());
  bin[binDim] = term->id;
  return createHistogram(tracer.generic, anchor, output, batch, bin,
                         term->value, Combiner::Add);
}

static Value raiseSum(linalg::LinalgOp sum, Operation *anchor,
                      Refusal &refusal) {
  OpOperand *output = sum.getDpsInitOperand(0);
  AffineMap map = sum.getMatchingIndexingMap(output);
  Combination match;
  if (!map.isProjectedPermutation() ||
      matchCombination(sum.getBlock()->getTerminator()->getOperand(0),
                       sum.getMatchingBlockArgument(output),
                       getElementTypeOrSelf(output->get()), match) ||
      match.combiner != Combiner::Add || match.subtracts)
    return nullptr;
  for (unsigned dim : llvm::seq(map.getNumResults()))
    if (Value histogram = raiseAlong(sum, dim, match.update, anchor, refusal))
      return histogram;
  return nullptr;
}

bool histo::isTensorReduction(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return op->getNumResults() == 1 &&
         (structured
              ? structured.getNumReductionLoops() != 0 && isMemoryEffectFree(op)
              : hasName(op, "stablehlo.reduce"));
}

bool histo::raiseOneHot(Operation *reduction, Refusal &refusal) {
  Operation *previous = reduction->getPrevNode();
  OpBuilder before(reduction);
  auto sum = dyn_cast<linalg::LinalgOp>(reduction);
  for (Value imported : importStableHLO(before, reduction))
    sum = imported.getDefiningOp<linalg::LinalgOp>();
  Value histogram = sum ? raiseSum(sum, reduction, refusal) : nullptr;
  if (histogram)
    reduction->replaceAllUsesWith(ValueRange(histogram));

  // What was only copied to be looked into goes again.
  for (Operation *copy = reduction->getPrevNode(); copy != previous;)
    if (Operation *last = std::exchange(copy, copy->getPrevNode());
        last->use_empty())
      last->erase();
  if (histogram)
    eraseIfUnused(reduction);
  return histogram != nullptr;
}
