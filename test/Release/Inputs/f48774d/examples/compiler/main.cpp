// A GPU compiler made of MLIR's stock pipeline. It has kernels of its own, and
// leaves the histograms between them to histo. It writes an object file, which
// runner.cpp calls.

#include "histo/Conversion/Passes.h"
#include "histo/Pipelines/Pipelines.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;

static const llvm::ExitOnError check("error: ");

/// The histograms share the stream of the other kernels, because those are
/// asynchronous before histo lowers its ops.
static constexpr const char *kToKernels = R"(
    func.func(convert-linalg-to-parallel-loops,
              scf-parallel-loop-tiling{parallel-loop-tile-sizes=256 no-min-max-bounds},
              gpu-map-parallel-loops, convert-parallel-loops-to-gpu),
    gpu-kernel-outlining, canonicalize, func.func(gpu-async-region),
    histo-lower-to-nvvm{chip=sm_75 front=false})";

static void run(ModuleOp module, StringRef pipeline) {
  PassManager pm(module.getContext());
  if (failed(parsePassPipeline(pipeline.trim(), pm)) || failed(pm.run(module)))
    std::exit(EXIT_FAILURE);
}

/// histo puts in scratch memory the arrays that only it uses.
static void moveToDevice(memref::AllocOp alloc) {
  if (histo::isTemporary(alloc))
    return;
  ImplicitLocOpBuilder b(alloc.getLoc(), alloc);
  Value array =
      gpu::AllocOp::create(b, alloc.getType(), /*asyncToken=*/Type(),
                           ValueRange(), alloc.getDynamicSizes(), ValueRange())
          .getMemref();
  b.setInsertionPoint(alloc->getBlock()->getTerminator());
  gpu::DeallocOp::create(b, /*asyncToken=*/Type(), ValueRange(), array);
  // At the start, it does not part a kernel from the histogram after it.
  if (alloc.getType().hasStaticShape())
    array.getDefiningOp()->moveBefore(&alloc->getBlock()->front());
  alloc.replaceAllUsesWith(array);
  alloc.erase();
}

static void writeObject(ModuleOp module, StringRef path) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::orc::JITTargetMachineBuilder host(llvm::Triple(LLVM_HOST_TRIPLE));
  auto machine =
      check(host.setRelocationModel(llvm::Reloc::PIC_).createTargetMachine());
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> ir = translateModuleToLLVMIR(module, context);
  if (!ir)
    std::exit(EXIT_FAILURE);
  auto object = check(llvm::orc::SimpleCompiler(*machine)(*ir));
  check(llvm::writeToOutput(path, [&](raw_ostream &os) {
    os << object->getBuffer();
    return llvm::Error::success();
  }));
}

int main(int argc, char **argv) {
  if (argc != 3)
    check(llvm::createStringError("usage: compiler-example IN.mlir OUT.o"));
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllToLLVMIRTranslations(registry);
  registerAllPasses();
  histo::registerDialects(registry);
  histo::registerPasses();
  MLIRContext context(registry);
  context.loadDialect<gpu::GPUDialect>();
  auto module = parseSourceFile<ModuleOp>(argv[1], &context);
  if (!module)
    return EXIT_FAILURE;

  run(*module, "histo-raise, histo-front");
  module->walk(moveToDevice);
  run(*module, kToKernels);
  module->print(llvm::outs());
  run(*module, "gpu-lower-to-nvvm-pipeline{cubin-chip=sm_75 "
               "cubin-features=+ptx78 cubin-format=isa}");
  writeObject(*module, argv[2]);
}
