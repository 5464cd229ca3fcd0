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
        checkOutput(output.get(), match, {/*reassociate=*/true, false}))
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
                              {values.lookupOrDefault(match.update)},
                              {match.combiner}});
  op->replaceAllUsesWith(generic.create(op));
  op.erase();
  return success();
}

/// Makes each float sum of `op` that is narrower than `wide` add in that type,
/// and round once. Returns the op that stands in its place.
static linalg::LinalgOp widenSums(linalg::LinalgOp op, FloatType wide) {
  auto isNarrowSum = [&](linalg::LinalgOp of, unsigned number) {
    OpOperand *output = of.getDpsInitOperand(number);
    auto type = dyn_cast<FloatType>(getElementTypeOrSelf(output->get()));
    Combination match;
    return type && type.getWidth() < wide.getWidth() &&
           !matchCombination(of.getBlock()->getTerminator()->getOperand(number),
                             of.getMatchingBlockArgument(output), type,
                             match) &&
           match.combiner == Combiner::Add;
  };
  auto sums = llvm::filter_to_vector(
      llvm::seq<unsigned>(op.getNumDpsInits()),
      [&](unsigned number) { return isNarrowSum(op, number); });
  if (sums.empty() || !op.hasPureTensorSemantics())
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
  for (unsigned number : sums) {
    OpOperand *output = op.getDpsInitOperand(number);
    auto type = cast<TensorType>(output->get().getType());
    b.setInsertionPoint(op);
    output->set(arith::ExtFOp::create(b, type.clone(wide), output->get()));

    BlockArgument old = op.getMatchingBlockArgument(output);
    Operation *sum = *old.user_begin();
    OpOperand &update = sum->getOpOperand(sum->getOperand(0) == old ? 1 : 0);
    b.setInsertionPoint(sum);
    update.set(arith::ExtFOp::create(b, wide, update.get()));
    old.setType(wide);
    sum->getResult(0).setType(wide);

    Value result = op->getResult(number);
    result.setType(type.clone(wide));
    b.setInsertionPointAfter(op);
    auto rounded = arith::TruncFOp::create(b, type, result);
    result.replaceAllUsesExcept(rounded, rounded);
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
      op = widenSums(op, Float32Type::get(&getContext()));
      if (failed(take(op)) && hasFewLongSums(op))
        widenSums(op, Float64Type::get(&getContext()));
    }
  }
};
} // namespace
