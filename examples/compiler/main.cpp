// A host compiler. It raises the scatters of a module, fuses them with their
// producers, and runs @digits, which gives ten counts, on the CPU.
//
// For a GPU, a host calls buildLowerToNVVMPipeline after raising. If it lowers
// other ops to kernels itself, it runs the front first and passes front=false.

#include "histo-c/Runtime.h"
#include "histo/Conversion/Passes.h"
#include "histo/Pipelines/Pipelines.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;

static int fail(const Twine &message) {
  llvm::errs() << "error: " << message << '\n';
  return EXIT_FAILURE;
}

static int run(ModuleOp module) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto engine = ExecutionEngine::create(module);
  if (!engine)
    return fail(llvm::toString(engine.takeError()));

  // The result is now a memref argument. A function that can fail, or that
  // launches kernels, takes a HistoCall after it.
  std::array<int32_t, 10> counts;
  HistoCall call{};
  auto data = reinterpret_cast<intptr_t>(counts.data()),
       toCall = reinterpret_cast<intptr_t>(&call);
  int64_t offset = 0, size = counts.size(), stride = 1;
  void *arguments[] = {&data, &data, &offset, &size, &stride, &toCall};
  if (llvm::Error error = (*engine)->invokePacked("digits", arguments))
    return fail(llvm::toString(std::move(error)));
  if (histoGetStatus(&call) != HistoSuccess)
    return fail(call.message);
  llvm::interleave(counts, llvm::outs() << "counts: ", " ");
  llvm::outs() << '\n';
  return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
  if (argc != 2)
    return fail("usage: compiler-example digits.mlir");
  DialectRegistry registry;
  histo::registerDialects(registry);
  MLIRContext context(registry);
  auto module = parseSourceFile<ModuleOp>(argv[1], &context);
  if (!module)
    return EXIT_FAILURE;

  PassManager front(&context);
  front.addPass(histo::createHistoRaisePass());
  histo::buildFrontPipeline(front);
  if (failed(front.run(*module)))
    return EXIT_FAILURE;
  llvm::outs() << *module << '\n';

  PassManager back(&context);
  histo::buildLoopsPipeline(back);
  back.addPass(histo::createHistoToRuntimePass());
  histo::buildHostToLLVMPipeline(back);
  return failed(back.run(*module)) ? EXIT_FAILURE : run(*module);
}
