//===- ResultsToArguments.cpp - Callers own the results -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"
#include "histo/IR/HistoDialect.h"
#include "histo/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOMEASURERESULTSPASS
#define GEN_PASS_DEF_HISTORESULTSTOARGUMENTSPASS
#include "histo/TransformPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

/// Whether callers from outside own the results.
static bool isEntryPoint(func::FuncOp function) {
  return function.isPublic() && function.getBody().hasOneBlock() &&
         function.symbolKnownUseEmpty(function->getParentOp());
}

static bool isMeasuring(Operation *op) {
  auto call = dyn_cast_if_present<func::CallOp>(op);
  return call &&
         call.getCallee() == getMeasuringFunctionName(
                                 op->getParentOfType<func::FuncOp>().getName());
}

/// The ops that `values` are computed from. Upstream's backward slice recurses,
/// and a long chain would overflow the stack.
static SetVector<Operation *> collectSources(ValueRange values) {
  SetVector<Operation *> slice;
  auto add = [&](ValueRange operands) {
    for (Value operand : operands)
      if (Operation *source = operand.getDefiningOp())
        slice.insert(source);
  };
  add(values);
  for (size_t next = 0; next < slice.size(); ++next)
    slice[next]->walk([&](Operation *op) { add(op->getOperands()); });
  return slice;
}

/// Whether a function of their own can compute `sizes` from the arguments.
static bool canOutline(ValueRange sizes) {
  return llvm::all_of(collectSources(sizes), [](Operation *op) {
    return isMemoryEffectFree(op) || isMeasuring(op);
  });
}

static func::FuncOp outline(func::FuncOp function, StringRef name,
                            ValueRange sizes) {
  OpBuilder builder(function);
  auto outlined = func::FuncOp::create(
      builder, function.getLoc(), name,
      builder.getFunctionType(function.getArgumentTypes(), sizes.getTypes()));
  builder.setInsertionPointToStart(outlined.addEntryBlock());
  IRMapping mapping;
  mapping.map(function.getArguments(), outlined.getArguments());
  SetVector<Operation *> ops = collectSources(sizes);
  for (Operation &op : function.front())
    if (ops.contains(&op))
      builder.clone(op, mapping);
  func::ReturnOp::create(builder, function.getLoc(),
                         llvm::map_to_vector(sizes, [&](Value size) {
                           return mapping.lookup(size);
                         }));
  return outlined;
}

//===----------------------------------------------------------------------===//
// Before bufferization
//===----------------------------------------------------------------------===//

static ValueRange getDynamicSizes(Value tensor) {
  Operation *origin = getDestination(tensor).getDefiningOp();
  if (auto slice = dyn_cast_if_present<tensor::ExtractSliceOp>(origin))
    return slice.getSizes();
  if (auto splat = dyn_cast_if_present<tensor::SplatOp>(origin))
    return splat.getDynamicSizes();
  return isa_and_present<tensor::EmptyOp, tensor::GenerateOp>(origin)
             ? ValueRange(origin->getOperands())
             : ValueRange();
}

static void measureResults(func::FuncOp function) {
  SetVector<Value> sizes;
  for (Value result : function.front().getTerminator()->getOperands())
    for (Value size : getDynamicSizes(result))
      if (llvm::any_of(collectSources(size),
                       llvm::IsaPred<tensor::ExtractOp>) &&
          canOutline(size))
        sizes.insert(size);
  if (sizes.empty())
    return;

  func::FuncOp measuring =
      outline(function, getMeasuringFunctionName(function.getName()),
              sizes.getArrayRef());
  measuring.setPrivate();
  protectArguments(measuring);
  if (isOnDevice(function))
    markOnDevice(measuring);
  auto builder = OpBuilder::atBlockBegin(&function.front());
  auto call = func::CallOp::create(builder, sizes.front().getLoc(), measuring,
                                   function.getArguments());
  for (auto [size, measured] : llvm::zip(sizes, call.getResults())) {
    // Front ends work out a size in i64, and may check that too.
    auto cast = size.getDefiningOp<arith::IndexCastOp>();
    Value(size).replaceAllUsesWith(measured);
    if (cast)
      cast.getIn().replaceAllUsesWith(arith::IndexCastOp::create(
          builder, cast.getLoc(), cast.getIn().getType(), measured));
  }
}

