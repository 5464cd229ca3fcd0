//===- Reading.cpp - Match StableHLO's ops by name ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Nothing has verified an unregistered op, so these check all that they return.
//
//===----------------------------------------------------------------------===//

#include "StableHLO.h"
#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::histo;

/// An unregistered op keeps its properties in one dictionary.
Attribute histo::getField(Operation *op, StringRef name) {
  if (Attribute attribute = op->getAttr(name))
    return attribute;
  auto properties =
      dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute());
  return properties ? properties.get(name) : nullptr;
}

ArrayRef<int64_t> histo::getNumbers(Operation *op, StringRef name) {
  auto array = dyn_cast_if_present<DenseI64ArrayAttr>(getField(op, name));
  return array ? array.asArrayRef() : ArrayRef<int64_t>();
}

std::optional<int64_t> histo::getDim(Operation *op, StringRef name,
                                     int64_t rank) {
  auto dim = dyn_cast_if_present<IntegerAttr>(getField(op, name));
  if (!dim || dim.getValue().uge(rank))
    return std::nullopt;
  return dim.getValue().getZExtValue();
}

Dims histo::parseDims(StringRef text, const std::string &name) {
  SmallVector<StringRef> match;
  Dims dims;
  if (!llvm::Regex("[<, ]" + name + R"( *= *(\[[^]]*|[-0-9]+))")
           .match(text, &match))
    return dims;
  SmallVector<StringRef> numbers;
  llvm::SplitString(match[1], numbers, "[, ");
  for (StringRef number : numbers)
    llvm::to_integer(number, dims.emplace_back(-1));
  return dims;
}

bool histo::areDistinctDims(ArrayRef<int64_t> dims, int64_t rank) {
  llvm::SmallDenseSet<int64_t> seen;
  return llvm::all_of(dims, [&](int64_t dim) {
    return dim >= 0 && dim < rank && seen.insert(dim).second;
  });
}

bool histo::hasStaticArrays(Operation *op) {
  auto isStatic = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape() && !tensor.getEncoding() &&
           isSampleArray(type) &&
           llvm::product_of(tensor.getShape(), 1.0) < 0x1p60;
  };
  return op->getNumResults() != 0 &&
         llvm::all_of(op->getResultTypes(), isStatic) &&
         llvm::all_of(op->getOperandTypes(), isStatic);
}

Operation *histo::matchOp(Value value, StringRef name, unsigned operands) {
  Operation *op = value ? value.getDefiningOp() : nullptr;
  return isStableHLO(op) && op->getName().stripDialect() == name &&
                 op->getNumOperands() == operands && hasStaticArrays(op)
             ? op
             : nullptr;
}

Block *histo::matchRegion(Operation *op, unsigned region, unsigned arguments,
                          unsigned results) {
  if (region >= op->getNumRegions() || !op->getRegion(region).hasOneBlock())
    return nullptr;
  Block &block = op->getRegion(region).front();
  return block.getNumArguments() == arguments && !block.empty() &&
                 hasName(&block.back(), "stablehlo.return") &&
                 block.back().getNumOperands() == results
             ? &block
             : nullptr;
}

bool histo::hasSumRegion(Operation *op) {
  Block *body = matchRegion(op, 0, /*arguments=*/2, /*results=*/1);
  Operation *sum =
      body ? matchOp(body->back().getOperand(0), "add", 2) : nullptr;
  return sum && llvm::equal(sum->getOperands(), body->getArguments());
}

/// JAX writes a small constant of any type as one of i32 or f32, and converts
/// that. This is null unless the conversion is exact.
static TypedAttr convertSplat(TypedAttr splat, Type from, Type to) {
  if (!splat || from == to)
    return splat;
  if (matchPattern(splat, m_Zero()))
    return Builder(to.getContext()).getZeroAttr(getSignlessType(to));
  auto integer = dyn_cast<IntegerAttr>(splat);
  if (!integer || !to.isInteger() || integer.getValue().isNegative() ||
      integer.getValue().getActiveBits() >= to.getIntOrFloatBitWidth())
    return nullptr;
  return IntegerAttr::get(getSignlessType(to), integer.getInt());
}

TypedAttr histo::getSplat(Value array) {
  Operation *op = array.getDefiningOp();
  if (hasName(op, "stablehlo.broadcast_in_dim") && op->getNumOperands() == 1)
    return getElementTypeOrSelf(op->getOperand(0)) ==
                   getElementTypeOrSelf(array)
               ? getSplat(op->getOperand(0))
               : nullptr;
  if (matchOp(array, "convert", 1))
    return convertSplat(getSplat(op->getOperand(0)),
                        getElementTypeOrSelf(op->getOperand(0)),
                        getElementTypeOrSelf(array));
  SplatElementsAttr splat;
  if (hasName(op, "stablehlo.constant"))
    splat = dyn_cast_if_present<SplatElementsAttr>(getField(op, "value"));
  else
    matchPattern(array, m_Constant(&splat));
  if (!splat || splat.getElementType() != getElementTypeOrSelf(array))
    return nullptr;
  if (splat.getElementType().isInteger())
    return IntegerAttr::get(getSignlessType(splat.getElementType()),
                            splat.getSplatValue<APInt>());
  return dyn_cast<TypedAttr>(splat.getSplatValue<Attribute>());
}

std::optional<int64_t> histo::getIntegerSplat(Value array) {
  auto splat = dyn_cast_if_present<IntegerAttr>(getSplat(array));
  if (!splat)
    return std::nullopt;
  return APSInt(splat.getValue(),
                isUnsignedElement(getElementTypeOrSelf(array)))
      .tryExtValue();
}

