//===- StableHLO.cpp - StableHLO round a histogram to linalg --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Nothing has verified an unregistered op, so each is checked here before
// anything is built from it. Scalars.cpp has the arithmetic.
//
//===----------------------------------------------------------------------===//

#include "StableHLO.h"
#include "Transforms/Arrays.h"
#include "histo/IR/HistoOps.h"
#include "histo/Import/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOIMPORTSTABLEHLOPASS
#include "histo/ImportPasses.h.inc"
} // namespace mlir::histo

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

TypedAttr histo::getSplat(Value array) {
  Operation *op = array.getDefiningOp();
  if (hasName(op, "stablehlo.broadcast_in_dim") && op->getNumOperands() == 1)
    return getSplat(op->getOperand(0));
  // JAX writes a zero of any type as one of i32.
  if (hasName(op, "stablehlo.convert") && isSimpleStableHLO(op) &&
      op->getNumOperands() == 1) {
    TypedAttr from = getSplat(op->getOperand(0));
    Type type = getSignlessType(getElementTypeOrSelf(array));
    if (from && matchPattern(from, m_Zero()))
      return Builder(op).getZeroAttr(type);
    return op->getOperand(0).getType() == array.getType() ? from : nullptr;
  }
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
  return splat.getSplatValue<TypedAttr>();
}

namespace {
/// Each method returns null if the op is malformed.
class Importer {
public:
  Importer(OpBuilder &builder, Operation *op)
      : b(op->getLoc(), builder), op(op),
        type(cast<RankedTensorType>(op->getResult(0).getType())) {}

  Value elementwise();
  Value constant();
  Value iota();
  Value broadcast();
  Value transpose();
  Value reshape();
  Value slice();
  Value concatenate();
  Value reduce();

private:
  RankedTensorType getType(unsigned operand = 0) const {
    return cast<RankedTensorType>(op->getOperand(operand).getType());
  }
  /// Whether it has so many operands, with the result's type of element.
  bool moves(unsigned operands) const {
    return op->getNumOperands() == operands &&
           llvm::all_of(op->getOperands(), [&](Value operand) {
             return getElementTypeOrSelf(operand) == type.getElementType();
           });
  }
  ArrayRef<int64_t> getNumbers(StringRef name) const {
    auto array = dyn_cast_if_present<DenseI64ArrayAttr>(getField(op, name));
    return array ? array.asArrayRef() : ArrayRef<int64_t>();
  }
  std::optional<int64_t> getDim(StringRef name) const {
    auto dim = dyn_cast_if_present<IntegerAttr>(getField(op, name));
    if (!dim || dim.getValue().uge(type.getRank()))
      return std::nullopt;
    return dim.getValue().getZExtValue();
  }
  Value map(ValueRange inputs, ArrayRef<AffineMap> maps,
            ElementBuilder compute) {
    return mapElements(b,
                       getAsIndexOpFoldResult(b.getContext(), type.getShape()),
                       type.getElementType(), inputs, maps, compute);
  }
  Value spread(Value input, ArrayRef<int64_t> dims);

  ImplicitLocOpBuilder b;
  Operation *op;
  RankedTensorType type;
};
} // namespace

Value Importer::elementwise() {
  SmallVector<AffineMap> maps;
  for (Value operand : op->getOperands()) {
    ArrayRef<int64_t> shape = cast<ShapedType>(operand.getType()).getShape();
    if (!shape.empty() && shape != type.getShape())
      return nullptr;
    maps.push_back(AffineMap::getMinorIdentityMap(type.getRank(), shape.size(),
                                                  b.getContext()));
  }
  return map(op->getOperands(), maps, [&](auto &inside, ValueRange scalars) {
    return importScalar(inside, op, scalars);
  });
}

Value Importer::constant() {
  auto value = dyn_cast_if_present<DenseElementsAttr>(getField(op, "value"));
  if (!value || value.getType() != type)
    return nullptr;
  if (value.isSplat())
    return spread(op->getResult(0), {});
  Type signless = getSignlessType(type.getElementType());
  Value bits = arith::ConstantOp::create(b, value.bitcast(signless));
  return bits.getType() == type ? bits
                                : tensor::BitcastOp::create(b, type, bits);
}

Value Importer::iota() {
  std::optional<int64_t> dim = getDim("iota_dimension");
  if (!dim)
    return nullptr;
  return map({}, {}, [&](ImplicitLocOpBuilder &inside, ValueRange) -> Value {
    Type element = getSignlessType(type.getElementType());
    Value index = linalg::IndexOp::create(inside, *dim);
    if (element.isInteger())
      return arith::IndexCastOp::create(inside, element, index);
    return arith::SIToFPOp::create(
        inside, element,
        arith::IndexCastOp::create(inside, b.getI64Type(), index));
  });
}