//===----------------------------------------------------------------------===//
// After it
//===----------------------------------------------------------------------===//

static Value skipCasts(Value value) {
  while (auto cast = value.getDefiningOp<memref::CastOp>())
    value = cast.getSource();
  return value;
}

/// Copies each result that is a scalar, a view, a constant or a repetition to
/// an array of its own.
static void copyOtherResults(Operation *terminator) {
  ImplicitLocOpBuilder b(terminator->getLoc(), terminator);
  DenseSet<Value> seen;
  for (OpOperand &result : terminator->getOpOperands()) {
    Value value = skipCasts(result.get());
    auto type = dyn_cast<MemRefType>(value.getType());
    if (value.getType().isIntOrIndexOrFloat()) {
      result.set(
          memref::AllocOp::create(b, MemRefType::get({}, value.getType())));
      memref::StoreOp::create(b, value, result.get());
    } else if (type && !((isa<BlockArgument>(value) ||
                          value.getDefiningOp<memref::AllocOp>()) &&
                         seen.insert(value).second)) {
      result.set(memref::AllocOp::create(
          b, memref::getMixedSizes(b, b.getLoc(), value),
          type.getElementType()));
      memref::CopyOp::create(b, value, result.get());
    }
  }
}

/// The caller has measured already, so the function asks its `output` instead.
static void takeMeasuredSizes(memref::AllocOp alloc, BlockArgument output) {
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(alloc.getLoc(), output.getOwner());
  for (auto [dim, size] : llvm::enumerate(alloc.getMixedSizes()))
    if (auto value = dyn_cast<Value>(size);
        value && isMeasuring(value.getDefiningOp()))
      value.replaceAllUsesWith(memref::DimOp::create(b, output, dim));
}

static LogicalResult convertResults(func::FuncOp function) {
  Operation *terminator = function.front().getTerminator();
  SetVector<memref::AllocOp> allocs;
  SmallVector<Value> sizes;
  for (Value result : terminator->getOperands()) {
    auto alloc = skipCasts(result).getDefiningOp<memref::AllocOp>();
    if (alloc && canOutline(alloc->getOperands()) && allocs.insert(alloc))
      llvm::append_range(sizes, alloc.getDynamicSizes());
  }
  if (!sizes.empty())
    outline(function, getSizesFunctionName(function.getName()), sizes);

  Builder builder(function);
  for (memref::AllocOp alloc : allocs) {
    DictionaryAttr attrs = builder.getDictionaryAttr(
        builder.getNamedAttr(kOutputAttrName, builder.getUnitAttr()));
    if (failed(function.insertArgument(function.getNumArguments(),
                                       alloc.getType(), attrs, alloc.getLoc())))
      return failure();
    takeMeasuredSizes(alloc, function.getArguments().back());
    alloc.replaceAllUsesWith(function.getArguments().back());
    alloc.erase();
  }
  function.walk([](func::CallOp call) {
    if (isMeasuring(call) && call.use_empty())
      call.erase();
  });

  BitVector dropped(function.getNumResults());
  for (auto [position, result] : llvm::enumerate(terminator->getOperands())) {
    auto argument = dyn_cast<BlockArgument>(skipCasts(result));
    if (!argument || !isa<MemRefType>(argument.getType()) ||
        function.getArgAttr(argument.getArgNumber(), kResultAttrName))
      continue;
    function.setArgAttr(argument.getArgNumber(), kResultAttrName,
                        builder.getI64IntegerAttr(position));
    dropped.set(position);
  }
  terminator->eraseOperands(dropped);
  return function.eraseResults(dropped);
}

namespace {
struct MeasureResultsPass
    : histo::impl::HistoMeasureResultsPassBase<MeasureResultsPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (isEntryPoint(function))
        measureResults(function);
  }
};

struct ResultsToArgumentsPass
    : histo::impl::HistoResultsToArgumentsPassBase<ResultsToArgumentsPass> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!isEntryPoint(function))
        continue;
      if (copy) {
        Operation *terminator = function.front().getTerminator();
        copyOtherResults(terminator);
        function.setType(FunctionType::get(&getContext(),
                                           function.getArgumentTypes(),
                                           terminator->getOperandTypes()));
      }
      if (failed(convertResults(function)))
        return signalPassFailure();
    }
  }
};
} // namespace
