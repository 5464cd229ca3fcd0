//===- HostCode.cpp - Compile code for the CPU ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostCode.h"

#include "mlir/ExecutionEngine/OptUtils.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace llvm;
using namespace mlir::histo;

/// LLVM calls this to round to bf16, and few C libraries have it.
static constexpr const char *kRoundToBF16 = R"(
define weak hidden bfloat @__truncsfbf2(float %x) nounwind {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %half = add i32 %odd, 32767
  %nan = fcmp uno float %x, %x
  %nudge = select i1 %nan, i32 0, i32 %half
  %sum = add i32 %bits, %nudge
  %rounded = lshr i32 %sum, 16
  %narrow = trunc i32 %rounded to i16
  %result = bitcast i16 %narrow to bfloat
  ret bfloat %result
})";

void mlir::histo::initializeHost() {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
  });
}

Expected<std::unique_ptr<TargetMachine>>
mlir::histo::createHostMachine(bool isPortable, CodeGenOptLevel level) {
  initializeHost();
  auto host = orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  if (isPortable)
    *host = orc::JITTargetMachineBuilder(host->getTargetTriple());
  // A fused multiply-add would move samples across bin edges.
  host->getOptions().AllowFPOpFusion = FPOpFusion::Strict;
  // LLVM moves a bf16 through f32, and the first three flush subnormals.
  // Gathers are slower than plain loads where microcode mitigates Downfall.
  if (host->getTargetTriple().isX86())
    host->addFeatures(
        {"-avx512bf16", "-avxneconvert", "-avx10.1", "+prefer-no-gather"});
  return host->setRelocationModel(Reloc::PIC_)
      .setCodeModel(CodeModel::Small)
      .setCodeGenOptLevel(level)
      .createTargetMachine();
}

void mlir::histo::optimizeHostCode(Module &module, TargetMachine &machine) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  cantFail(
      makeOptimizingTransformer(static_cast<unsigned>(machine.getOptLevel()),
                                /*sizeLevel=*/0, &machine)(&module));
  SMDiagnostic error;
  parseAssemblyInto(MemoryBufferRef(kRoundToBF16, ""), &module,
                    /*Index=*/nullptr, error);
}

void mlir::histo::hideFunctions(Module &module) {
  for (Function &function : module)
    if (!function.isDeclaration())
      function.setLinkage(GlobalValue::InternalLinkage);
}

/// LLVM would turn the selects of a search into branches, which mispredict.
static void keepSelects(Module &module) {
  MDNode *mark = MDNode::get(module.getContext(), {});
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (isa<SelectInst>(instruction))
        instruction.setMetadata(LLVMContext::MD_unpredictable, mark);
}

Expected<std::string> mlir::histo::emitObject(Module &module, bool isPortable,
                                              CodeGenOptLevel level) {
  auto machine = createHostMachine(isPortable, level);
  if (!machine)
    return machine.takeError();
  // Binning is arithmetic enough to gain from the widest vectors.
  for (Function &function : module)
    function.addFnAttr("prefer-vector-width", "512");
  optimizeHostCode(module, **machine);
  keepSelects(module);
  auto object = orc::SimpleCompiler(**machine)(module);
  if (!object)
    return object.takeError();
  return (*object)->getBuffer().str();
}
