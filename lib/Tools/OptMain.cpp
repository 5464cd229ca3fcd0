//===- OptMain.cpp - histo-opt --------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CommandLine.h"
#include "Registry.h"
#include "histo/IR/Source.h"
#include "histo/Pipelines/Pipelines.h"
#include "histo/Planning/Passes.h"
#include "histo/Tools/Output.h"
#include "histo/Tools/Tools.h"
#include "mlir/Dialect/Transform/Transforms/Passes.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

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

  std::string printed;
  llvm::raw_string_ostream stream(printed);
  auto buffer = llvm::MemoryBuffer::getMemBufferCopy(
      *text, (*input)->getBufferIdentifier());
  if (succeeded(MlirOptMain(stream, std::move(buffer), registry, config)))
    return writeOutput(outputPath, [&](raw_ostream &os) { os << printed; });

  // Some parts of a split file may have passed.
  if (outputPath == "-")
    llvm::outs() << printed;
  if (std::optional<StringRef> advice =
          getParsingAdvice(*text, config.shouldAllowUnregisteredDialects()))
    llvm::WithColor::note() << *advice << '\n';
  return alreadyReported();
}

int histo::optMain(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  llvm::cl::opt<std::string> plan("plan", llvm::cl::desc(kPlanHelp));
  llvm::cl::opt<std::string> tuning("tuning", llvm::cl::desc(kTuningHelp));
  llvm::cl::opt<bool> explain("explain", llvm::cl::desc(kExplainHelp));
  RaiseFlag raise(llvm::cl::getGeneralCategory());
  DialectRegistry registry;
  registerToolDialects(registry);
  registerPasses();
  transform::registerInterpreterPass();
  transform::registerPreloadLibraryPass();
  auto [input, output] =
      registerAndParseCLIOptions(argc, argv, "histo's pass driver\n", registry);

  const MlirOptMainConfig requested = MlirOptMainConfig::createFromCLOptions();
  if (requested.shouldShowDialects() || requested.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  MlirOptMainConfig config = requested;
  std::optional<std::string> raising = raise.getOptions();
  if (raising)
    config.allowUnregisteredDialects(true);
  config.setPassPipelineSetupFn([&](PassManager &pm) {
    Location nowhere = UnknownLoc::get(pm.getContext());
    if (raising && failed(buildRaisePipeline(pm, *raising, nowhere)))
      return failure();
    if (!plan.empty() || !tuning.empty())
      pm.addPass(createHistoConfigurePass({"", plan, -1, tuning}));
    const Pass *first = pm.empty() ? nullptr : &*pm.begin();
    if (failed(requested.setupPassPipeline(pm)))
      return failure();
    if (first && (pm.empty() || &*pm.begin() != first))
      return LogicalResult(emitError(
          nowhere, "--pass-pipeline replaces --plan, --tuning and --raise; put "
                   "histo-configure or histo-raise in it"));
    // A pass that has no such option refuses it, and stays as it is.
    if (explain)
      for (Pass &pass : pm.getPasses())
        (void)pass.initializeOptions("explain=true",
                                     [](const Twine &) { return failure(); });
    return success();
  });
  // histo's passes keep LLVM's statistics, which work in any build of MLIR.
  bool counts = llvm::cl::getRegisteredOptions()["mlir-pass-statistics"]
                    ->getNumOccurrences();
  if (counts)
    llvm::EnableStatistics(/*DoPrintOnExit=*/false);
  int status = finish(optimize(input, output, registry, config));
  if (counts)
    llvm::PrintStatistics(llvm::errs());
  return status;
}