Value histo::getSqueezed(Value array) {
  Operation *op = array.getDefiningOp();
  ArrayRef<int64_t> shape = getShape(array);
  if (!op || op->getNumOperands() == 0 || shape.empty() || shape.back() != 1 ||
      op->getOperand(0).getType() !=
          cast<ShapedType>(array.getType()).clone(shape.drop_back()))
    return nullptr;
  auto dims = dyn_cast_if_present<DenseI64ArrayAttr>(
      getField(op, "broadcast_dimensions"));
  bool keepsOrder =
      hasName(op, "stablehlo.broadcast_in_dim") && dims &&
      llvm::equal(dims.asArrayRef(), llvm::seq<int64_t>(shape.size() - 1));
  auto expand = dyn_cast<tensor::ExpandShapeOp>(op);
  return keepsOrder || (expand && shape.size() > 1 &&
                        expand.getReassociationIndices().back().size() == 2)
             ? op->getOperand(0)
             : nullptr;
}

static bool keepsOrder(Operation *op) {
  if (!op || op->getNumOperands() != 1 || op->getNumResults() != 1 ||
      !hasStaticArrays(op))
    return false;
  auto from = cast<ShapedType>(op->getOperand(0).getType()),
       to = cast<ShapedType>(op->getResult(0).getType());
  if (from.getNumElements() != to.getNumElements() ||
      from.getElementType() != to.getElementType())
    return false;
  auto isLong = [](int64_t size) { return size != 1; };
  return hasName(op, "stablehlo.reshape") ||
         ((hasName(op, "stablehlo.broadcast_in_dim") ||
           hasName(op, "stablehlo.transpose")) &&
          llvm::count_if(from.getShape(), isLong) <= 1);
}

Value histo::skipReshapes(Value array) {
  while (keepsOrder(array.getDefiningOp()))
    array = array.getDefiningOp()->getOperand(0);
  return array;
}

Broadcast Broadcast::trace(Value array) {
  Broadcast whole{array,
                  llvm::to_vector(llvm::seq<int64_t>(getShape(array).size()))};
  while (Operation *op = matchOp(whole.source, "broadcast_in_dim", 1)) {
    Value input = op->getOperand(0);
    ArrayRef<int64_t> dims = getNumbers(op, "broadcast_dimensions"),
                      shape = getShape(whole.source);
    if (getElementTypeOrSelf(input) != getElementTypeOrSelf(array) ||
        !areDistinctDims(dims, shape.size()) ||
        !llvm::equal(getShape(input), dims, [&](int64_t size, int64_t dim) {
          return size == 1 || size == shape[dim];
        }))
      break;
    whole = {input, llvm::map_to_vector(
                        dims, [&](int64_t dim) { return whole.dims[dim]; })};
  }
  return whole;
}

std::optional<int64_t> histo::getIotaDim(Value array) {
  auto [source, dims] = Broadcast::trace(array);
  Operation *iota = matchOp(source, "iota", 0);
  std::optional<int64_t> dim =
      iota ? getDim(iota, "iota_dimension", dims.size()) : std::nullopt;
  if (!dim || getShape(source)[*dim] != getShape(array)[dims[*dim]])
    return std::nullopt;
  return dims[*dim];
}

std::optional<Comparison> Comparison::match(Operation *op) {
  Attribute direction = hasName(op, "stablehlo.compare")
                            ? getField(op, "comparison_direction")
                            : nullptr;
  if (!direction || op->getNumOperands() != 2)
    return std::nullopt;
  Attribute order = getField(op, "compare_type");
  // The direction's text ends with two letters, such as "LT", and a bracket.
  return Comparison{
      op->getOperand(0), op->getOperand(1),
      StringRef(debugString(direction)).rtrim('>').take_back(2).lower(),
      order && StringRef(debugString(order)).contains("TOTALORDER")};
}

std::optional<Comparison> Comparison::matchOrder(Value result) {
  std::optional<Comparison> test = match(matchOp(result, "compare", 2));
  if (!test || test->lhs.getType() != test->rhs.getType() ||
      !llvm::is_contained({"lt", "le", "gt", "ge"}, test->direction))
    return std::nullopt;
  if (std::exchange(test->direction[0], 'l') == 'g')
    std::swap(test->lhs, test->rhs);
  return test;
}

Value histo::getUncanonical(Value floats) {
  auto getFloat = [](Value array) {
    auto splat = dyn_cast_if_present<FloatAttr>(getSplat(array));
    return splat ? splat.getValue() : APFloat(1.0);
  };
  // select(x != x, NaN, select(x == 0, 0, x))
  Operation *nans = matchOp(floats, "select", 3);
  Operation *zeros = nans ? matchOp(nans->getOperand(2), "select", 3) : nullptr;
  if (!zeros)
    return nullptr;
  Value x = zeros->getOperand(2);
  APFloat nan = getFloat(nans->getOperand(1));
  auto isNan = Comparison::match(nans->getOperand(0).getDefiningOp()),
       isZero = Comparison::match(zeros->getOperand(0).getDefiningOp());
  bool matches =
      isNan && isNan->direction == "ne" && !isNan->isTotal && isNan->lhs == x &&
      isNan->rhs == x && nan.isNaN() && !nan.isNegative() && isZero &&
      isZero->direction == "eq" && !isZero->isTotal && isZero->lhs == x &&
      getFloat(isZero->rhs).isZero() && getFloat(zeros->getOperand(1)).isZero();
  return matches && x.getType() == floats.getType() ? x : nullptr;
}
