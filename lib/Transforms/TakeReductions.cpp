//===- TakeReductions.cpp - Reductions are histograms of one bin ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOTAKEREDUCTIONSPASS
#include "histo/TransformPasses.h.inc"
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

static void take(linalg::LinalgOp op) {
  if (op.getNumReductionLoops() == 0 || !readsEachPoint(op) ||
      !llvm::all_of(op.getBlock()->without_terminator(), canMoveToRegion))
    return;
  SmallVector<Combination> matches;
  Operation *yield = op.getBlock()->getTerminator();
  for (auto [output, result] :
       llvm::zip(op.getDpsInitsMutable(), yield->getOperands())) {
    Combination &match = matches.emplace_back();
    if (matchCombination(result, op.getMatchingBlockArgument(&output),
                         getElementTypeOrSelf(output.get()), match) ||
        checkOutput(output.get(), match, {/*reassociate=*/true, false}))
      return;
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
}

namespace {
struct TakeReductionsPass
    : histo::impl::HistoTakeReductionsPassBase<TakeReductionsPass> {
  void runOnOperation() override {
    getOperation()->walk([](linalg::LinalgOp op) {
      if (isInDeviceFunction(op))
        take(op);
    });
  }
};
} // namespace
