//===- Writing.cpp - Make and erase StableHLO's ops -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StableHLO.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace mlir::histo;

static ShapedType getArrayType(Value array) {
  return cast<ShapedType>(array.getType());
}

Operation *StableHLOBuilder::createOp(StringRef name, TypeRange results,
                                      ValueRange operands,
                                      ArrayRef<NamedAttribute> fields,
                                      unsigned regions) {
  OperationState state(getLoc(), ("stablehlo." + name).str(), operands, results,
                       fields);
  for (unsigned added = 0; added < regions; ++added)
    state.addRegion();
  return OpBuilder::create(state);
}

Value StableHLOBuilder::constant(ArrayRef<int64_t> shape, Type integer,
                                 ArrayRef<int64_t> elements) {
  auto type = RankedTensorType::get(shape, integer);
  auto bits = llvm::map_to_vector(elements, [&](int64_t element) {
    return APInt(64, element).trunc(integer.getIntOrFloatBitWidth());
  });
  return createValue("constant", type, {},
                     {{"value", DenseElementsAttr::get(type, bits)}});
}

Value StableHLOBuilder::combine(StringRef name, Value integers,
                                int64_t number) {
  Value splat =
      constant(getShape(integers), getElementTypeOrSelf(integers), number);
  return createValue(name, integers.getType(), {integers, splat});
}

Value StableHLOBuilder::areEqual(Value lhs, Value rhs) {
  Attribute equal =
      parseAttribute("#stablehlo<comparison_direction EQ>", getContext());
  return createValue("compare", getArrayType(lhs).clone(getI1Type()),
                     {lhs, rhs}, {{"comparison_direction", equal}});
}

Value StableHLOBuilder::broadcast(Value array, ArrayRef<int64_t> dims,
                                  ArrayRef<int64_t> shape) {
  return createValue("broadcast_in_dim", getArrayType(array).clone(shape),
                     array,
                     {{"broadcast_dimensions", getDenseI64ArrayAttr(dims)}});
}

Value StableHLOBuilder::convert(Value array, Type element) {
  if (getElementTypeOrSelf(array) == element)
    return array;
  return createValue("convert", getArrayType(array).clone(element), array);
}

Value StableHLOBuilder::reshape(Value array, ArrayRef<int64_t> shape) {
  if (getShape(array) == shape)
    return array;
  return createValue("reshape", getArrayType(array).clone(shape), array);
}

Value StableHLOBuilder::join(ValueRange arrays, Type element) {
  SmallVector<Value> pieces;
  int64_t total = 0;
  for (Value array : arrays)
    total += getShape(pieces.emplace_back(convert(flatten(array), element)))[0];
  return createValue("concatenate", RankedTensorType::get(total, element),
                     pieces, {{"dimension", getI64IntegerAttr(0)}});
}

Value StableHLOBuilder::transpose(Value array, ArrayRef<int64_t> order) {
  if (isIdentityPermutation(order))
    return array;
  return createValue(
      "transpose",
      getArrayType(array).clone(applyPermutation(getShape(array), order)),
      array, {{"permutation", getDenseI64ArrayAttr(order)}});
}

Value StableHLOBuilder::slice(Value array, int64_t dim, int64_t start,
                              int64_t size) {
  Dims shape(getShape(array)), limits = shape, starts(shape.size(), 0),
                               steps(shape.size(), 1);
  shape[dim] = size;
  starts[dim] = start;
  limits[dim] = start + size;
  return createValue("slice", getArrayType(array).clone(shape), array,
                     {{"start_indices", getDenseI64ArrayAttr(starts)},
                      {"limit_indices", getDenseI64ArrayAttr(limits)},
                      {"strides", getDenseI64ArrayAttr(steps)}});
}

Value StableHLOBuilder::gather(Value list, Value indices) {
  Attribute numbers =
      parseAttribute("#stablehlo.gather<collapsed_slice_dims = [0], "
                     "start_index_map = [0], index_vector_dim = 1>",
                     getContext());
  return createValue("gather", getArrayType(list).clone(getShape(indices)),
                     {list, indices},
                     {{"dimension_numbers", numbers},
                      {"slice_sizes", getDenseI64ArrayAttr({1})}});
}

Value StableHLOBuilder::areAllWithin(Value list, int64_t least, int64_t most) {
  Type element = getElementTypeOrSelf(list);
  Value clamped = createValue(
      "clamp", list.getType(),
      {constant({}, element, least), list, constant({}, element, most)});
  Value isWithin = areEqual(list, clamped);
  Value yes = constant({}, getI1Type(), 1);
  Operation *all = createOp("reduce", yes.getType(), {isWithin, yes},
                            {{"dimensions", getDenseI64ArrayAttr({0})}},
                            /*regions=*/1);
  InsertionGuard guard(*this);
  Block *body =
      createBlock(&all->getRegion(0), {}, {yes.getType(), yes.getType()},
                  {getLoc(), getLoc()});
  createOp("return", {},
           createValue("and", yes.getType(), body->getArguments()));
  return all->getResult(0);
}

void histo::forwardPiece(Operation *slice) {
  if (slice->getNumResults() != 1 || !matchOp(slice->getResult(0), "slice", 1))
    return;
  Value whole = slice->getOperand(0);
  Dims starts(getNumbers(slice, "start_indices")),
      sizes(getShape(slice->getResult(0)));
  if (starts.size() != sizes.size() ||
      getNumbers(slice, "strides") != ArrayRef(Dims(sizes.size(), 1)))
    return;
  auto order = llvm::to_vector(llvm::seq<int64_t>(sizes.size()));
  if (Operation *transpose = matchOp(whole, "transpose", 1)) {
    order = Dims(getNumbers(transpose, "permutation"));
    if (order.size() != sizes.size() || !areDistinctDims(order, order.size()))
      return;
    whole = transpose->getOperand(0);
    applyPermutationToVector(starts, invertPermutationVector(order));
    applyPermutationToVector(sizes, invertPermutationVector(order));
  }
  Operation *pieces = whole.getDefiningOp();
  if (!hasName(pieces, "stablehlo.concatenate") || !hasStaticArrays(pieces))
    return;
  std::optional<int64_t> dim = getDim(pieces, "dimension", sizes.size());
  Dims place(sizes.size(), 0);
  for (Value piece : pieces->getOperands()) {
    if (!dim || getShape(piece).size() != sizes.size())
      return;
    if (place == starts && getShape(piece) == ArrayRef(sizes) &&
        getElementTypeOrSelf(piece) ==
            getElementTypeOrSelf(slice->getResult(0))) {
      slice->replaceAllUsesWith(
          ValueRange(StableHLOBuilder(slice).transpose(piece, order)));
      return eraseIfUnused(slice);
    }
    place[*dim] += getShape(piece)[*dim];
  }
}

static void eraseDead(Operation *op, bool isForced) {
  SetVector<Operation *> pending;
  for (pending.insert(op); !pending.empty();) {
    Operation *next = pending.pop_back_val();
    if (!std::exchange(isForced, false) &&
        !(next && next->use_empty() &&
          (isSimpleStableHLO(next) || isOpTriviallyDead(next))))
      continue;
    next->walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && !next->isAncestor(source))
          pending.insert(source);
    });
    next->erase();
  }
}

void histo::eraseIfUnused(Operation *op) { eraseDead(op, /*isForced=*/false); }

void histo::eraseWithProducers(Operation *op) {
  eraseDead(op, /*isForced=*/true);
}
