//===- GenericBuilder.cpp - Put a histo.generic together ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GenericBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

GenericBuilder::GenericBuilder(Location loc, unsigned numLoops)
    : b(loc, loc.getContext()), numLoops(numLoops) {
  b.createBlock(&region);
}

Value GenericBuilder::addInput(Value array, ArrayRef<unsigned> loops) {
  inputs.push_back(array);
  inputLoops.emplace_back(loops);
  return region.insertArgument(inputs.size() - 1,
                               getSignlessType(getElementTypeOrSelf(array)),
                               b.getLoc());
}

Value GenericBuilder::addParam(Value array) {
  params.push_back(array);
  return region.addArgument(array.getType(), b.getLoc());
}

Value GenericBuilder::addBound(Value array, ArrayRef<unsigned> batch) {
  if (cast<ShapedType>(array.getType()).getRank() != 0)
    return addInput(array, batch);
  if (isa<TensorType>(array.getType()))
    return tensor::ExtractOp::create(b, addParam(array), ValueRange());
  return memref::LoadOp::create(b, addParam(array));
}

Value GenericBuilder::isNonZero(Value sample) {
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(sample.getType()));
  if (sample.getType().isInteger())
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, sample, zero);
  return arith::CmpFOp::create(b, arith::CmpFPredicate::UNE, sample, zero);
}

Value GenericBuilder::toBin(Value id, Value array) {
  return isUnsignedElement(getElementTypeOrSelf(array))
             ? b.createOrFold<arith::IndexCastUIOp>(b.getIndexType(), id)
             : b.createOrFold<arith::IndexCastOp>(b.getIndexType(), id);
}

Value GenericBuilder::conjoin(Value lhs, Value rhs) {
  if (lhs && rhs)
    return arith::AndIOp::create(b, lhs, rhs);
  return lhs ? lhs : rhs;
}

Operation *GenericBuilder::create(
    Operation *anchor,
    function_ref<Operation *(ValueRange, ValueRange, ArrayAttr)> build) {
  SmallVector<ValueRange> bins, updates;
  SmallVector<Value> keeps;
  for (const Group &group : groups) {
    bins.push_back(group.bin);
    updates.push_back(group.updates);
    keeps.push_back(group.keep
                        ? group.keep
                        : arith::ConstantIntOp::create(b, 1, /*width=*/1));
  }
  YieldOp::create(b, bins, keeps, updates);

  b.setInsertionPoint(anchor);
  auto maps = llvm::map_to_vector(
      inputLoops, [&](const Loops &loops) { return getMap(loops); });
  Operation *op = build(inputs, params, b.getAffineMapArrayAttr(maps));
  op->getRegion(0).takeBody(region);
  return op;
}

GenericOp GenericBuilder::create(Operation *anchor) {
  SmallVector<Value> outputs;
  SmallVector<Attribute> attrs;
  for (const Group &group : groups) {
    llvm::append_range(outputs, group.outputs);
    attrs.push_back(b.getAttr<GroupAttr>(getMap(group.batch), group.combiners,
                                         group.numRowDims));
  }
  ValueRange results;
  if (isa<TensorType>(outputs.front().getType()))
    results = outputs;
  return cast<GenericOp>(
      create(anchor, [&](ValueRange, ValueRange, ArrayAttr maps) {
        return GenericOp::create(b, results.getTypes(), inputs, params, outputs,
                                 maps, b.getArrayAttr(attrs),
                                 /*overwrite=*/false, /*deterministic=*/false,
                                 /*hint=*/nullptr, /*plan=*/nullptr);
      }));
}

GenericOp GenericBuilder::createElementwise(
    Operation *anchor, ValueRange inputs, Value output, Combiner combiner,
    function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> compute) {
  auto loops = llvm::to_vector(
      llvm::seq<unsigned>(cast<ShapedType>(output.getType()).getRank()));
  GenericBuilder generic(anchor->getLoc(), loops.size());
  for (Value input : inputs)
    generic.addInput(input, loops);
  Value element = compute(generic.b, generic.region.getArguments());
  generic.groups.push_back(
      {loops, {}, nullptr, {output}, {element}, {combiner}});
  return generic.create(anchor);
}

std::optional<unsigned> histo::countRowDims(ArrayRef<bool> isBatch) {
  auto isSet = [](bool flag) { return flag; };
  ArrayRef<bool> row = isBatch.drop_while(isSet).drop_until(isSet);
  if (llvm::is_contained(row, false))
    return std::nullopt;
  return row.size();
}
