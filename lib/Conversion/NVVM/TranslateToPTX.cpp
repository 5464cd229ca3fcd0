//===- TranslateToPTX.cpp - NVVM kernels to PTX ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Upstream's serializer is not used: it needs a CUDA toolkit at run time.

#include "NVVM/NVVM.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/Chips.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/ThreadPool.h"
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

namespace {
/// One kernel's LLVM IR, with all that a thread needs to compile it.
struct Unit {
  /// Empty after a failure.
  std::string compile();

  std::unique_ptr<llvm::TargetMachine> machine;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> ir;
};
} // namespace

/// Instructions are selected a block at a time. So a product of two words takes
/// one instruction only if their extensions to 64 bits are beside it, and not
/// hoisted out of its loop.
static void sinkExtensions(llvm::Module &ir) {
  for (llvm::Function &function : ir)
    for (llvm::Instruction &product : llvm::instructions(function))
      if (product.getOpcode() == llvm::Instruction::Mul)
        for (llvm::Use &factor : product.operands())
          if (auto *extension = dyn_cast<llvm::ZExtInst>(factor)) {
            llvm::Instruction *copy = extension->clone();
            copy->insertBefore(product.getIterator());
            factor.set(copy);
          }
}

/// LLVM would make a chain of selects out of one on several conditions. A GPU
/// combines those for free, as it compares.
static void joinConditions(llvm::Module &ir) {
  llvm::Type *flag = llvm::Type::getInt1Ty(ir.getContext());
  auto *copy = llvm::InlineAsm::get(
      llvm::FunctionType::get(flag, flag, /*isVarArg=*/false),
      "mov.pred $0, $1;", "=b,b", /*hasSideEffects=*/false);
  using namespace llvm::PatternMatch;
  for (llvm::Function &function : ir)
    for (llvm::Instruction &select : llvm::instructions(function))
      if (select.getType()->isIntegerTy(32) &&
          match(&select, m_Select(m_LogicalOp(), m_Value(), m_Value())))
        select.setOperand(0, llvm::CallInst::Create(copy, select.getOperand(0),
                                                    "", select.getIterator()));
}

std::string Unit::compile() {
  ir->setTargetTriple(machine->getTargetTriple());
  if (!linkLibdevice(*ir))
    return "";
  llvm::cantFail(makeOptimizingTransformer(
      /*optLevel=*/1, /*sizeLevel=*/0, machine.get())(ir.get()));
  sinkExtensions(*ir);
  joinConditions(*ir);
  SmallString<0> ptx;
  llvm::raw_svector_ostream stream(ptx);
  llvm::legacy::PassManager passes;
  if (!machine->addPassesToEmitFile(passes, stream, nullptr,
                                    llvm::CodeGenFileType::AssemblyFile))
    passes.run(*ir);
  return std::string(ptx);
}

SmallVector<StringRef> histo::getKernelNames(gpu::GPUModuleOp module) {
  SmallVector<StringRef> names;
  for (auto function : module.getOps<FunctionOpInterface>())
    if (!function.isExternal())
      names.push_back(function.getName());
  return names;
}

FailureOr<std::vector<std::string>>
histo::translateEachToPTX(gpu::GPUModuleOp module) {
  FailureOr<TargetAttr> target = getTarget(module);
  if (failed(target))
    return failure();
  SmallVector<StringRef> kernels = getKernelNames(module);
  std::vector<std::string> ptx(kernels.size());
  llvm::DefaultThreadPool pool;
  for (auto [kernel, text] : llvm::zip(kernels, ptx)) {
    auto unit = std::make_shared<Unit>();
    unit->machine = createMachine(*lookupChip(target->getChip()));
    OwningOpRef<ModuleOp> host = ModuleOp::create(module.getLoc());
    gpu::GPUModuleOp apart = extractKernel(module, kernel, *host);
    // Translation takes the alignment of loads and stores from the layout.
    apart->setAttr(
        LLVM::LLVMDialect::getDataLayoutAttrName(),
        StringAttr::get(
            module.getContext(),
            unit->machine->createDataLayout().getStringRepresentation()));
    unit->context.setDiscardValueNames(true);
    unit->ir = translateModuleToLLVMIR(apart, unit->context);
    if (!unit->ir)
      return failure();
    pool.async([unit, result = &text] { *result = unit->compile(); });
  }
  pool.wait();
  if (llvm::is_contained(ptx, ""))
    return module.emitError("this LLVM cannot emit PTX");
  return ptx;
}

FailureOr<std::string> histo::translateToPTX(gpu::GPUModuleOp module) {
  FailureOr<std::vector<std::string>> modules = translateEachToPTX(module);
  if (failed(modules))
    return failure();
  // Before its kernel, a module has directives and globals, a line each, and
  // may declare the driver's function that fails an assertion.
  llvm::StringSet<> declared;
  std::string joined;
  for (StringRef ptx : *modules) {
    size_t entry = ptx.find(".visible .entry");
    for (StringRef rest = ptx.take_front(entry); !rest.empty();) {
      size_t last = rest.starts_with(".extern .func") ? rest.find(';') : 0;
      StringRef declaration = rest.take_front(rest.find('\n', last));
      rest = rest.substr(declaration.size() + 1);
      if (declaration.starts_with(".") && declared.insert(declaration).second)
        joined += (declaration + "\n").str();
    }
    joined += ("\n" + ptx.substr(entry) + "\n").str();
  }
  return joined;
}

gpu::GPUModuleOp histo::extractKernel(gpu::GPUModuleOp module, StringRef kernel,
                                      ModuleOp host) {
  auto builder = OpBuilder::atBlockEnd(host.getBody());
  gpu::GPUModuleOp copy = builder.cloneWithoutRegions(module);
  builder.createBlock(&copy.getBodyRegion());
  for (Operation &op : *module.getBody())
    if (auto function = dyn_cast<FunctionOpInterface>(op);
        !function || function.isExternal() || function.getName() == kernel)
      builder.clone(op);
  return copy;
}
