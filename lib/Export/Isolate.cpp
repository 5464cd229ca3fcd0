//===- Isolate.cpp - Take a histogram out of a model ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export.h"
#include "Import/StableHLO/StableHLO.h"
#include "Transforms/Fusion/Fusion.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::histo;

/// Whether `op` computes nothing, so that a copy of it costs nothing.
static bool onlyMoves(Operation *op) {
  return isView(op) || matchPattern(op, m_Constant()) ||
         isa<linalg::FillOp, tensor::EmptyOp>(op) ||
         (isSimpleStableHLO(op) && (hasName(op, "stablehlo.broadcast_in_dim") ||
                                    hasName(op, "stablehlo.constant")));
}

static bool isNamedAny(Operation *op, ArrayRef<StringRef> names) {
  return isStableHLO(op) &&
         llvm::is_contained(names, op->getName().stripDialect());
}

/// The model's compiler may fuse a multiply with an add, fold the constants of
/// a chain, and keep more bits than a half has. A lone op leaves it no such
/// choice.
static bool roundsAlone(Operation *op) {
  auto follows = [&](ArrayRef<StringRef> names) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return isNamedAny(operand.getDefiningOp(), names);
    });
  };
  if (isHalfFloat(getElementTypeOrSelf(op->getResult(0))))
    return false;
  if (isNamedAny(op, {"add", "subtract"}))
    return !follows({"add", "subtract", "multiply", "divide", "negate"});
  return hasName(op, "stablehlo.convert") ||
         (hasName(op, "stablehlo.multiply") &&
          !follows({"multiply", "divide"}));
}

/// Whether any compiler gives the same bits for `op`. The model's own has its
/// own math library, too.
static bool isExact(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return structured.getNumReductionLoops() == 0 &&
           llvm::all_of(structured.getBlock()->without_terminator(),
                        [](Operation &scalar) {
                          return isPortable(&scalar) && isExact(&scalar);
                        });
  bool givesFloats = llvm::any_of(op->getResultTypes(), [](Type type) {
    return isa<FloatType>(getElementTypeOrSelf(type));
  });
  if (!isSimpleStableHLO(op))
    return isa_and_present<arith::ArithDialect>(op->getDialect()) &&
           isPortable(op) &&
           (!givesFloats ||
            isa<arith::ConstantOp, arith::SelectOp, CastOpInterface>(op));
  return !givesFloats || !isElementwiseStableHLO(op) || roundsAlone(op) ||
         isNamedAny(op, {"abs", "bitcast_convert", "ceil", "clamp", "floor",
                         "maximum", "minimum", "negate", "round_nearest_afz",
                         "round_nearest_even", "select", "sign"});
}

/// These would become kernels of their own, where the model's compiler can fuse
/// them with their neighbours.
static bool isBetterLeft(Operation *op, bool takesViews) {
  if (!isStableHLO(op) || !hasStaticArrays(op))
    return false;
  return isNamedAny(op, {"dynamic_slice", "pad", "reduce", "reverse"}) ||
         (!takesViews && isNamedAny(op, {"concatenate", "iota", "reshape",
                                         "slice", "transpose"})) ||
         (!getSplat(op->getResult(0)) &&
          llvm::product_of(getShape(op->getResult(0))) == 1);
}

/// Whether histo can make upstream ops of `op`, if it is not one already.
static bool isKnown(Operation *op) {
  if (!isSimpleStableHLO(op))
    return true;
  Block trial;
  OpBuilder builder(op->getContext());
  builder.setInsertionPointToEnd(&trial);
  return !importStableHLO(builder, op).empty();
}

namespace {
/// Walks back from an op, and takes the producers that can fuse into it.
class Collector {
public:
  Collector(Operation *root, bool takesViews);

  SetVector<Operation *> taken;

private:
  void take(Operation *op, bool mayRound);
  void want(Value array, bool mayRound) {
    wanted.try_emplace(array, true).first->second &= mayRound;
  }

  /// The arrays that are read an element at a time. Each has whether it only
  /// goes into float sums, whose last bits are not fixed anyway.
  DenseMap<Value, bool> wanted;
};
} // namespace

