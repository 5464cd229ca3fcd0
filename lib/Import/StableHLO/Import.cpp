//===- Import.cpp - StableHLO round a histogram to linalg -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Nothing has verified an unregistered op, so each is checked here before
// anything is built from it. Scalars.cpp has the arithmetic.
//
//===----------------------------------------------------------------------===//

#include "Import/Sorting.h"
#include "StableHLO.h"
#include "Transforms/Arrays.h"
#include "histo/IR/HistoOps.h"
#include "histo/Import/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOIMPORTSTABLEHLOPASS
#include "histo/ImportPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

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
  Value reverse();
  Value pad();
  Value gather() { return importGather(b, op); }
  Value dynamicSlice() { return importDynamicSlice(b, op); }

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
  Value map(ValueRange inputs, ArrayRef<AffineMap> maps,
            ElementBuilder compute) {
    return mapElements(b,
                       getAsIndexOpFoldResult(b.getContext(), type.getShape()),
                       type.getElementType(), inputs, maps, compute);
  }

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
    return histo::broadcast(b, op->getResult(0), {}, type);
  Type signless = getSignlessType(type.getElementType());
  Value bits = arith::ConstantOp::create(b, value.bitcast(signless));
  return bits.getType() == type ? bits
                                : tensor::BitcastOp::create(b, type, bits);
}