/// Dimension `i` of `input` becomes `dims[i]` of the result, or is broadcast.
Value Importer::spread(Value input, ArrayRef<int64_t> dims) {
  if (TypedAttr splat = getSplat(input)) {
    if (splat.getType() != type.getElementType())
      return map({}, {},
                 [&](ImplicitLocOpBuilder &inside, ValueRange) -> Value {
                   return arith::ConstantOp::create(inside, splat);
                 });
    Value empty = tensor::EmptyOp::create(b, type, ValueRange());
    return linalg::FillOp::create(b, Value(arith::ConstantOp::create(b, splat)),
                                  empty)
        .getResult(0);
  }
  auto from = cast<ShapedType>(input.getType());
  SmallVector<AffineExpr> indices;
  for (auto [size, dim] : llvm::zip_equal(from.getShape(), dims)) {
    if (size != type.getDimSize(dim) && size != 1)
      return nullptr;
    indices.push_back(size == type.getDimSize(dim)
                          ? b.getAffineDimExpr(dim)
                          : b.getAffineConstantExpr(0));
  }
  return map(input, AffineMap::get(type.getRank(), 0, indices, b.getContext()),
             [](auto &, ValueRange scalars) { return scalars[0]; });
}

Value Importer::broadcast() {
  ArrayRef<int64_t> dims = getNumbers("broadcast_dimensions");
  if (!moves(1) || dims.size() != getType().getShape().size() ||
      !areDistinctDims(dims, type.getRank()))
    return nullptr;
  return spread(op->getOperand(0), dims);
}

Value Importer::transpose() {
  ArrayRef<int64_t> order = getNumbers("permutation");
  if (!moves(1) || order.size() != getType().getShape().size() ||
      !areDistinctDims(order, getType().getRank()) ||
      !llvm::equal(type.getShape(), llvm::map_range(order, [&](int64_t dim) {
                     return getType().getDimSize(dim);
                   })))
    return nullptr;
  return histo::transpose(b, op->getOperand(0), order);
}

Value Importer::reshape() {
  int64_t count = type.getNumElements();
  if (!moves(1) || getType().getNumElements() != count || count == 0)
    return nullptr;
  Value value = op->getOperand(0);
  for (RankedTensorType next : {type.clone({count}), type}) {
    auto from = cast<ShapedType>(value.getType());
    auto groups = getReassociationIndicesForReshape(from, next);
    if (from.getRank() > next.getRank())
      value = tensor::CollapseShapeOp::create(b, next, value, *groups);
    else if (from.getRank() < next.getRank())
      value = tensor::ExpandShapeOp::create(b, next, value, *groups);
  }
  return value;
}

Value Importer::slice() {
  ArrayRef<int64_t> starts = getNumbers("start_indices"),
                    steps = getNumbers("strides");
  size_t rank = type.getRank();
  if (!moves(1) || getType().getRank() != type.getRank() ||
      starts.size() != rank || steps.size() != rank)
    return nullptr;
  SmallVector<Range> ranges;
  for (auto [start, step, size, whole] :
       llvm::zip(starts, steps, type.getShape(), getType().getShape())) {
    if (start < 0 || start >= whole || step < 1 ||
        size > (whole - start - 1) / step + 1)
      return nullptr;
    ranges.push_back(
        {b.getIndexAttr(start), b.getIndexAttr(size), b.getIndexAttr(step)});
  }
  return createSlice(b, op->getOperand(0), ranges)->getResult(0);
}

Value Importer::concatenate() {
  std::optional<int64_t> dim = getDim("dimension");
  if (!dim || op->getNumOperands() == 0 || !moves(op->getNumOperands()))
    return nullptr;
  int64_t length = 0;
  for (unsigned operand : llvm::seq(op->getNumOperands())) {
    auto shape = llvm::to_vector(getType(operand).getShape());
    if (shape.size() != type.getShape().size())
      return nullptr;
    length += std::exchange(shape[*dim], type.getDimSize(*dim));
    if (type.getShape() != ArrayRef(shape))
      return nullptr;
  }
  return length == type.getDimSize(*dim)
             ? tensor::ConcatOp::create(b, *dim, op->getOperands())
             : Value();
}

