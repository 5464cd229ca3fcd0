//===- Placement.cpp - Whose functions are histo's ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Host/Host.h"

#include "histo/Conversion/Passes.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOPLACEPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

SetVector<Operation *>
histo::findJoinedFunctions(ModuleOp module,
                           function_ref<bool(Operation *)> isWanted) {
  SymbolTableCollection symbols;
  llvm::EquivalenceClasses<Operation *> joined;
  // Null stands for the ops that are wanted.
  joined.insert(nullptr);
  for (FunctionOpInterface function : module.getOps<FunctionOpInterface>()) {
    joined.insert(function);
    function->walk([&](Operation *op) {
      auto call = dyn_cast<CallOpInterface>(op);
      if (Operation *callee =
              call ? call.resolveCallableInTable(&symbols) : nullptr)
        joined.unionSets(function, callee);
      if (isWanted(op))
        joined.unionSets(function, nullptr);
    });
  }
  SetVector<Operation *> found;
  for (FunctionOpInterface function : module.getOps<FunctionOpInterface>())
    if (joined.isEquivalent(function, nullptr))
      found.insert(function);
  return found;
}

/// Those whose arrays are all on the GPU: they are joined to one of histo's
/// ops, and to nothing that may move arrays between the host and the GPU.
static SetVector<Operation *> findDeviceFunctions(ModuleOp module) {
  SetVector<Operation *> found = findJoinedFunctions(module, [](Operation *op) {
    return isa_and_present<HistoDialect>(op->getDialect());
  });
  found.set_subtract(findJoinedFunctions(module, [](Operation *op) {
    auto function = dyn_cast<FunctionOpInterface>(op);
    return !op->isRegistered() || isa<gpu::GPUDialect>(op->getDialect()) ||
           (function && function.isExternal());
  }));
  return found;
}

namespace {
struct PlacePass : histo::impl::HistoPlacePassBase<PlacePass> {
  using Base::Base;

  void runOnOperation() override {
    if (all)
      llvm::for_each(getOperation().getOps<FunctionOpInterface>(),
                     markOnDevice);
    else
      llvm::for_each(findDeviceFunctions(getOperation()), markOnDevice);
  }
};
} // namespace
