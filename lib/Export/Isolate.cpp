//===- Isolate.cpp - Take a histogram out of a model ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export.h"
#include "Import/StableHLO.h"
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

/// Whether any compiler gives the same bits for `op`. The model's own may fuse
/// a multiply and an add, and has its own math library.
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
  return !hasName(op, "stablehlo.reduce") &&
         (!givesFloats || !isElementwiseStableHLO(op) ||
          hasName(op, "stablehlo.convert") || hasName(op, "stablehlo.select"));
}

/// Whether histo can make upstream ops of `op`, if it is not one already.
static bool isKnown(Operation *op) {
  if (!isSimpleStableHLO(op))
    return true;
  Block trial;
  OpBuilder builder(op->getContext());
  builder.setInsertionPointToEnd(&trial);
  return importStableHLO(builder, op) != nullptr;
}

/// `op` and its producers, from the last to the first.
static SetVector<Operation *> collectProducers(Operation *op) {
  SetVector<Operation *> taken;
  taken.insert(op);
  auto isTaken = [&](Operation *user) {
    return taken.contains(op->getBlock()->findAncestorOpInBlock(*user));
  };
  for (Operation *next = op; Operation *producer = next->getPrevNode();) {
    bool isNeeded = llvm::any_of(producer->getUsers(), isTaken);
    bool isOwn = isNeeded && llvm::all_of(producer->getUsers(), isTaken);
    OpBuilder builder(producer);
    if (Value result = isOwn ? expandSimpleCall(builder, producer) : nullptr) {
      producer->replaceAllUsesWith(ValueRange(result));
      producer->erase();
      continue;
    }
    if (isNeeded && (onlyMoves(producer) || (isOwn && isExact(producer))) &&
        isKnown(producer))
      taken.insert(producer);
    next = producer;
  }
  return taken;
}

SmallVector<Value> histo::copyWithProducers(Operation *op, ModuleOp module,
                                            StringRef name) {
  SetVector<Operation *> taken = collectProducers(op);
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
  return arguments;
}
