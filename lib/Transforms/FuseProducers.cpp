//===- FuseProducers.cpp - Compute inputs inside the region ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
/// How to compute an element of an input from other operands.
struct Recipe {
  /// Each has a map from the indices of the input.
  SmallVector<std::pair<Value, AffineMap>> operands;
  /// Takes a signless scalar for each operand.
  std::function<Value(OpBuilder &, ValueRange)> compute;
};
} // namespace

static bool isElementwise(Operation *op) {
  return isa<tensor::BitcastOp>(op) ||
         (OpTrait::hasElementwiseMappableTraits(op) && isPortable(op));
}

/// Adds or removes the signedness of an integer. Pairs of these fold away.
static Value castSign(OpBuilder &builder, Value value, Type type) {
  SmallVector<Value, 1> result;
  builder.createOrFold<UnrealizedConversionCastOp>(result, value.getLoc(), type,
                                                   value);
  return result.front();
}

static FailureOr<Recipe> getRecipe(linalg::LinalgOp producer, OpResult result,
                                   PatternRewriter &rewriter) {
  Block &body = *producer.getBlock();
  AffineMap resultMap = producer.getIndexingMapMatchingResult(result);
  auto canMove = [](Operation &op) {
    auto cast = dyn_cast<UnrealizedConversionCastOp>(op);
    if (cast && cast.getNumOperands() == 1 && cast.getNumResults() == 1)
      return getSignlessType(cast.getOperand(0).getType()) ==
             getSignlessType(cast.getType(0));
    return op.getNumRegions() == 0 && isPortable(&op) &&
           llvm::none_of(op.getOperandTypes(), llvm::IsaPred<ShapedType>);
  };
  if (producer.getNumReductionLoops() != 0)
    return decline(producer, rewriter, "it is a reduction");
  if (!producer.hasPureTensorSemantics() || !resultMap.isPermutation())
    return decline(producer, rewriter, "it is not elementwise on tensors");
  for (Operation &op : body.without_terminator())
    if (!canMove(op))
      return decline(producer, rewriter,
                     "its '" + op.getName().getStringRef() +
                         "' cannot move into a histogram's region");

  Recipe recipe;
  SmallVector<BlockArgument> arguments;
  for (OpOperand *operand : producer.getOpOperandsMatchingBBargs()) {
    BlockArgument argument = producer.getMatchingBlockArgument(operand);
    if (argument.use_empty())
      continue;
    arguments.push_back(argument);
    recipe.operands.emplace_back(
        operand->get(), producer.getMatchingIndexingMap(operand).compose(
                            inversePermutation(resultMap)));
  }
  recipe.compute = [=, &body](OpBuilder &builder, ValueRange scalars) {
    IRMapping values;
    for (auto [argument, scalar] : llvm::zip(arguments, scalars))
      values.map(argument, castSign(builder, scalar, argument.getType()));
    for (Operation &op : body.without_terminator())
      builder.clone(op, values);
    Value element = values.lookupOrDefault(
        body.getTerminator()->getOperand(result.getResultNumber()));
    return castSign(builder, element, getSignlessType(element.getType()));
  };
  return recipe;
}

static FailureOr<Recipe> getRecipe(Value input, PatternRewriter &rewriter) {
  Operation *producer = input.getDefiningOp();
  if (!producer)
    return failure();
  if (auto structured = dyn_cast<linalg::LinalgOp>(producer))
    return getRecipe(structured, cast<OpResult>(input), rewriter);

  Recipe recipe;
  Type element = getSignlessType(getElementTypeOrSelf(input));
  SplatElementsAttr splat;
  if (isa<TensorType>(input.getType()) &&
      matchPattern(input, m_Constant(&splat)) &&
      splat.getElementType() == element) {
    recipe.compute = [=](OpBuilder &builder, ValueRange) -> Value {
      return arith::ConstantOp::create(builder, input.getLoc(),
                                       splat.getSplatValue<TypedAttr>());
    };
    return recipe;
  }
  // Views and the like take no pass over memory, so there is nothing to say.
  if (!isElementwise(producer) &&
      !OpTrait::hasElementwiseMappableTraits(producer))
    return failure();
  if (!isElementwise(producer))
    return decline(producer, rewriter, "a GPU would not give the CPU's bits");
  if (producer->getNumResults() != 1)
    return decline(producer, rewriter, "it has several results");

  for (Value operand : producer->getOperands())
    recipe.operands.emplace_back(
        operand,
        AffineMap::getMultiDimIdentityMap(
            cast<ShapedType>(input.getType()).getRank(), input.getContext()));
  recipe.compute = [=](OpBuilder &builder, ValueRange scalars) -> Value {
    if (isa<tensor::BitcastOp>(producer))
      return builder.createOrFold<arith::BitcastOp>(input.getLoc(), element,
                                                    scalars[0]);
    return builder
        .create(input.getLoc(), producer->getName().getIdentifier(), scalars,
                element, producer->getAttrs())
        ->getResult(0);
  };
  return recipe;
}

