//===- Raise.cpp - Find the histograms among scatters ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "StableHLO.h"
#include "histo/IR/Combiners.h"
#include "histo/Import/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTORAISEPASS
#include "histo/ImportPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static std::optional<Combiner> getCombiner(Operation *op, Type element) {
  bool isUnsigned = isUnsignedElement(element);
  return llvm::StringSwitch<std::optional<Combiner>>(
             op->getName().getStringRef())
      .Cases({"arith.addi", "arith.addf", "stablehlo.add"}, Combiner::Add)
      .Cases({isUnsigned ? StringLiteral("arith.minui")
                         : StringLiteral("arith.minsi"),
              "arith.minimumf", "stablehlo.minimum"},
             Combiner::Min)
      .Cases({isUnsigned ? StringLiteral("arith.maxui")
                         : StringLiteral("arith.maxsi"),
              "arith.maximumf", "stablehlo.maximum"},
             Combiner::Max)
      .Default(std::nullopt);
}

Refusal histo::matchCombination(Value result, Value old, Type element,
                                Combination &combination) {
  Operation *op = result.getDefiningOp();
  if (!op || !old || op->getNumOperands() != 2 ||
      !llvm::is_contained(op->getOperands(), old))
    return "it replaces a bin's value, instead of combining an update with it";
  std::optional<Combiner> combiner = getCombiner(op, element);
  if (!combiner)
    return "'" + op->getName().getStringRef().str() +
           "' is not the add, min or max of " + debugString(element);
  if (!old.hasOneUse() || !result.hasOneUse())
    return "a bin's running value is used for more than its update";
  auto sum = dyn_cast<arith::AddFOp>(op);
  combination = {*combiner, op->getOperand(op->getOperand(0) == old ? 1 : 0),
                 sum && !bitEnumContainsAll(sum.getFastmath(),
                                            arith::FastMathFlags::reassoc)};
  return std::nullopt;
}

Refusal histo::checkInput(Value array) {
  if (isSampleArray(array.getType()))
    return std::nullopt;
  return "histo has no arrays of type " + debugString(array.getType());
}

Refusal histo::checkOutput(Value output, const Combination &combination,
                           const RaisingOptions &options) {
  if (Refusal refusal = checkInput(output))
    return refusal;
  auto type = cast<ShapedType>(output.getType());
  if (Type element = type.getElementType();
      element.isInteger(1) || element.isF16() || element.isBF16())
    return "histo keeps no totals in " + debugString(element);
  int64_t elements = 1;
  for (int64_t size : type.getShape()) {
    if (ShapedType::isStatic(size) && (size == 0 || size > kMaxBins / elements))
      return "the output is empty, or has too many bins";
    elements *= std::max<int64_t>(size, 1);
  }
  if (combination.isOrdered && !options.reassociate)
    return "it would reorder a float sum; allow that with fastmath<reassoc> or "
           "the option 'reassociate'";
  return std::nullopt;
}

Value histo::createHistogram(GenericBuilder &generic, Operation *anchor,
                             Value output, const BatchLoops &batch,
                             ArrayRef<Value> bin, Value update,
                             Combiner combiner) {
  SmallVector<bool> isBatch;
  auto order = llvm::to_vector(llvm::make_first_range(batch));
  SmallVector<Value> indices;
  for (auto [dim, index] : llvm::enumerate(bin)) {
    if (isBatch.emplace_back(batch.count(dim)))
      continue;
    order.push_back(dim);
    indices.push_back(index ? index
                            : arith::ConstantIndexOp::create(generic.b, 0));
  }
  // The binned dimensions of a histogram are neighbours. If those of the output
  // are not, it is transposed to put its batch first.
  std::optional<unsigned> numRowDims = countRowDims(isBatch);
  if (numRowDims)
    llvm::sort(order);

  auto type = cast<RankedTensorType>(output.getType());
  bool overwrite =
      type.hasStaticShape() &&
      getSplat(output) == getIdentity(combiner, type.getElementType());
  OpBuilder before(anchor);
  output =
      overwrite
          ? tensor::EmptyOp::create(before, anchor->getLoc(),
                                    applyPermutation(type.getShape(), order),
                                    type.getElementType())
          : transpose(before, output, order);
  generic.groups.push_back({llvm::to_vector(llvm::make_second_range(batch)),
                            indices,
                            /*keep=*/nullptr,
                            {output},
                            {update},
                            {combiner},
                            numRowDims.value_or(0)});
  GenericOp histogram = generic.create(anchor);
  histogram.setOverwrite(overwrite);
  return transpose(before, histogram.getResult(0),
                   invertPermutationVector(order));
}

static bool isScatter(Operation *op) {
  return isForeignScatter(op) || isScatterLoop(op);
}

static void explainRefusal(Operation *op, StringRef refusal) {
  emitRemark(op->getLoc(), "not raised to a histogram: ") << refusal;
}

namespace {
struct RaisePass : histo::impl::HistoRaisePassBase<RaisePass> {
  using Base::Base;

  void runOnOperation() override {
    // After raising, nothing would tell the user's own ops from raised ones.
    getOperation()->walk([](FunctionOpInterface function) {
      if (containsOp(function, isScatter))
        protectUnnamedArguments(function);
    });
    raiseWithin(getOperation());
    // Raising one erases only ops that come before it.
    SmallVector<Operation *> reductions;
    getOperation()->walk([&](Operation *op) {
      if (isTensorReduction(op))
        reductions.push_back(op);
    });
    for (Operation *op : reductions)
      if (Refusal refusal = raiseOneHot(op))
        explainRefusal(op, *refusal);
  }

  /// Returns whether a scatter loop was found at the top of `parent`'s regions.
  bool raiseWithin(Operation *parent) {
    SmallVector<Operation *> found;
    parent->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op == parent || !isScatter(op))
        return WalkResult::advance();
      found.push_back(op);
      return WalkResult::skip();
    });
    RaisingOptions options{reassociate, distinctArguments};
    for (Operation *op : found) {
      Refusal refusal = isForeignScatter(op) ? raiseScatter(op, options)
                                             : raiseLoop(op, options);
      // An inner loop may be a histogram where the whole nest is not.
      if (refusal && !raiseWithin(op))
        explainRefusal(op, *refusal);
    }
    return !found.empty();
  }
};
} // namespace
