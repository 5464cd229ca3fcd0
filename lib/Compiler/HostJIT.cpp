//===- HostJIT.cpp - Compile a module for this CPU ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostJIT.h"

#include "mlir/ExecutionEngine/OptUtils.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace mlir;
using namespace mlir::histo;

/// Few C libraries have this. A bf16 is returned where the low half of an f32
/// is.
static float roundToBF16(float x) {
  auto bits = llvm::bit_cast<uint32_t>(x);
  bits += std::isnan(x) ? 0 : 0x7fff + (bits >> 16 & 1);
  return llvm::bit_cast<float>(bits >> 16);
}

llvm::Expected<std::unique_ptr<ExecutionEngine>>
histo::compileHostCode(ModuleOp module, HostSymbols symbols,
                       llvm::CodeGenOptLevel level) {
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
  // LLVM moves a bf16 through f32, and these instructions flush subnormals.
  if (host->getTargetTriple().isX86())
    host->addFeatures({"-avx512bf16", "-avxneconvert", "-avx10.1"});
  symbols["__truncsfbf2"] = reinterpret_cast<void *>(roundToBF16);
  host->setCodeGenOptLevel(level);
  auto machine = host->createTargetMachine();
  if (!machine)
    return machine.takeError();

  auto optimize = makeOptimizingTransformer(static_cast<unsigned>(level),
                                            /*sizeLevel=*/0, machine->get());
  ExecutionEngineOptions options;
  options.transformer = optimize;
  options.jitCodeGenOptLevel = level;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  auto engine = ExecutionEngine::create(module, options, std::move(*machine));
  if (engine)
    (*engine)->registerSymbols([&](llvm::orc::MangleAndInterner mangle) {
      llvm::orc::SymbolMap map;
      for (auto &[name, address] : symbols)
        map[mangle(name)] = {llvm::orc::ExecutorAddr::fromPtr(address),
                             llvm::JITSymbolFlags::Exported};
      return map;
    });
  return engine;
}
