//===- StableHLO.h - StableHLO, without linking it --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_IMPORT_STABLEHLO_STABLEHLO_H
#define HISTO_LIB_IMPORT_STABLEHLO_STABLEHLO_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::histo {

//===----------------------------------------------------------------------===//
// Reading ops
//===----------------------------------------------------------------------===//

using Dims = SmallVector<int64_t>;

/// Foreign ops are matched by name, so they may be registered or not.
inline bool hasName(Operation *op, StringRef name) {
  return op && op->getName().getStringRef() == name;
}

inline bool isStableHLO(Operation *op) {
  return op && op->getName().getDialectNamespace() == "stablehlo";
}

inline ArrayRef<int64_t> getShape(Value array) {
  return cast<ShapedType>(array.getType()).getShape();
}

/// An attribute or a property of a foreign op, or null.
Attribute getField(Operation *op, StringRef name);
/// A field that is an array of integers. It is empty if there is none.
ArrayRef<int64_t> getNumbers(Operation *op, StringRef name);
/// A field that is one dimension of an array of that rank.
std::optional<int64_t> getDim(Operation *op, StringRef name, int64_t rank);
/// The numbers after `name =` in an attribute's text; -1 for one that is not.
Dims parseDims(StringRef text, const std::string &name);

/// Whether these are dimensions of an array of that rank, with none twice.
bool areDistinctDims(ArrayRef<int64_t> dims, int64_t rank);

/// Whether `op` has results, and only arrays that histo can read, with static
/// shapes.
bool hasStaticArrays(Operation *op);

/// The op that makes `value`, if it is `stablehlo.NAME` with so many operands
/// and `hasStaticArrays`. Otherwise it is null.
Operation *matchOp(Value value, StringRef name, unsigned operands);

/// The block of a region of `op`, if it has so many arguments and returns so
/// many values. Otherwise it is null.
Block *matchRegion(Operation *op, unsigned region, unsigned arguments,
                   unsigned results);

/// Whether the one region of `op` only adds its two arguments.
bool hasSumRegion(Operation *op);

/// The signless value of every element, if `array` is a broadcast constant.
TypedAttr getSplat(Value array);
std::optional<int64_t> getIntegerSplat(Value array);

/// What `array` is without its last dimension, if an op just adds that one.
Value getSqueezed(Value array);

/// What `array` is made from by ops that keep the order of its elements:
/// reshapes, and broadcasts and transposes of one row that repeat no element.
Value skipReshapes(Value array);

/// An array, as what any number of well-formed broadcasts make of another.
struct Broadcast {
  static Broadcast trace(Value array);

  Value source;
  /// For each dimension of the source, that of the array.
  Dims dims;
};

/// The dimension along which `array` counts up from 0, if that is all it does.
std::optional<int64_t> getIotaDim(Value array);

/// A `stablehlo.compare`.
struct Comparison {
  static std::optional<Comparison> match(Operation *op);
  /// The same, as `lhs < rhs` or `lhs <= rhs`. A test for equality is no match.
  static std::optional<Comparison> matchOrder(Value result);

  Value lhs, rhs;
  /// As `arith` spells it, such as "lt" or "eq".
  std::string direction;
  /// Whether floats are ordered by their bits, so that NaN has a place.
  bool isTotal;
};

/// Before JAX compares floats to sort or search, it makes all zeros alike, and
/// all NaNs. This gives the floats from before that step, or null.
Value getUncanonical(Value floats);

/// A `stablehlo.gather`, whose fields have the names that StableHLO gives them.
struct Gather {
  /// It is empty unless `op` is well formed.
  static std::optional<Gather> match(Operation *op);

  Value operand, indices;
  Dims offsetDims, startIndexMap, operandBatchDims, indicesBatchDims,
      sliceSizes;
  int64_t vectorDim;
  /// For each of `offsetDims`, its dimension of the operand.
  Dims slicedDims = {};
  /// For each dimension of the indices, that of the result; -1 for `vectorDim`.
  Dims resultDims = {};
};

