//===- KernelModule.cpp - The GPU module that kernels go into -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/KernelModule.h"

#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/IR/Matchers.h"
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

/// A global of the host is not in the device's memory, so it gets a copy.
void KernelModule::copyConstant(memref::GetGlobalOp constant) {
  Operation *original =
      SymbolTable::lookupNearestSymbolFrom(constant, constant.getNameAttr());
  StringAttr &name = constants[original];
  if (!name) {
    Operation *copy = original->clone();
    SymbolTable::setSymbolName(copy, "histo_constant");
    name = kernels.insert(copy);
  }
  constant.setName(name);
}

gpu::LaunchOp histo::emitLaunch(Emitter &e, Expr blocks, int64_t threads,
                                Emitter::Body body) {
  Value one = e.index(1);
  auto launch =
      gpu::LaunchOp::create(e, blocks, one, one, e.index(threads), one, one);
  markOnDevice(launch);
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToEnd(&launch.getBody().front());
  e.setInsertionPoint(gpu::TerminatorOp::create(e));
  body();
  return launch;
}

SmallVector<Value> KernelModule::define(SymbolRefAttr kernel,
                                        gpu::LaunchOp launch) {
  // Sinking cannot fail for ops that have no operands.
  (void)sinkOperationsIntoLaunchOp(launch, [](Operation *op) {
    return matchPattern(op, m_Constant()) || isa<memref::GetGlobalOp>(op);
  });
  launch.walk([&](memref::GetGlobalOp constant) { copyConstant(constant); });
  SmallVector<Value> captures;
  OwningOpRef<gpu::GPUFuncOp> outlined =
      outlineKernelFunc(launch, kernel.getLeafReference(), captures);
  launch.erase();
  auto function = kernels.lookup<gpu::GPUFuncOp>(kernel.getLeafReference());
  function.getBody().takeBody(outlined->getBody());
  function.setFunctionType(outlined->getFunctionType());
  function->moveBefore(function->getBlock(), function->getBlock()->end());
  return captures;
}