/// It takes a region of one op on both arguments.
Value Importer::reduce() {
  ArrayRef<int64_t> dims = getNumbers("dimensions");
  if (!moves(2) || getType(1).getRank() != 0 ||
      !areDistinctDims(dims, getType().getRank()) || op->getNumRegions() != 1 ||
      !op->getRegion(0).hasOneBlock())
    return nullptr;
  Block &body = op->getRegion(0).front();
  if (body.getNumArguments() != 2 || body.getOperations().size() != 2 ||
      !llvm::equal(body.front().getOperands(), body.getArguments()) ||
      !llvm::equal(body.front().getResults(), body.back().getOperands()) ||
      !llvm::all_equal({Type(getType(1)), body.getArgument(0).getType(),
                        body.getArgument(1).getType()}) ||
      !llvm::equal(body.front().getResultTypes(), ArrayRef<Type>(getType(1))))
    return nullptr;
  SmallVector<int64_t> kept, sorted(dims);
  llvm::sort(sorted);
  for (auto [dim, size] : llvm::enumerate(getType().getShape()))
    if (!llvm::is_contained(dims, dim))
      kept.push_back(size);
  if (type.getShape() != ArrayRef(kept))
    return nullptr;

  Value init = spread(op->getOperand(1), {}), combined;
  auto reduction = linalg::ReduceOp::create(
      b, op->getOperand(0), init, sorted,
      [&](OpBuilder &builder, Location loc, ValueRange pair) {
        ImplicitLocOpBuilder inside(loc, builder);
        Type scalar = getSignlessType(type.getElementType());
        combined = importScalar(inside, &body.front(),
                                {castSign(inside, pair[1], scalar),
                                 castSign(inside, pair[0], scalar)});
        if (combined)
          linalg::YieldOp::create(
              inside, castSign(inside, combined, type.getElementType()));
      });
  if (combined)
    return reduction.getResult(0);
  reduction.erase();
  eraseIfUnused(init.getDefiningOp());
  return nullptr;
}

using Method = Value (Importer::*)();

static Method findMethod(Operation *op) {
  return llvm::StringSwitch<Method>(op->getName().getStringRef())
      .Case("stablehlo.broadcast_in_dim", &Importer::broadcast)
      .Case("stablehlo.concatenate", &Importer::concatenate)
      .Case("stablehlo.constant", &Importer::constant)
      .Case("stablehlo.iota", &Importer::iota)
      .Case("stablehlo.reduce", &Importer::reduce)
      .Case("stablehlo.reshape", &Importer::reshape)
      .Case("stablehlo.slice", &Importer::slice)
      .Case("stablehlo.transpose", &Importer::transpose)
      .Default(isElementwiseStableHLO(op) ? &Importer::elementwise : nullptr);
}

bool histo::isSimpleStableHLO(Operation *op) {
  auto isStatic = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape() && !tensor.getEncoding() &&
           isSampleArray(type) &&
           llvm::product_of(tensor.getShape(), 1.0) < 0x1p60;
  };
  return findMethod(op) && op->getNumResults() == 1 &&
         isStatic(op->getResult(0).getType()) &&
         llvm::all_of(op->getOperandTypes(), isStatic);
}

Value histo::importStableHLO(OpBuilder &builder, Operation *op) {
  if (!isSimpleStableHLO(op))
    return nullptr;
  Importer importer(builder, op);
  return (importer.*findMethod(op))();
}

/// The body of the function that `op` calls, if it has only simple StableHLO.
static Block *getSimpleCallee(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  if (!call || call.getNumResults() != 1)
    return nullptr;
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      call, call.getCalleeAttr());
  return callee && callee.getBody().hasOneBlock() &&
                 llvm::all_of(
                     callee.front().without_terminator(),
                     [](Operation &op) { return isSimpleStableHLO(&op); })
             ? &callee.front()
             : nullptr;
}

Value histo::expandSimpleCall(OpBuilder &builder, Operation *op) {
  Block *body = getSimpleCallee(op);
  if (!body)
    return nullptr;
  IRMapping values;
  values.map(body->getArguments(), op->getOperands());
  for (Operation &nested : body->without_terminator())
    builder.clone(nested, values);
  return values.lookup(body->getTerminator()->getOperand(0));
}

void histo::eraseIfUnused(Operation *op) {
  SetVector<Operation *> pending;
  for (pending.insert(op); !pending.empty();) {
    Operation *next = pending.pop_back_val();
    if (!next || !next->use_empty() ||
        !(isSimpleStableHLO(next) || getSimpleCallee(next) ||
          isOpTriviallyDead(next)))
      continue;
    for (Value operand : next->getOperands())
      pending.insert(operand.getDefiningOp());
    next->erase();
  }
}

namespace {
struct ImportStableHLOPass
    : histo::impl::HistoImportStableHLOPassBase<ImportStableHLOPass> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op->getName().getDialectNamespace() != "stablehlo")
        return WalkResult::advance();
      ops.push_back(op);
      return WalkResult::skip();
    });
    // Users come first, so that they still see which operands are splats.
    for (Operation *op : llvm::reverse(ops)) {
      OpBuilder builder(op);
      if (Value result = importStableHLO(builder, op)) {
        op->replaceAllUsesWith(ValueRange(result));
        op->erase();
      }
    }
    // StableHLO has only values, so a scatter must not change its operand.
    if (!ops.empty())
      getOperation()->walk(protectArguments);
  }
};
} // namespace
