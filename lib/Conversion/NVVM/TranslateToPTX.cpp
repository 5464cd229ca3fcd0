//===- TranslateToPTX.cpp - NVVM kernels to PTX ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Upstream's serializer is not used: it looks for a CUDA toolkit to link
// libdevice from, which histo's kernels never call.

#include "histo/Conversion/Passes.h"
#include "histo/IR/Chips.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::histo;

static std::unique_ptr<llvm::TargetMachine> createMachine(const Chip &chip) {
  llvm::Triple triple("nvptx64-nvidia-cuda");
  static const llvm::Target *target = [&] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    std::string error;
    return llvm::TargetRegistry::lookupTarget(triple, error);
  }();
  // A fused multiply-add would move samples across bin edges.
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, chip.name, "+ptx" + std::to_string(chip.ptxVersion), options,
      std::nullopt));
}

FailureOr<std::string> histo::translateToPTX(gpu::GPUModuleOp module) {
  FailureOr<TargetAttr> target = getTarget(module);
  if (failed(target))
    return failure();
  std::unique_ptr<llvm::TargetMachine> machine =
      createMachine(*lookupChip(target->getChip()));
  // Translation takes the alignment of loads and stores from the layout.
  module->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      StringAttr::get(module.getContext(),
                      machine->createDataLayout().getStringRepresentation()));
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> ir = translateModuleToLLVMIR(module, context);
  if (!ir)
    return failure();
  ir->setTargetTriple(machine->getTargetTriple());
  if (llvm::Error error = makeOptimizingTransformer(
          /*optLevel=*/1, /*sizeLevel=*/0, machine.get())(ir.get()))
    return module.emitError(llvm::toString(std::move(error)));

  SmallString<0> ptx;
  llvm::raw_svector_ostream stream(ptx);
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, stream, nullptr,
                                   llvm::CodeGenFileType::AssemblyFile))
    return module.emitError("this LLVM cannot emit PTX");
  passes.run(*ir);
  return std::string(ptx);
}

gpu::GPUModuleOp histo::extractKernel(gpu::GPUModuleOp module, StringRef kernel,
                                      ModuleOp host) {
  auto builder = OpBuilder::atBlockEnd(host.getBody());
  gpu::GPUModuleOp copy = builder.cloneWithoutRegions(module);
  builder.createBlock(&copy.getBodyRegion());
  for (Operation &op : *module.getBody())
    if (auto function = dyn_cast<FunctionOpInterface>(op);
        !function || function.getName() == kernel)
      builder.clone(op);
  return copy;
}
