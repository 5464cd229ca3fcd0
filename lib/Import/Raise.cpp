//===- Raise.cpp - Find the histograms among scatters ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "Scatter.h"
#include "histo/Import/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTORAISEPASS
#include "histo/ImportPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

// A pass's own statistics count nothing in a release build of MLIR.
#define DEBUG_TYPE "histo-raise"
ALWAYS_ENABLED_STATISTIC(numHistograms,
                         "Scatters and sums raised to histograms");
ALWAYS_ENABLED_STATISTIC(numSearches, "Searches raised to explicit edges");
ALWAYS_ENABLED_STATISTIC(numQuantiles, "Sorts raised to quantiles");
ALWAYS_ENABLED_STATISTIC(numSorts, "Sorts raised to sorts by bin");
ALWAYS_ENABLED_STATISTIC(numScans, "Cumulative sums raised to scans");
ALWAYS_ENABLED_STATISTIC(numRefused, "Ops that stayed, with a remark");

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
  bool subtracts =
      op->getOperand(0) == old && (isa<arith::SubIOp, arith::SubFOp>(op) ||
                                   hasName(op, "stablehlo.subtract"));
  std::optional<Combiner> combiner =
      subtracts ? Combiner::Add : getCombiner(op, element);
  if (!combiner)
    return "'" + op->getName().getStringRef().str() +
           "' is not the add, min or max of " + debugString(element);
  if (!old.hasOneUse() || !result.hasOneUse())
    return "a bin's running value is used for more than its update";
  bool isOrdered = isa<arith::AddFOp, arith::SubFOp>(op) &&
                   !bitEnumContainsAll(cast<arith::ArithFastMathInterface>(op)
                                           .getFastMathFlagsAttr()
                                           .getValue(),
                                       arith::FastMathFlags::reassoc);
  combination = {*combiner, op->getOperand(op->getOperand(0) == old ? 1 : 0),
                 isOrdered, subtracts};
  return std::nullopt;
}

Value Combination::createUpdate(ImplicitLocOpBuilder &b,
                                const IRMapping &values) const {
  Value copy = values.lookupOrDefault(update);
  if (!subtracts)
    return copy;
  if (isa<FloatType>(copy.getType()))
    return b.createOrFold<arith::NegFOp>(copy);
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(copy.getType()));
  return b.createOrFold<arith::SubIOp>(zero, copy);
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
  if (type.getElementType().isInteger(1))
    return "histo keeps no totals in i1";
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

void histo::keepUnraised(Operation *op) {
  op->setDiscardableAttr(kKeepAttrName, UnitAttr::get(op->getContext()));
}

bool histo::isKeptUnraised(Operation *op) {
  return op->getDiscardableAttr(kKeepAttrName) != nullptr;
}

static bool isScatter(Operation *op) {
  return isForeignScatter(op) || isScatterLoop(op);
}

namespace {
struct RaisePass : histo::impl::HistoRaisePassBase<RaisePass> {
  using Base::Base;

  void runOnOperation() override {
    inlineHelpers(getOperation());
    for (Operation *slice : findNamed("stablehlo.slice"))
      forwardPiece(slice);
    // After raising, nothing would tell the user's own ops from raised ones.
    getOperation()->walk([](FunctionOpInterface function) {
      if (containsOp(function, isScatter))
        protectUnnamedArguments(function);
    });
    // A sort looks for the scatter that counts its keys, so it comes first.
    for (Operation *sort : findNamed("stablehlo.sort")) {
      if (sort->use_empty())
        continue;
      if (raiseGradientOfQuantiles(sort) || raiseQuantiles(sort))
        ++numQuantiles;
      else
        report(sort, raiseSortOfIds(sort), numSorts);
    }
    for (Operation *loop : findNamed("stablehlo.while"))
      numSearches += raiseBisection(loop);
    for (StringRef name : {"stablehlo.reduce_window", "chlo.scan"})
      for (Operation *scan : findNamed(name))
        numScans += raiseCumulativeSum(scan);
    raiseWithin(getOperation());
    // Raising one erases only ops that come before it.
    for (Operation *sum : find(isTensorReduction)) {
      Refusal refusal;
      if (raiseComparisonWithAll(sum))
        ++numSearches;
      else if (raiseOneHot(sum, refusal))
        ++numHistograms;
      else if (refusal)
        report(sum, refusal, numHistograms);
    }
  }

  SmallVector<Operation *> find(function_ref<bool(Operation *)> isWanted) {
    SmallVector<Operation *> found;
    getOperation()->walk([&](Operation *op) {
      if (isWanted(op) && !isKeptUnraised(op))
        found.push_back(op);
    });
    return found;
  }

  SmallVector<Operation *> findNamed(StringRef name) {
    return find([&](Operation *op) { return hasName(op, name); });
  }

  /// Unless there is a refusal, `op` has been erased.
  void report(Operation *op, const Refusal &refusal,
              llvm::TrackingStatistic &raised) {
    ++(refusal ? numRefused : raised);
    if (refusal)
      emitRemark(op->getLoc(), hasName(op, "stablehlo.sort")
                                   ? "not raised to a counting sort: "
                                   : "not raised to a histogram: ")
          << *refusal;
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
      if (isKeptUnraised(op))
        continue;
      Refusal refusal = isForeignScatter(op) ? raiseScatter(op, options)
                                             : raiseLoop(op, options);
      // An inner loop may be a histogram where the whole nest is not.
      if (!refusal || !raiseWithin(op))
        report(op, refusal, numHistograms);
    }
    return !found.empty();
  }
};
} // namespace