//===----------------------------------------------------------------------===//
// Writing ops
//===----------------------------------------------------------------------===//

/// Builds the StableHLO round a raised op. The model's own compiler takes these
/// ops, and can fuse them with their neighbours.
class StableHLOBuilder : public ImplicitLocOpBuilder {
public:
  explicit StableHLOBuilder(Operation *anchor)
      : ImplicitLocOpBuilder(anchor->getLoc(), anchor) {}

  /// `name` has no dialect. The op's regions are empty.
  Operation *createOp(StringRef name, TypeRange results, ValueRange operands,
                      ArrayRef<NamedAttribute> fields = {},
                      unsigned regions = 0);
  Value createValue(StringRef name, Type result, ValueRange operands,
                    ArrayRef<NamedAttribute> fields = {}) {
    return createOp(name, result, operands, fields)->getResult(0);
  }

  Value constant(ArrayRef<int64_t> shape, Type integer,
                 ArrayRef<int64_t> elements);
  /// The binary op `name`, of each element of `integers` and `number`.
  Value combine(StringRef name, Value integers, int64_t number);
  Value areEqual(Value lhs, Value rhs);
  /// Dimension `i` of `array` becomes `dims[i]`, or is stretched to it.
  Value broadcast(Value array, ArrayRef<int64_t> dims, ArrayRef<int64_t> shape);
  Value convert(Value array, Type element);
  Value reshape(Value array, ArrayRef<int64_t> shape);
  Value flatten(Value array) {
    return reshape(array, llvm::product_of(getShape(array)));
  }
  /// The elements of all these arrays, converted, in one list.
  Value join(ValueRange arrays, Type element);
  Value transpose(Value array, ArrayRef<int64_t> order);
  /// So many elements along one dimension, and all along the others.
  Value slice(Value array, int64_t dim, int64_t start, int64_t size);
  /// `list[indices]`, for arrays of rank 1.
  Value gather(Value list, Value indices);
  /// Whether all of an array of integers of rank 1 are from `least` to `most`.
  Value areAllWithin(Value list, int64_t least, int64_t most);
};

/// Erases `op` if nothing uses it, and then what only it used. That may be
/// unregistered StableHLO, which nothing else removes.
void eraseIfUnused(Operation *op);
/// The same, for an op that has no effects but is of any kind.
void eraseWithProducers(Operation *op);

/// `histogram2d` stacks its samples, and then slices them apart again. If
/// `slice` takes just one piece of a concatenation, this replaces it with that
/// piece.
void forwardPiece(Operation *slice);

/// Front ends put a few ops, such as a clip or a search, in a function. This
/// inlines the calls of those that have only StableHLO which histo knows.
void inlineHelpers(Operation *root);

//===----------------------------------------------------------------------===//
// Importing ops
//===----------------------------------------------------------------------===//

/// Whether `op` is one of the ops that `importStableHLO` may take.
bool isSimpleStableHLO(Operation *op);

/// Builds upstream ops that equal `op`, and returns their results. It builds
/// and returns nothing unless `op` is well formed, with static shapes.
SmallVector<Value> importStableHLO(OpBuilder &builder, Operation *op);
/// The parts of that. Dimension `i` of a broadcast's input becomes `dims[i]` of
/// its result, or is stretched.
Value broadcast(ImplicitLocOpBuilder &b, Value input, ArrayRef<int64_t> dims,
                RankedTensorType type);
Value importGather(ImplicitLocOpBuilder &b, Operation *op);
Value importDynamicSlice(ImplicitLocOpBuilder &b, Operation *op);
SmallVector<Value> importReduce(ImplicitLocOpBuilder &b, Operation *op);

/// The scalar that an elementwise op of StableHLO makes of these, or null.
Value importScalar(ImplicitLocOpBuilder &b, Operation *op, ValueRange scalars);
bool isElementwiseStableHLO(Operation *op);

} // namespace mlir::histo

#endif // HISTO_LIB_IMPORT_STABLEHLO_STABLEHLO_H
