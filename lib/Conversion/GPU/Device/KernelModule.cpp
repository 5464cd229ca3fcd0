//===- KernelModule.cpp - The GPU module that kernels go into -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/KernelModule.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::histo;

static Operation *createModule(ModuleOp host, TargetAttr target) {
  OpBuilder builder(host.getContext());
  auto module =
      gpu::GPUModuleOp::create(builder, host.getLoc(), "histo_kernels");
  setTarget(module, target);
  SymbolTable(host).insert(module, host.getBody()->begin());
  return module;
}

KernelModule::KernelModule(ModuleOp host, TargetAttr target)
    : kernels(createModule(host, target)) {}

SymbolRefAttr KernelModule::declare(Operation *op, const Twine &role,
                                    int64_t threads, int64_t blocksPerSM) {
  Location loc = op->getLoc();
  StringRef function = op->getParentOfType<FunctionOpInterface>().getName();
  std::string symbol = ("histo_" + function + "_" + role).str();
  std::replace_if(
      symbol.begin(), symbol.end(), [](char c) { return !llvm::isAlnum(c); },
      '_');

  OpBuilder builder(loc.getContext());
  auto kernel = gpu::GPUFuncOp::create(builder, loc, symbol,
                                       builder.getFunctionType({}, {}));
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                  builder.getUnitAttr());
  kernel->setAttr("nvvm.minctasm", builder.getI32IntegerAttr(blocksPerSM));
  // It stays empty if static sizes rule out its launch.
  builder.setInsertionPointToStart(&kernel.front());
  gpu::ReturnOp::create(builder, loc);
  kernel.setKnownBlockSize(
      ArrayRef<int32_t>{static_cast<int32_t>(threads), 1, 1});
  return SymbolRefAttr::get(SymbolTable::getSymbolName(kernels.getOp()),
                            FlatSymbolRefAttr::get(kernels.insert(kernel)));
}

/// A global of the host is not in the device's memory, so it gets a twin.
Value KernelModule::copyConstant(Emitter &e, memref::GetGlobalOp constant) {
  Operation *original =
      SymbolTable::lookupNearestSymbolFrom(constant, constant.getNameAttr());
  StringAttr &name = constants[original];
  if (!name) {
    Operation *copy = original->clone();
    SymbolTable::setSymbolName(copy, "histo_constant");
    name = kernels.insert(copy);
  }
  return memref::GetGlobalOp::create(e, constant.getType(), name);
}

SmallVector<Value> KernelModule::define(Emitter &e, SymbolRefAttr kernel,
                                        Emitter::Body body) {
  auto function = kernels.lookup<gpu::GPUFuncOp>(kernel.getLeafReference());
  assert(function && function.getNumArguments() == 0 &&
         "a kernel is declared, and defined once");
  OpBuilder::InsertionGuard guard(e);

  // The body is emitted in the host function, where its captures are in scope,
  // and moves to the module once it has none.
  function->moveBefore(e.getInsertionBlock(), e.getInsertionPoint());
  e.setInsertionPointToStart(&function.front());
  body();

  SetVector<Value> used;
  getUsedValuesDefinedAbove(function.getBody(), used);
  SmallVector<Value> captures;
  e.setInsertionPointToStart(&function.front());
  for (Value value : used) {
    Value inside;
    if (matchPattern(value, m_Constant())) {
      inside = e.clone(*value.getDefiningOp())->getResult(0);
    } else if (auto constant = value.getDefiningOp<memref::GetGlobalOp>()) {
      inside = copyConstant(e, constant);
    } else {
      inside = function.front().addArgument(value.getType(), value.getLoc());
      captures.push_back(value);
    }
    replaceAllUsesInRegionWith(value, inside, function.getBody());
  }
  function.setFunctionType(
      e.getFunctionType(ValueRange(captures).getTypes(), {}));
  Block &module = kernels.getOp()->getRegion(0).front();
  function->moveBefore(&module, module.end());
  return captures;
}