/// Whether fusion can leave nothing that needs `value` in memory.
static bool isOnlyCounted(Value value) {
  return llvm::all_of(value.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto histogram = dyn_cast<GenericOp>(user))
      return use.getOperandNumber() < histogram.getInputs().size();
    return isa<tensor::DimOp>(user);
  });
}

/// Replaces an input with the operands of `recipe`, if the op stays whole.
static LogicalResult replaceInput(GenericOp op, unsigned position,
                                  const Recipe &recipe,
                                  PatternRewriter &rewriter) {
  auto refuse = [&](const Twine &reason) {
    Operation *producer = op.getInputs()[position].getDefiningOp();
    return decline(producer ? producer : op, rewriter, reason);
  };
  auto inputs = llvm::to_vector(op.getInputs());
  auto maps = llvm::to_vector(op.getMaps().getAsValueRange<AffineMapAttr>());
  AffineMap oldMap = maps[position];
  for (auto [operand, map] : recipe.operands) {
    if (!isa<ShapedType>(operand.getType()))
      continue;
    if (!isSampleArray(operand.getType()) || !map.isProjectedPermutation())
      return refuse("a histogram cannot read one of its operands");
    inputs.push_back(operand);
    maps.push_back(map.compose(oldMap));
  }
  inputs.erase(inputs.begin() + position);
  maps.erase(maps.begin() + position);
  SmallVector<AffineMap> all = maps;
  for (const OutputGroup &group : op.getOutputGroups())
    all.push_back(group.batchMap);
  if (inputs.size() > kMaxArrays)
    return refuse("the histogram would have more than " + Twine(kMaxArrays) +
                  " inputs");
  if (inputs.empty() || getUnusedDimsBitVector(all).any())
    return refuse("nothing else gives the number of samples");

  rewriter.modifyOpInPlace(op, [&] {
    Block &body = *op.getBody();
    unsigned next = op.getInputs().size();
    SmallVector<Value> scalars;
    for (Value operand : llvm::make_first_range(recipe.operands))
      scalars.push_back(
          isa<ShapedType>(operand.getType())
              ? body.insertArgument(
                    next++, getSignlessType(getElementTypeOrSelf(operand)),
                    operand.getLoc())
              : operand);
    rewriter.setInsertionPointToStart(&body);
    rewriter.replaceAllUsesWith(body.getArgument(position),
                                recipe.compute(rewriter, scalars));
    body.eraseArgument(position);
    op.getInputsMutable().assign(inputs);
    op.setMapsAttr(rewriter.getAffineMapArrayAttr(maps));
  });
  return success();
}

LogicalResult histo::fuseProducer(GenericOp op, PatternRewriter &rewriter) {
  for (auto [position, input] : llvm::enumerate(op.getInputs())) {
    FailureOr<Recipe> recipe = getRecipe(input, rewriter);
    if (failed(recipe))
      continue;
    if (succeeded(recipe->operands.empty() || isOnlyCounted(input)
                      ? replaceInput(op, position, *recipe, rewriter)
                      : decline(input.getDefiningOp(), rewriter,
                                "another op needs its result")))
      return success();
  }
  return failure();
}

LogicalResult histo::removeRepeatedInput(GenericOp op,
                                         PatternRewriter &rewriter) {
  auto arrays = op.getIndexedArrays();
  for (unsigned position : llvm::seq<unsigned>(op.getInputs().size())) {
    unsigned first = llvm::find(arrays, arrays[position]) - arrays.begin();
    Recipe reuse{{}, [&](OpBuilder &, ValueRange) -> Value {
                   return op.getSampleArguments()[first];
                 }};
    if (first != position &&
        succeeded(replaceInput(op, position, reuse, rewriter)))
      return success();
  }
  return failure();
}

LogicalResult histo::resolveElementwiseDim(tensor::DimOp op,
                                           PatternRewriter &rewriter) {
  Operation *producer = op.getSource().getDefiningOp();
  if (!producer || !isElementwise(producer))
    return failure();
  Value source = *llvm::find_if(producer->getOperands(), [](Value operand) {
    return isa<TensorType>(operand.getType());
  });
  rewriter.modifyOpInPlace(op, [&] { op.getSourceMutable().assign(source); });
  return success();
}
