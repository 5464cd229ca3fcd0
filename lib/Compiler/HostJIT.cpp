//===- HostJIT.cpp - Compile host code in this process --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostJIT.h"

#include "histo-c/Runtime.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace mlir;
using namespace mlir::histo;

static llvm::orc::SymbolMap
getRuntimeSymbols(llvm::orc::MangleAndInterner mangle) {
  llvm::orc::SymbolMap symbols;
  auto add = [&](StringRef name, auto *function) {
    symbols[mangle(name)] = {llvm::orc::ExecutorAddr::fromPtr(function),
                             llvm::JITSymbolFlags::Exported};
  };
  add("histoAcquireScratch", histoAcquireScratch);
  add("histoExplain", histoExplain);
  add("histoFail", histoFail);
  add("histoGetHeldScratch", histoGetHeldScratch);
  add("histoGetResidentBlocks", histoGetResidentBlocks);
  add("histoGetStatus", histoGetStatus);
  add("histoGetStatusWord", histoGetStatusWord);
  add("histoLaunch", histoLaunch);
  add("histoReleaseScratch", histoReleaseScratch);
  return symbols;
}

llvm::Expected<std::unique_ptr<ExecutionEngine>>
histo::compileHostCode(ModuleOp module) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
  auto host = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  // A fused multiply-add would move samples across bin edges.
  host->getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  auto machine = host->createTargetMachine();
  if (!machine)
    return machine.takeError();

  auto optimize = makeOptimizingTransformer(/*optLevel=*/2, /*sizeLevel=*/0,
                                            machine->get());
  ExecutionEngineOptions options;
  options.transformer = optimize;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  auto engine = ExecutionEngine::create(module, options, std::move(*machine));
  if (engine)
    (*engine)->registerSymbols(getRuntimeSymbols);
  return engine;
}
