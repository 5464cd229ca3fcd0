//===- ResultsToArguments.cpp - Callers own the results -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"
#include "histo/IR/HistoOps.h"
#include "histo/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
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

/// Whether a function of their own can compute `sizes` from the arguments.
static bool canOutline(ValueRange sizes) {
  return llvm::all_of(collectSources(sizes), [](Value source) {
    Operation *op = source.getDefiningOp();
    return !op || isMemoryEffectFree(op) || isMeasuring(op);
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
  SetVector<Value> needed = collectSources(sizes);
  for (Operation &op : function.front())
    if (llvm::any_of(op.getResults(),
                     [&](Value result) { return needed.contains(result); }))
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
                       [](Value source) {
                         return source.getDefiningOp<tensor::ExtractOp>();
                       }) &&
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

bool histo::isWritten(BlockArgument argument,
                      const BufferViewFlowAnalysis &flow) {
  return llvm::any_of(flow.resolve(argument), [](Value alias) {
    return llvm::any_of(alias.getUsers(), [&](Operation *user) {
      return hasEffect<MemoryEffects::Write>(user, alias);
    });
  });
}

/// Whether `array` is new, or an argument that is updated in place.
static bool isOutput(Value array, const BufferViewFlowAnalysis &flow) {
  auto argument = dyn_cast<BlockArgument>(array);
  return argument ? isWritten(argument, flow)
                  : isa<memref::AllocOp>(array.getDefiningOp());
}

/// Copies each result that is a scalar, a view, a constant, a repetition or an
/// unchanged argument to an array of its own.
static void copyOtherResults(Operation *terminator) {
  ImplicitLocOpBuilder b(terminator->getLoc(), terminator);
  BufferViewFlowAnalysis flow(terminator->getParentOp());
  DenseSet<Value> seen;
  for (OpOperand &result : terminator->getOpOperands()) {
    Value value = skipCasts(result.get());
    auto type = dyn_cast<MemRefType>(value.getType());
    if (value.getType().isIntOrIndexOrFloat()) {
      result.set(
          memref::AllocOp::create(b, MemRefType::get({}, value.getType())));
      memref::StoreOp::create(b, value, result.get());
    } else if (type && !(isOutput(value, flow) && seen.insert(value).second)) {
      result.set(memref::AllocOp::create(
          b, memref::getMixedSizes(b, b.getLoc(), value),
          type.getElementType()));
      memref::CopyOp::create(b, value, result.get());
    }
  }
}

static void setResults(func::FuncOp function, ValueRange results) {
  function.front().getTerminator()->setOperands(results);
  function.setType(FunctionType::get(
      function.getContext(), function.getArgumentTypes(), results.getTypes()));
}

/// Makes each of `allocs` a trailing argument. Upstream converts all of a
/// function's results, so for that time these are its only ones.
static LogicalResult promote(func::FuncOp function, ValueRange allocs) {
  bufferization::BufferResultsToOutParamsOpts options;
  options.filterFn = [&](func::FuncOp *other) { return *other == function; };
  options.hoistStaticAllocs = options.hoistDynamicAllocs =
      options.modifyPublicFunctions = true;
  // This op's operands follow the arrays as they are replaced.
  Operation *results = function.front().getTerminator()->clone();
  Attribute attrs = function.removeResAttrsAttr();
  setResults(function, allocs);
  LogicalResult promoted = bufferization::promoteBufferResultsToOutParams(
      function->getParentOfType<ModuleOp>(), options);
  setResults(function, results->getOperands());
  results->erase();
  if (attrs)
    function.setResAttrsAttr(cast<ArrayAttr>(attrs));
  return promoted;
}

static LogicalResult convertResults(func::FuncOp function) {
  SetVector<Value> allocs;
  SmallVector<Value> sizes;
  for (Value result : function.front().getTerminator()->getOperands()) {
    auto alloc = skipCasts(result).getDefiningOp<memref::AllocOp>();
    if (alloc && canOutline(alloc->getOperands()) && allocs.insert(alloc))
      llvm::append_range(sizes, alloc.getDynamicSizes());
  }
  if (!sizes.empty())
    outline(function, getSizesFunctionName(function.getName()), sizes);
  unsigned numInputs = function.getNumArguments();
  if (failed(promote(function, allocs.getArrayRef())))
    return failure();

  auto b =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  ArrayRef<Value> rest = sizes;
  for (BlockArgument output : function.getArguments().drop_front(numInputs)) {
    function.setArgAttr(output.getArgNumber(), kOutputAttrName,
                        b.getUnitAttr());
    // The caller has measured already, so the function asks its output instead.
    for (auto [dim, size] :
         llvm::enumerate(cast<MemRefType>(output.getType()).getShape()))
      if (Value given =
              ShapedType::isDynamic(size) ? rest.consume_front() : nullptr;
          given && isMeasuring(given.getDefiningOp()))
        given.replaceAllUsesWith(memref::DimOp::create(b, output, dim));
  }
  function.walk([](func::CallOp call) {
    if (isMeasuring(call) && call.use_empty())
      call.erase();
  });

  Operation *terminator = function.front().getTerminator();
  BitVector dropped(function.getNumResults());
  for (auto [position, result] : llvm::enumerate(terminator->getOperands())) {
    auto argument = dyn_cast<BlockArgument>(skipCasts(result));
    if (!argument || !isa<MemRefType>(argument.getType()) ||
        function.getArgAttr(argument.getArgNumber(), kResultAttrName))
      continue;
    function.setArgAttr(argument.getArgNumber(), kResultAttrName,
                        b.getI64IntegerAttr(position));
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
      if (copy)
        copyOtherResults(function.front().getTerminator());
      if (failed(convertResults(function)))
        return signalPassFailure();
    }
  }
};
} // namespace
