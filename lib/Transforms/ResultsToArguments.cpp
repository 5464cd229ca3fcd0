//===- ResultsToArguments.cpp - Callers own the results -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/HistoDialect.h"
#include "histo/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTORESULTSTOARGUMENTSPASS
#include "histo/TransformPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

/// Collects the ops that compute the sizes of `alloc`. Fails if the sizes
/// depend on more than the function's scalar arguments and shapes.
static LogicalResult collectSizeOps(memref::AllocOp alloc,
                                    SetVector<Operation *> &ops) {
  // Upstream's backward slice recurses, and a long chain would overflow the
  // stack.
  SetVector<Operation *> slice;
  slice.insert(alloc);
  for (size_t next = 0; next < slice.size(); ++next)
    slice[next]->walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (Operation *source = operand.getDefiningOp())
          slice.insert(source);
    });
  if (!llvm::all_of(llvm::drop_begin(slice), isMemoryEffectFree))
    return failure();
  ops.insert_range(llvm::drop_begin(slice));
  return success();
}

static void createSizesFunction(func::FuncOp function,
                                const SetVector<Operation *> &sizeOps,
                                ValueRange sizes) {
  OpBuilder builder(function);
  auto sizesFunction = func::FuncOp::create(
      builder, function.getLoc(), getSizesFunctionName(function.getName()),
      builder.getFunctionType(function.getArgumentTypes(), sizes.getTypes()));
  builder.setInsertionPointToStart(sizesFunction.addEntryBlock());
  IRMapping mapping;
  mapping.map(function.getArguments(), sizesFunction.getArguments());
  for (Operation &op : function.front())
    if (sizeOps.contains(&op))
      builder.clone(op, mapping);
  func::ReturnOp::create(builder, function.getLoc(),
                         llvm::map_to_vector(sizes, [&](Value size) {
                           return mapping.lookup(size);
                         }));
}

static Value skipCasts(Value value) {
  while (auto cast = value.getDefiningOp<memref::CastOp>())
    value = cast.getSource();
  return value;
}

static LogicalResult convertResults(func::FuncOp function) {
  Operation *terminator = function.front().getTerminator();
  SetVector<memref::AllocOp> allocs;
  SetVector<Operation *> sizeOps;
  SmallVector<Value> sizes;
  for (Value result : terminator->getOperands()) {
    auto alloc = skipCasts(result).getDefiningOp<memref::AllocOp>();
    if (alloc && succeeded(collectSizeOps(alloc, sizeOps)) &&
        allocs.insert(alloc))
      llvm::append_range(sizes, alloc.getDynamicSizes());
  }
  if (!sizes.empty())
    createSizesFunction(function, sizeOps, sizes);

  Builder builder(function);
  for (memref::AllocOp alloc : allocs) {
    DictionaryAttr attrs = builder.getDictionaryAttr(
        builder.getNamedAttr(kOutputAttrName, builder.getUnitAttr()));
    if (failed(function.insertArgument(function.getNumArguments(),
                                       alloc.getType(), attrs, alloc.getLoc())))
      return failure();
    alloc.replaceAllUsesWith(function.getArguments().back());
    alloc.erase();
  }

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
struct ResultsToArgumentsPass
    : histo::impl::HistoResultsToArgumentsPassBase<ResultsToArgumentsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    for (auto function : module.getOps<func::FuncOp>())
      if (function.isPublic() && function.getBody().hasOneBlock() &&
          function.symbolKnownUseEmpty(module) &&
          failed(convertResults(function)))
        return signalPassFailure();
  }
};
} // namespace