Value Importer::iota() {
  std::optional<int64_t> dim = getDim(op, "iota_dimension", type.getRank());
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

Value histo::broadcast(ImplicitLocOpBuilder &b, Value input,
                       ArrayRef<int64_t> dims, RankedTensorType type) {
  auto sizes = getAsIndexOpFoldResult(b.getContext(), type.getShape());
  Type element = type.getElementType();
  if (TypedAttr splat = getSplat(input)) {
    if (splat.getType() != element)
      return mapElements(
          b, sizes, element, {}, {},
          [&](ImplicitLocOpBuilder &inside, ValueRange) -> Value {
            return arith::ConstantOp::create(inside, splat);
          });
    Value empty = tensor::EmptyOp::create(b, type, ValueRange());
    return linalg::FillOp::create(b, Value(arith::ConstantOp::create(b, splat)),
                                  empty)
        .getResult(0);
  }
  SmallVector<AffineExpr> indices;
  for (auto [size, dim] : llvm::zip_equal(getShape(input), dims))
    indices.push_back(size == type.getDimSize(dim)
                          ? b.getAffineDimExpr(dim)
                          : b.getAffineConstantExpr(0));
  return mapElements(b, sizes, element, input,
                     AffineMap::get(type.getRank(), 0, indices, b.getContext()),
                     [](auto &, ValueRange scalars) { return scalars[0]; });
}

Value Importer::broadcast() {
  Broadcast whole = Broadcast::trace(op->getResult(0));
  if (whole.source == op->getResult(0))
    return nullptr;
  return histo::broadcast(b, whole.source, whole.dims, type);
}

Value Importer::transpose() {
  ArrayRef<int64_t> order = getNumbers(op, "permutation");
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
  Value value = skipReshapes(op->getOperand(0));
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
  ArrayRef<int64_t> starts = getNumbers(op, "start_indices"),
                    steps = getNumbers(op, "strides");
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
  std::optional<int64_t> dim = getDim(op, "dimension", type.getRank());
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

Value Importer::reverse() {
  ArrayRef<int64_t> dims = getNumbers(op, "dimensions");
  if (!moves(1) || getType() != type || !areDistinctDims(dims, type.getRank()))
    return nullptr;
  return map({}, {}, [&](ImplicitLocOpBuilder &inside, ValueRange) {
    SmallVector<Value> place;
    for (auto [dim, size] : llvm::enumerate(type.getShape())) {
      place.push_back(linalg::IndexOp::create(inside, dim));
      if (llvm::is_contained(dims, dim))
        place.back() = arith::SubIOp::create(
            inside, arith::ConstantIndexOp::create(inside, size - 1),
            place.back());
    }
    return castSign(inside,
                    tensor::ExtractOp::create(inside, op->getOperand(0), place),
                    getSignlessType(type.getElementType()));
  });
}

/// It takes no negative padding, which would cut the operand.
Value Importer::pad() {
  ArrayRef<int64_t> lows = getNumbers(op, "edge_padding_low"),
                    gaps = getNumbers(op, "interior_padding");
  size_t rank = type.getRank();
  if (!moves(2) || getType().getRank() != type.getRank() ||
      getType(1).getRank() != 0 || lows.size() != rank || gaps.size() != rank)
    return nullptr;
  SmallVector<Range> ranges;
  for (auto [low, gap, size, whole] :
       llvm::zip(lows, gaps, getType().getShape(), type.getShape())) {
    if (low < 0 || low >= whole || gap < 0 || gap >= whole ||
        size > (whole - low - 1) / (gap + 1) + 1)
      return nullptr;
    ranges.push_back(
        {b.getIndexAttr(low), b.getIndexAttr(size), b.getIndexAttr(gap + 1)});
  }
  return tensor::InsertSliceOp::create(
      b, op->getOperand(0), histo::broadcast(b, op->getOperand(1), {}, type),
      ranges);
}

using Method = Value (Importer::*)();

static Method findMethod(Operation *op) {
  return llvm::StringSwitch<Method>(op->getName().getStringRef())
      .Case("stablehlo.broadcast_in_dim", &Importer::broadcast)
      .Case("stablehlo.concatenate", &Importer::concatenate)
      .Case("stablehlo.constant", &Importer::constant)
      .Case("stablehlo.dynamic_slice", &Importer::dynamicSlice)
      .Case("stablehlo.gather", &Importer::gather)
      .Case("stablehlo.iota", &Importer::iota)
      .Case("stablehlo.pad", &Importer::pad)
      .Case("stablehlo.reshape", &Importer::reshape)
      .Case("stablehlo.reverse", &Importer::reverse)
      .Case("stablehlo.slice", &Importer::slice)
      .Case("stablehlo.transpose", &Importer::transpose)
      .Default(isElementwiseStableHLO(op) ? &Importer::elementwise : nullptr);
}

bool histo::isSimpleStableHLO(Operation *op) {
  return (hasName(op, "stablehlo.reduce") ||
          (findMethod(op) && op->getNumResults() == 1)) &&
         hasStaticArrays(op);
}

SmallVector<Value> histo::importStableHLO(OpBuilder &builder, Operation *op) {
  if (!isSimpleStableHLO(op))
    return {};
  if (Method method = findMethod(op)) {
    Importer importer(builder, op);
    Value result = (importer.*method)();
    return SmallVector<Value>(result ? 1 : 0, result);
  }
  ImplicitLocOpBuilder b(op->getLoc(), builder);
  return importReduce(b, op);
}

static SmallVector<Value> importIf(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto isBranch = [&](unsigned region) {
    Block *block = matchRegion(op, region, 0, op->getNumResults());
    return block && block->back().getOperandTypes() == op->getResultTypes();
  };
  if (op->getNumOperands() != 1 || op->getNumRegions() != 2 || !isBranch(0) ||
      !isBranch(1) ||
      op->getOperand(0).getType() != RankedTensorType::get({}, b.getI1Type()))
    return {};
  auto branch = scf::IfOp::create(
      b, op->getResultTypes(),
      tensor::ExtractOp::create(b, op->getOperand(0), ValueRange()),
      /*addThenBlock=*/false, /*addElseBlock=*/false);
  for (auto [ours, theirs] :
       llvm::zip(branch->getRegions(), op->getRegions())) {
    ours.takeBody(theirs);
    Operation *end = &ours.front().back();
    b.setInsertionPoint(end);
    scf::YieldOp::create(b, end->getOperands());
    end->erase();
  }
  return branch.getResults();
}

namespace {
struct ImportStableHLOPass
    : histo::impl::HistoImportStableHLOPassBase<ImportStableHLOPass> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isStableHLO(op))
        return WalkResult::advance();
      if (!hasName(op, "stablehlo.return"))
        ops.push_back(op);
      return hasName(op, "stablehlo.if") ? WalkResult::advance()
                                         : WalkResult::skip();
    });
    // Users come first, so that they still see which operands are splats.
    for (Operation *op : llvm::reverse(ops)) {
      OpBuilder builder(op);
      SmallVector<Value> results =
          hasName(op, "stablehlo.if") && op->getNumResults() != 0 ? importIf(op)
          : hasName(op, "stablehlo.sort") ? importSort(op)
                                          : importStableHLO(builder, op);
      if (!results.empty()) {
        op->replaceAllUsesWith(results);
        op->erase();
      }
    }
    // StableHLO has only values, so a scatter must not change its operand.
    if (!ops.empty())
      getOperation()->walk(protectArguments);
  }
};
} // namespace
