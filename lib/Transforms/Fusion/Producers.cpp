//===- Producers.cpp - Compute inputs inside the region -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"
#include "Transforms/Arrays.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

static bool isElementwise(Operation *op) {
  return isa<tensor::BitcastOp>(op) ||
         (OpTrait::hasElementwiseMappableTraits(op) && runsOnGpu(op));
}

/// The tensor from outside `body` that `op` looks into, if any.
static Value getTable(Operation &op, Block &body) {
  if (!isa<tensor::ExtractOp, tensor::DimOp>(op))
    return nullptr;
  Value table = op.getOperand(0);
  return !body.getParent()->isAncestor(table.getParentRegion()) &&
                 isSampleArray(table.getType())
             ? table
             : nullptr;
}

static FailureOr<Recipe> getLinalgRecipe(linalg::LinalgOp producer,
                                         OpResult result,
                                         PatternRewriter &rewriter) {
  Block &body = *producer.getBlock();
  AffineMap resultMap = producer.getIndexingMapMatchingResult(result);
  if (producer.getNumReductionLoops() != 0)
    return decline(producer, rewriter, "it is a reduction");
  if (!producer.hasPureTensorSemantics() || !resultMap.isPermutation())
    return decline(producer, rewriter, "it is not elementwise on tensors");

  auto getDim = [=](linalg::IndexOp index) {
    return *resultMap.getResultPosition(
        getAffineDimExpr(index.getDim(), index.getContext()));
  };
  Recipe recipe;
  WalkResult walk = body.walk([&](Operation *op) -> WalkResult {
    if (Value table = getTable(*op, body))
      recipe.tables.insert(table);
    else if (isa<linalg::IndexOp>(op) && op->getBlock() == &body)
      recipe.indices.insert(getDim(cast<linalg::IndexOp>(op)));
    else if (op != body.getTerminator() && !isa<scf::ForOp>(op) &&
             !canMoveToRegion(*op))
      return decline(producer, rewriter,
                     "its '" + op->getName().getStringRef() +
                         "' cannot move into a histogram's region");
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return failure();
  recipe.isFree = llvm::hasSingleElement(body);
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
  recipe.compute = [=, &body, dims = recipe.indices](OpBuilder &builder,
                                                     ValueRange scalars,
                                                     IRMapping values) {
    for (auto [argument, scalar] : llvm::zip(arguments, scalars))
      values.map(argument, castSign(builder, scalar, argument.getType()));
    for (Operation &op : body.without_terminator()) {
      if (auto index = dyn_cast<linalg::IndexOp>(op))
        values.map(index.getResult(),
                   scalars[arguments.size() +
                           (llvm::find(dims, getDim(index)) - dims.begin())]);
      else
        builder.clone(op, values);
    }
    Value element = values.lookupOrDefault(
        body.getTerminator()->getOperand(result.getResultNumber()));
    return castSign(builder, element, getSignlessType(element.getType()));
  };
  return recipe;
}

bool histo::isElementwiseHistogram(GenericOp op) {
  if (!op.hasPureTensorSemantics() || op.getNumResults() != 1 ||
      !op.getOverwrite())
    return false;
  OutputGroup group = op.getOutputGroups().front();
  // A float sum would turn a negative zero positive.
  return group.batchMap.isIdentity() && group.getBinShape().empty() &&
         !group.hasFloatSum() && !op.hasHalfOutput() &&
         matchPattern(op.getStructure().getYield().getKeeps()[0], m_One()) &&
         !containsOp(op, llvm::IsaPred<EntryOp, cf::AssertOp>);
}

static Recipe getHistogramRecipe(StructuredOp producer) {
  Recipe recipe;
  for (auto [input, map] :
       llvm::zip(producer.getInputs(),
                 producer.getMaps().getAsValueRange<AffineMapAttr>()))
    recipe.operands.emplace_back(input, map);
  recipe.tables.insert_range(producer.getParams());
  recipe.compute = [=](OpBuilder &builder, ValueRange scalars,
                       IRMapping values) mutable {
    values.map(producer.getSampleArguments(), scalars);
    for (auto [argument, table] :
         llvm::zip(producer.getParamArguments(), producer.getParams()))
      values.map(argument, values.lookup(table));
    for (Operation &op : producer.getBody()->without_terminator())
      builder.clone(op, values);
    return values.lookupOrDefault(producer.getYield().getUpdates()[0][0]);
  };
  return recipe;
}

FailureOr<Recipe> histo::getRecipe(Value input, PatternRewriter &rewriter) {
  Operation *producer = input.getDefiningOp();
  if (!producer)
    return failure();
  if (auto structured = dyn_cast<linalg::LinalgOp>(producer))
    return getLinalgRecipe(structured, cast<OpResult>(input), rewriter);
  if (auto histogram = dyn_cast<GenericOp>(producer);
      histogram && isElementwiseHistogram(histogram))
    return getHistogramRecipe(histogram);

  Recipe recipe;
  Type element = getSignlessType(getElementTypeOrSelf(input));
  SplatElementsAttr splat;
  if (isa<TensorType>(input.getType()) &&
      matchPattern(input, m_Constant(&splat)) &&
      splat.getElementType() == element) {
    recipe.compute = [=](OpBuilder &builder, ValueRange,
                         const IRMapping &) -> Value {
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
    return decline(producer, rewriter, "a GPU cannot run it");

  for (Value operand : producer->getOperands())
    recipe.operands.emplace_back(
        operand,
        AffineMap::getMultiDimIdentityMap(
            cast<ShapedType>(input.getType()).getRank(), input.getContext()));
  recipe.compute = [=](OpBuilder &builder, ValueRange scalars,
                       const IRMapping &) -> Value {
    if (isa<tensor::BitcastOp>(producer))
      return builder.createOrFold<arith::BitcastOp>(input.getLoc(), element,
                                                    scalars[0]);
    auto types = llvm::map_to_vector(producer->getResultTypes(), [](Type type) {
      return getElementTypeOrSelf(type);
    });
    return builder
        .create(input.getLoc(), producer->getName().getIdentifier(), scalars,
                types, producer->getAttrs())
        ->getResult(cast<OpResult>(input).getResultNumber());
  };
  return recipe;
}

bool histo::isOnlyCounted(Value value) {
  return llvm::all_of(value.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto reader = dyn_cast<StructuredOp>(user))
      return use.getOperandNumber() < reader.getInputs().size();
    return isa<tensor::DimOp>(user) ||
           (isView(user) && isOnlyCounted(user->getResult(0)));
  });
}

/// Whether each dimension of `array` follows a loop, or is a broadcast of 1.
static bool isBroadcast(Value array, AffineMap map) {
  ArrayRef<int64_t> shape = cast<ShapedType>(array.getType()).getShape();
  return map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
         llvm::all_of(llvm::seq(shape.size()), [&](size_t dim) {
           return shape[dim] == 1 || isa<AffineDimExpr>(map.getResult(dim));
         });
}

static void dropStretchedDims(OpBuilder &builder, Value &array,
                              AffineMap &map) {
  if (map.isProjectedPermutation())
    return;
  SmallVector<int64_t> shape;
  for (auto [size, index] : llvm::zip(
           cast<ShapedType>(array.getType()).getShape(), map.getResults()))
    if (isa<AffineDimExpr>(index))
      shape.push_back(size);
  array = tensor::createCanonicalRankReducingExtractSliceOp(
      builder, array.getLoc(), array,
      cast<RankedTensorType>(array.getType()).clone(shape));
  map = map.dropZeroResults();
}

/// Replaces an input with the operands of `recipe`, if the op stays whole.
static LogicalResult replaceInput(StructuredOp op, unsigned position,
                                  const Recipe &recipe,
                                  PatternRewriter &rewriter) {
  auto refuse = [&](const Twine &reason) {
    Operation *producer = op.getInputs()[position].getDefiningOp();
    return decline(producer ? producer : op.getOperation(), rewriter, reason);
  };
  auto inputs = llvm::to_vector(op.getInputs());
  auto maps = llvm::to_vector(op.getMaps().getAsValueRange<AffineMapAttr>());
  AffineMap oldMap = maps[position];
  for (auto [operand, map] : recipe.operands) {
    if (!isa<ShapedType>(operand.getType()))
      continue;
    if (!isSampleArray(operand.getType()) || !isBroadcast(operand, map))
      return refuse("a histogram cannot read one of its operands");
    inputs.push_back(operand);
    maps.push_back(map.compose(oldMap));
  }
  // A region knows an index only as the number of a batch entry.
  for (unsigned dim : recipe.indices)
    if (!isa<GenericOp>(*op) ||
        op.getOutputGroups().front().batchMap.getResults() !=
            ArrayRef(oldMap.getResult(dim)))
      return refuse("its 'linalg.index' cannot move into a histogram's region");
  inputs.erase(inputs.begin() + position);
  maps.erase(maps.begin() + position);
  SmallVector<AffineMap> all = maps;
  for (const OutputGroup &group : op.getOutputGroups())
    all.push_back(group.batchMap);
  // A loop that nothing else runs along can go if it has one iteration.
  llvm::SmallBitVector unused = getUnusedDimsBitVector(all),
                       single(unused.size());
  for (auto [dim, size] : llvm::enumerate(
           cast<ShapedType>(op.getInputs()[position].getType()).getShape()))
    single[oldMap.getDimPosition(dim)] = size == 1;
  if (inputs.size() > kMaxArrays)
    return refuse("the histogram would have more than " + Twine(kMaxArrays) +
                  " inputs");
  // A sort's `position` has a dimension for each loop.
  if (inputs.empty() || unused.test(single) ||
      (unused.any() && isa<GenericSortOp>(*op)))
    return refuse("nothing else gives the number of samples");

  rewriter.setInsertionPoint(op);
  for (auto [input, map] : llvm::zip(inputs, maps)) {
    dropStretchedDims(rewriter, input, map);
    map = compressDims(map, unused);
  }
  SmallVector<Attribute> groups;
  for (const OutputGroup &group : op.getOutputGroups())
    groups.push_back(
        rewriter.getAttr<GroupAttr>(compressDims(group.batchMap, unused),
                                    group.combiners, group.numRowDims));
  rewriter.modifyOpInPlace(op, [&] {
    Block &body = *op.getBody();
    IRMapping tables;
    for (Value table : recipe.tables) {
      op.getParamsMutable().append(table);
      tables.map(table, body.addArgument(table.getType(), table.getLoc()));
    }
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
    if (!recipe.indices.empty())
      scalars.push_back(EntryOp::create(rewriter, op.getLoc(), /*group=*/0));
    rewriter.replaceAllUsesWith(body.getArgument(position),
                                recipe.compute(rewriter, scalars, tables));
    body.eraseArgument(position);
    op.getInputsMutable().assign(inputs);
    if (auto histogram = dyn_cast<GenericOp>(*op))
      histogram.setGroupsAttr(rewriter.getArrayAttr(groups));
    op.setMapsAttr(rewriter.getAffineMapArrayAttr(maps));
  });
  return success();
}

LogicalResult histo::fuseProducer(StructuredOp op, PatternRewriter &rewriter) {
  for (auto [position, input] : llvm::enumerate(op.getInputs())) {
    FailureOr<Recipe> recipe = getRecipe(input, rewriter);
    if (failed(recipe))
      continue;
    if (succeeded(
            recipe->isFree ||
                    (recipe->operands.empty() && recipe->tables.empty()) ||
                    isOnlyCounted(input)
                ? replaceInput(op, position, *recipe, rewriter)
                : decline(input.getDefiningOp(), rewriter,
                          "another op needs its result")))
      return success();
  }
  return failure();
}

LogicalResult histo::removeRepeatedInput(StructuredOp op,
                                         PatternRewriter &rewriter) {
  auto arrays = op.getIndexedArrays();
  for (unsigned position : llvm::seq<unsigned>(op.getInputs().size())) {
    unsigned first = llvm::find(arrays, arrays[position]) - arrays.begin();
    Recipe reuse{{}, [&](OpBuilder &, ValueRange, const IRMapping &) -> Value {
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
