//===- Reduce.cpp - StableHLO's reductions to linalg ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StableHLO.h"
#include "Transforms/Arrays.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

/// The scalars that a region of elementwise ops returns, or none.
static SmallVector<Value> importRegion(ImplicitLocOpBuilder &b, Block &region,
                                       ValueRange scalars) {
  IRMapping values;
  values.map(region.getArguments(), scalars);
  auto lookUp = [&](ValueRange arrays) {
    SmallVector<Value> found;
    for (Value array : arrays) {
      if (TypedAttr splat = getSplat(array))
        found.push_back(arith::ConstantOp::create(b, splat));
      else if (Value scalar = values.lookupOrNull(array))
        found.push_back(scalar);
      else
        return SmallVector<Value>();
    }
    return found;
  };
  for (Operation &op : llvm::drop_end(region)) {
    if (op.getNumResults() != 1 || !hasStaticArrays(&op))
      return {};
    if (getSplat(op.getResult(0)))
      continue;
    Value scalar = importScalar(b, &op, lookUp(op.getOperands()));
    if (!scalar)
      return {};
    values.map(op.getResult(0), scalar);
  }
  return lookUp(region.back().getOperands());
}

/// The region of `op`, if it is well formed.
static Block *matchReduce(Operation *op, ArrayRef<int64_t> dims) {
  unsigned count = op->getNumResults();
  Block *region = matchRegion(op, 0, 2 * count, count);
  if (!region || op->getNumOperands() != 2 * count)
    return nullptr;
  ArrayRef<int64_t> shape = getShape(op->getOperand(0));
  Dims kept;
  for (auto [dim, size] : llvm::enumerate(shape))
    if (!llvm::is_contained(dims, dim))
      kept.push_back(size);
  for (auto [i, result] : llvm::enumerate(op->getResults())) {
    auto type = cast<ShapedType>(result.getType());
    if (type.getShape() != ArrayRef(kept) ||
        op->getOperand(i).getType() != type.clone(shape) ||
        !llvm::all_equal<Type>({type.clone(ArrayRef<int64_t>()),
                                op->getOperand(count + i).getType(),
                                region->getArgument(i).getType(),
                                region->getArgument(count + i).getType(),
                                region->back().getOperand(i).getType()}))
      return nullptr;
  }
  return areDistinctDims(dims, shape.size()) ? region : nullptr;
}

/// An argmax also reduces an iota, which would otherwise take memory.
static Value readElement(ImplicitLocOpBuilder &b, Value array, Value element) {
  Type type = getSignlessType(element.getType());
  Operation *iota = matchOp(array, "iota", 0);
  std::optional<int64_t> dim =
      iota ? getDim(iota, "iota_dimension", getShape(array).size())
           : std::nullopt;
  if (!dim || !type.isInteger())
    return castSign(b, element, type);
  return arith::IndexCastOp::create(b, type, linalg::IndexOp::create(b, *dim));
}

SmallVector<Value> histo::importReduce(ImplicitLocOpBuilder &b, Operation *op) {
  ArrayRef<int64_t> dims = getNumbers(op, "dimensions");
  Block *region = matchReduce(op, dims);
  if (!region)
    return {};
  unsigned count = op->getNumResults();
  ValueRange inputs = op->getOperands().take_front(count);
  unsigned rank = getShape(inputs[0]).size();
  SmallVector<utils::IteratorType> loops(rank, utils::IteratorType::parallel);
  llvm::SmallBitVector reduced(rank);
  for (int64_t dim : dims) {
    loops[dim] = utils::IteratorType::reduction;
    reduced.set(dim);
  }
  SmallVector<AffineMap> maps(count, b.getMultiDimIdentityMap(rank));
  maps.append(count, maps.front().dropResults(reduced));
  SmallVector<Value> inits;
  for (auto [init, result] :
       llvm::zip(op->getOperands().drop_front(count), op->getResults()))
    inits.push_back(
        broadcast(b, init, {}, cast<RankedTensorType>(result.getType())));

  SmallVector<Value> combined;
  auto reduction = linalg::GenericOp::create(
      b, op->getResultTypes(), inputs, inits, maps, loops,
      [&](OpBuilder &builder, Location loc, ValueRange arguments) {
        ImplicitLocOpBuilder inside(loc, builder);
        SmallVector<Value> scalars;
        for (Value old : arguments.drop_front(count))
          scalars.push_back(
              castSign(inside, old, getSignlessType(old.getType())));
        for (auto [array, element] : llvm::zip(inputs, arguments))
          scalars.push_back(readElement(inside, array, element));
        combined = importRegion(inside, *region, scalars);
        for (auto [scalar, element] : llvm::zip(combined, arguments))
          scalar = castSign(inside, scalar, element.getType());
        linalg::YieldOp::create(inside, combined);
      });
  if (!combined.empty())
    return reduction.getResults();
  reduction.erase();
  for (Value init : inits)
    eraseIfUnused(init.getDefiningOp());
  return {};
}
