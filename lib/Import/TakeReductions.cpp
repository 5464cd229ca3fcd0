//===- TakeReductions.cpp - Reductions are histograms of one bin ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "histo/Import/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOTAKEREDUCTIONSPASS
#include "histo/ImportPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static GenericBuilder::Loops getLoops(linalg::LinalgOp op, OpOperand *operand) {
  AffineMap map = op.getMatchingIndexingMap(operand);
  return llvm::map_to_vector(llvm::seq(map.getNumResults()), [&](unsigned dim) {
    return map.getDimPosition(dim);
  });
}

/// Where no input has an element for each point, as in a matmul, reading is not
/// what takes the time.
static bool readsEachPoint(linalg::LinalgOp op) {
  return op.hasOnlyProjectedPermutations() &&
         op->getNumOperands() <= kMaxArrays &&
         llvm::all_of(op->getOperandTypes(), isSampleArray) &&
         llvm::any_of(op.getDpsInputOperands(), [&](OpOperand *input) {
           return op.getMatchingIndexingMap(input).isPermutation();
         });
}

static LogicalResult take(linalg::LinalgOp op) {
  if (!readsEachPoint(op) ||
      !llvm::all_of(op.getBlock()->without_terminator(), canMoveToRegion))
    return failure();
  SmallVector<Combination> matches;
  Operation *yield = op.getBlock()->getTerminator();
  for (auto [output, result] :
       llvm::zip(op.getDpsInitsMutable(), yield->getOperands())) {
    Combination &match = matches.emplace_back();
    if (matchCombination(result, op.getMatchingBlockArgument(&output),
                         getElementTypeOrSelf(output.get()), match) ||
        checkOutput(output.get(), match, {/*reassociate=*/true, false}) ||
        isHalfFloat(result.getType()))
      return failure();
  }

  GenericBuilder generic(op.getLoc(), op.getNumLoops());
  IRMapping values;
  for (OpOperand *input : op.getDpsInputOperands()) {
    BlockArgument argument = op.getMatchingBlockArgument(input);
    values.map(argument,
               castSign(generic.b,
                        generic.addInput(input->get(), getLoops(op, input)),
                        argument.getType()));
  }
  for (Operation &scalar : op.getBlock()->without_terminator())
    if (!llvm::is_contained(scalar.getUsers(), yield))
      generic.b.clone(scalar, values);
  for (auto [output, match] : llvm::zip(op.getDpsInitsMutable(), matches))
    generic.groups.push_back({getLoops(op, &output),
                              /*bin=*/{},
                              /*keep=*/nullptr,
                              {output.get()},
                              {match.createUpdate(generic.b, values)},
                              {match.combiner}});
  op->replaceAllUsesWith(generic.create(op));
  op.erase();
  return success();
}

/// The op that combines result `number` of `op` with its old value, if nothing
/// else uses either.
static Operation *findCombiner(linalg::LinalgOp op, unsigned number) {
  Value old = op.getMatchingBlockArgument(op.getDpsInitOperand(number)),
        result = op.getBlock()->getTerminator()->getOperand(number);
  return old.hasOneUse() && result.hasOneUse() &&
                 *old.user_begin() == result.getDefiningOp()
             ? result.getDefiningOp()
             : nullptr;
}

/// Makes each float sum of `op` that is narrower than `wide` add in that type,
/// and round once. If `wide` is an integer, it does that for the "or" and the
/// "and" of bools. Returns the op that stands in its place.
static linalg::LinalgOp widen(linalg::LinalgOp op, Type wide) {
  auto narrow = llvm::filter_to_vector(
      llvm::seq<unsigned>(op.getNumDpsInits()), [&](unsigned number) {
        Operation *combiner = findCombiner(op, number);
        Type type = getElementTypeOrSelf(op.getDpsInits()[number]);
        if (wide.isInteger())
          return isa_and_present<arith::AndIOp, arith::OrIOp>(combiner) &&
                 type.isInteger(1);
        return isa_and_present<arith::AddFOp>(combiner) &&
               isa<FloatType>(type) &&
               type.getIntOrFloatBitWidth() < wide.getIntOrFloatBitWidth();
      });
  if (narrow.empty() || !op.hasPureTensorSemantics())
    return op;
  IRRewriter rewriter(op);
  if (!isa<linalg::GenericOp>(op)) {
    auto generic = linalg::GenericOp::create(
        rewriter, op.getLoc(), op->getResultTypes(), op.getDpsInputs(),
        op.getDpsInits(), op.getIndexingMapsArray(),
        op.getIteratorTypesArray());
    generic.getRegion().takeBody(op->getRegion(0));
    rewriter.replaceOp(std::exchange(op, generic), generic);
  }
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto extend = [&](Type type, Value value) {
    return wide.isInteger() ? b.createOrFold<arith::ExtUIOp>(type, value)
                            : b.createOrFold<arith::ExtFOp>(type, value);
  };
  for (unsigned number : narrow) {
    OpOperand *output = op.getDpsInitOperand(number);
    auto type = cast<TensorType>(output->get().getType());
    b.setInsertionPoint(op);
    output->set(extend(type.clone(wide), output->get()));

    BlockArgument old = op.getMatchingBlockArgument(output);
    Operation *combiner = findCombiner(op, number);
    OpOperand &update =
        combiner->getOpOperand(combiner->getOperand(0) == old ? 1 : 0);
    rewriter.setInsertionPoint(combiner);
    b.setInsertionPoint(combiner);
    update.set(extend(wide, update.get()));
    old.setType(wide);
    combiner->getResult(0).setType(wide);
    if (isa<arith::OrIOp>(combiner))
      rewriter.replaceOpWithNewOp<arith::MaxSIOp>(combiner, old, update.get());
    else if (isa<arith::AndIOp>(combiner))
      rewriter.replaceOpWithNewOp<arith::MinSIOp>(combiner, old, update.get());

    Value result = op->getResult(number);
    result.setType(type.clone(wide));
    b.setInsertionPointAfter(op);
    Value rounded = wide.isInteger()
                        ? Value(arith::TruncIOp::create(b, type, result))
                        : arith::TruncFOp::create(b, type, result);
    result.replaceAllUsesExcept(rounded, rounded.getDefiningOp());
  }
  return op;
}

/// Whether f32 sums could be long enough to stall, and are few enough for
/// copies in f64 to take little memory.
static bool hasFewLongSums(linalg::LinalgOp op) {
  constexpr double longestShortSum = 1024, mostSums = 1 << 20;
  double length = 1, sums = 1;
  for (auto [size, kind] :
       llvm::zip(op.getStaticLoopRanges(), op.getIteratorTypesArray()))
    (linalg::isReductionIterator(kind) ? length : sums) *=
        ShapedType::isDynamic(size) ? HUGE_VAL : static_cast<double>(size);
  return length > longestShortSum && sums <= mostSums;
}

namespace {
struct TakeReductionsPass
    : histo::impl::HistoTakeReductionsPassBase<TakeReductionsPass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<linalg::LinalgOp> reductions;
    getOperation()->walk([&](linalg::LinalgOp op) {
      if (op.getNumReductionLoops() != 0 && (all || isInDeviceFunction(op)))
        reductions.push_back(op);
    });
    for (linalg::LinalgOp op : reductions) {
      op = widen(op, Float32Type::get(&getContext()));
      op = widen(op, IntegerType::get(&getContext(), 32));
      if (failed(take(op)) && hasFewLongSums(op))
        widen(op, Float64Type::get(&getContext()));
    }
  }
};
} // namespace