void Collector::take(Operation *op, bool mayRound) {
  taken.insert(op);
  auto structured = dyn_cast<StructuredOp>(op);
  if (!structured) {
    // A gather reads its table whole.
    for (Value operand :
         op->getOperands().drop_front(hasName(op, "stablehlo.gather")))
      want(operand, mayRound);
    return;
  }
  auto histogram = dyn_cast<GenericOp>(op);
  YieldOp yield = structured.getYield();
  SmallVector<Value> decisive = yield.getKeeps();
  for (auto [group, bin, updates] : llvm::zip(
           structured.getOutputGroups(), yield.getBins(), yield.getUpdates())) {
    llvm::append_range(decisive, bin);
    if (!histogram || histogram.getDeterministic() ||
        group.outputs.size() != 1 || !group.hasFloatSum())
      llvm::append_range(decisive, updates);
  }
  SetVector<Value> sources = collectSources(decisive, op);
  for (auto [input, element] :
       llvm::zip(structured.getInputs(), structured.getSampleArguments()))
    want(input, !sources.contains(element));
}

Collector::Collector(Operation *root, bool takesViews) {
  take(root, /*mayRound=*/false);
  auto isTaken = [&](Operation *user) {
    return taken.contains(root->getBlock()->findAncestorOpInBlock(*user));
  };
  for (Operation *op = root->getPrevNode(); op; op = op->getPrevNode()) {
    if (llvm::none_of(op->getUsers(), isTaken) || isBetterLeft(op, takesViews))
      continue;
    bool isOwn = llvm::all_of(op->getUsers(), isTaken),
         isWanted = llvm::all_of(
             op->getResults(),
             [&](Value result) { return wanted.contains(result); }),
         mayRound = isWanted && wanted[op->getResult(0)];
    auto histogram = dyn_cast<GenericOp>(op);
    if (histogram && isOwn && isWanted && isElementwiseHistogram(histogram)) {
      take(op, mayRound);
    } else if (isOwn && standsForStableHLO(op) &&
               (!isa<HISTO_ARRAY_OPS>(op) ||
                llvm::all_of(op->getUsers(), [&](Operation *user) {
                  return user->getLoc() == op->getLoc();
                }))) {
      // Raising makes tables for an op, and a loop for a batch of searches.
      auto loop = dyn_cast<linalg::GenericOp>(op);
      if (loop && isWanted &&
          llvm::none_of(op->getUsers(), llvm::IsaPred<QuantileOp>))
        take(op, mayRound);
      else
        taken.insert(op);
    } else if ((onlyMoves(op) &&
                (isWanted || !isStableHLO(op) || getSplat(op->getResult(0)))) ||
               (isOwn && isWanted &&
                (isExact(op) || (mayRound && isSimpleStableHLO(op))))) {
      if (isKnown(op))
        take(op, mayRound);
    }
  }
}

Cut Cut::create(Operation *op, ModuleOp module, StringRef name,
                bool takesViews) {
  SetVector<Operation *> taken = Collector(op, takesViews).taken;
  SetVector<Value> used;
  for (Operation *copied : llvm::reverse(taken)) {
    used.insert_range(copied->getOperands());
    getUsedValuesDefinedAbove(copied->getRegions(), used);
  }

  auto b = ImplicitLocOpBuilder::atBlockEnd(op->getLoc(), module.getBody());
  auto function = func::FuncOp::create(b, name, b.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  b.setInsertionPointToEnd(body);
  OpBuilder before(op);
  SmallVector<Value> arguments;
  IRMapping values;
  for (Value value : used) {
    if (taken.contains(value.getDefiningOp()))
      continue;
    if (matchPattern(value, m_Constant())) {
      b.clone(*value.getDefiningOp(), values);
      continue;
    }
    // A scalar may be on the device too, so it is passed as a tensor.
    bool isScalar = !isa<ShapedType>(value.getType());
    arguments.push_back(
        isScalar ? tensor::FromElementsOp::create(
                       before, b.getLoc(),
                       RankedTensorType::get({}, value.getType()), value)
                 : value);
    Value argument =
        body->addArgument(arguments.back().getType(), value.getLoc());
    values.map(value, isScalar
                          ? tensor::ExtractOp::create(b, argument, ValueRange())
                          : argument);
  }
  for (Operation *copied : llvm::reverse(taken))
    b.clone(*copied, values);
  func::ReturnOp::create(b, values.lookup(op)->getResults());
  function.setType(
      b.getFunctionType(body->getArgumentTypes(), op->getResultTypes()));
  return {function, arguments, taken};
}

bool Cut::isStatic() {
  auto isStaticTensor = [](Type type) {
    return isSampleArray(type) && isa<TensorType>(type) &&
           cast<ShapedType>(type).hasStaticShape();
  };
  return function.getNumResults() != 0 &&
         llvm::all_of(function.getArgumentTypes(), isStaticTensor) &&
         llvm::all_of(function.getResultTypes(), isStaticTensor);
}
