//===- Arrays.cpp - Tensors and memrefs alike -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"

#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

OpFoldResult histo::getSize(OpBuilder &builder, Value array, int64_t dim) {
  return isa<TensorType>(array.getType())
             ? tensor::getMixedSize(builder, array.getLoc(), array, dim)
             : memref::getMixedSize(builder, array.getLoc(), array, dim);
}

Operation *histo::createSlice(OpBuilder &builder, Value array,
                              ArrayRef<Range> ranges) {
  auto [offsets, sizes, strides] = getOffsetsSizesAndStrides(ranges);
  if (isa<TensorType>(array.getType()))
    return tensor::ExtractSliceOp::create(builder, array.getLoc(), array,
                                          offsets, sizes, strides);
  return memref::SubViewOp::create(builder, array.getLoc(), array, offsets,
                                   sizes, strides);
}

bool histo::isInDeviceFunction(Operation *op) {
  auto function = op->getParentOfType<FunctionOpInterface>();
  return function && isOnDevice(function);
}

static constexpr StringLiteral kWritable =
    bufferization::BufferizationDialect::kWritableAttrName;

static void protectIf(FunctionOpInterface function,
                      function_ref<bool(BlockArgument)> isReadOnly) {
  if (function.isExternal())
    return;
  for (BlockArgument argument : function.getArguments())
    if (isa<TensorType>(argument.getType()) && isReadOnly(argument))
      function.setArgAttr(argument.getArgNumber(), kWritable,
                          BoolAttr::get(function.getContext(), false));
}

void histo::protectArguments(FunctionOpInterface function) {
  protectIf(function, [](BlockArgument) { return true; });
}

/// Whether one of histo's ops updates `tensor`, a later form of it, or a view.
static bool isNamed(Value tensor) {
  SetVector<Value> forms;
  forms.insert(tensor);
  for (size_t next = 0; next < forms.size(); ++next) {
    for (OpOperand &use : Value(forms[next]).getUses()) {
      Operation *user = use.getOwner();
      if (auto update = dyn_cast<DestinationStyleOpInterface>(user)) {
        if (!update.isDpsInit(&use))
          continue;
        if (isa<histo::HistoDialect>(user->getDialect()))
          return true;
        forms.insert_range(user->getResults());
      } else if (auto loop = dyn_cast<LoopLikeOpInterface>(user)) {
        if (Value carried = loop.getTiedLoopRegionIterArg(&use))
          forms.insert(carried);
        if (Value result = loop.getTiedLoopResult(&use))
          forms.insert(result);
      } else if (auto call = dyn_cast<CallOpInterface>(user)) {
        auto callee =
            dyn_cast_if_present<FunctionOpInterface>(call.resolveCallable());
        if (callee && !callee.isExternal())
          forms.insert(callee.getArgument(use.getOperandNumber()));
      } else if (isa<tensor::CastOp, tensor::CollapseShapeOp,
                     tensor::ExpandShapeOp, tensor::ExtractSliceOp>(user)) {
        forms.insert(user->getResult(0));
      }
    }
  }
  return false;
}

void histo::protectUnnamedArguments(FunctionOpInterface function) {
  protectIf(function, [&](BlockArgument argument) {
    return !function.getArgAttr(argument.getArgNumber(), kWritable) &&
           !isNamed(argument);
  });
}

Value histo::getDestination(Value tensor) {
  while (auto result = dyn_cast<OpResult>(tensor)) {
    Operation *op = result.getOwner();
    auto loop = dyn_cast<LoopLikeOpInterface>(op);
    if (auto update = dyn_cast<DestinationStyleOpInterface>(op))
      tensor = update.getTiedOpOperand(result)->get();
    else if (OpOperand *init = loop ? loop.getTiedLoopInit(result) : nullptr)
      tensor = init->get();
    else if (isa<tensor::CastOp>(op))
      tensor = op->getOperand(0);
    else
      break;
  }
  return tensor;
}

Value histo::castSign(OpBuilder &builder, Value value, Type type) {
  SmallVector<Value, 1> result;
  builder.createOrFold<UnrealizedConversionCastOp>(result, value.getLoc(), type,
                                                   value);
  return result.front();
}

bool histo::canMoveToRegion(Operation &op) {
  return op.getNumRegions() == 0 && runsOnGpu(&op) &&
         llvm::none_of(op.getOperandTypes(), llvm::IsaPred<ShapedType>);
}

Value histo::mapElements(ImplicitLocOpBuilder &b, ArrayRef<OpFoldResult> sizes,
                         Type element, ValueRange inputs,
                         ArrayRef<AffineMap> maps, ElementBuilder compute) {
  auto empty = tensor::EmptyOp::create(b, sizes, element);
  SmallVector<AffineMap> all(maps);
  all.push_back(b.getMultiDimIdentityMap(sizes.size()));
  Value result;
  auto generic = linalg::GenericOp::create(
      b, empty.getType(), inputs, empty.getResult(), all,
      SmallVector<utils::IteratorType>(sizes.size(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &builder, Location loc, ValueRange arguments) {
        ImplicitLocOpBuilder inside(loc, builder);
        auto scalars = llvm::map_to_vector(arguments.drop_back(), [&](Value x) {
          return castSign(inside, x, getSignlessType(x.getType()));
        });
        result = compute(inside, scalars);
        if (result)
          linalg::YieldOp::create(inside, castSign(inside, result, element));
      });
  if (result)
    return generic.getResult(0);
  generic.erase();
  empty.erase();
  return nullptr;
}

Value histo::transpose(ImplicitLocOpBuilder &builder, Value tensor,
                       ArrayRef<int64_t> order) {
  if (isIdentityPermutation(order))
    return tensor;
  Location loc = builder.getLoc();
  Value empty = tensor::EmptyOp::create(
      builder, loc,
      applyPermutation(tensor::getMixedSizes(builder, loc, tensor), order),
      getElementTypeOrSelf(tensor));
  return linalg::TransposeOp::create(builder, loc, tensor, empty, order)
      ->getResult(0);
}
