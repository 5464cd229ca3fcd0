//===- OptMain.cpp - histo-opt --------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CommandLine.h"
#include "histo/IR/Source.h"
#include "histo/Pipelines/Pipelines.h"
#include "histo/Planning/Passes.h"
#include "histo/Tools/Tools.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;
using namespace mlir::histo;

static llvm::Error optimize(StringRef inputPath, StringRef outputPath,
                            DialectRegistry &registry,
                            const MlirOptMainConfig &config) {
  auto input = llvm::MemoryBuffer::getFileOrSTDIN(inputPath);
  if (!input)
    return llvm::createFileError(inputPath, input.getError());
  llvm::Expected<StringRef> text =
      normalizeSource((*input)->getBuffer(), registry);
  if (!text)
    return llvm::createFileError(inputPath, text.takeError());
  return llvm::writeToOutput(outputPath, [&](raw_ostream &output) {
    auto buffer = llvm::MemoryBuffer::getMemBufferCopy(
        *text, (*input)->getBufferIdentifier());
    return failed(MlirOptMain(output, std::move(buffer), registry, config))
               ? alreadyReported()
               : llvm::Error::success();
  });
}

int histo::optMain(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  llvm::cl::opt<std::string> plan("plan", llvm::cl::desc(kPlanHelp));
  DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  auto [input, output] =
      registerAndParseCLIOptions(argc, argv, "histo's pass driver\n", registry);

  const MlirOptMainConfig requested = MlirOptMainConfig::createFromCLOptions();
  if (requested.shouldShowDialects() || requested.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  MlirOptMainConfig config = requested;
  config.setPassPipelineSetupFn([&](PassManager &pm) {
    if (plan.empty())
      return requested.setupPassPipeline(pm);
    pm.addPass(createHistoConfigurePass({"", plan, -1, ""}));
    const Pass *configure = &*pm.begin();
    if (failed(requested.setupPassPipeline(pm)))
      return failure();
    if (!pm.empty() && &*pm.begin() == configure)
      return success();
    return LogicalResult(emitError(UnknownLoc::get(pm.getContext()),
                                   "--pass-pipeline replaces --plan; put "
                                   "histo-configure{plan=...} in it"));
  });
  return finish(optimize(input, output, registry, config));
}
