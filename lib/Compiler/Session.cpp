//===- Session.cpp - A module on its way through the compiler -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Session.h"

#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoDialect.h"
#include "histo/IR/Source.h"
#include "histo/Pipelines/Pipelines.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::histo;

Session::Session(CompileOptions options)
    : options(std::move(options)), context(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(
      [this](Diagnostic &diagnostic) { report(diagnostic); });
}

void Session::report(Diagnostic &diagnostic) {
  if (!options.diagnose)
    return;
  if (diagnostic.getSeverity() == DiagnosticSeverity::Remark)
    return options.diagnose(CompileOptions::Severity::Remark,
                            diagnostic.str() + "\n");
  // Upstream's handler knows how to quote the source.
  std::string text;
  llvm::raw_string_ostream stream(text);
  MLIRContext idle(MLIRContext::Threading::DISABLED);
  SourceMgrDiagnosticHandler(sources, &idle, stream)
      .emitDiagnostic(diagnostic.getLocation(), diagnostic.str(),
                      diagnostic.getSeverity());
  StringRef message = text;
  message.consume_front("<unknown>:0: ");
  options.diagnose(CompileOptions::Severity::Error, message.str());
}

InFlightDiagnostic Session::emitError() {
  return mlir::emitError(UnknownLoc::get(&context));
}

LogicalResult Session::parse(StringRef source) {
  llvm::Expected<StringRef> text = normalizeSource(source);
  if (!text)
    return emitError() << options.sourceName << ": "
                       << llvm::toString(text.takeError());
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(*text, options.sourceName), SMLoc());
  module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module)
    return failure();

  if (!options.function.empty()) {
    auto chosen = module->lookupSymbol<func::FuncOp>(options.function);
    if (!chosen || chosen.isExternal())
      return emitError() << options.sourceName << " defines no function @"
                         << options.function;
    for (auto function : module->getOps<func::FuncOp>())
      function.setPrivate();
    chosen.setPublic();
  }
  return run(*module, [](OpPassManager &pm) {
    pm.addPass(createInlinerPass({}, /*defaultPipelineBuilder=*/nullptr));
    pm.addPass(createSymbolDCEPass());
  });
}

LogicalResult Session::run(Operation *op,
                           function_ref<void(OpPassManager &)> buildPipeline) {
  PassManager pm(op->getName());
  buildPipeline(pm);
  return pm.run(op);
}

LogicalResult Session::lowerToKernels() {
  LowerToNVVMOptions pipeline;
  pipeline.chip = options.chip;
  pipeline.plan = options.plan;
  pipeline.tuning = options.tuning;
  pipeline.explain = options.explain;
  if (options.scratchLimit)
    pipeline.scratchLimit =
        std::min<uint64_t>(*options.scratchLimit, INT64_MAX);
  return run(*module,
             [&](OpPassManager &pm) { buildKernelPipeline(pm, pipeline); });
}

FailureOr<std::string> Session::compileKernels(Operation *kernels) {
  if (failed(run(kernels, [](OpPassManager &pm) {
        pm.addPass(createHistoToNVVMPass());
      })))
    return failure();
  return translateToPTX(cast<gpu::GPUModuleOp>(kernels));
}

std::optional<std::string> histo::compileToPTX(const std::string &source,
                                               const CompileOptions &options) {
  Session session(options);
  if (failed(session.parse(source)) ||
      failed(session.run(*session.module, buildFrontPipeline)) ||
      failed(session.lowerToKernels()))
    return std::nullopt;
  for (auto kernels : session.module->getOps<gpu::GPUModuleOp>())
    if (hasTarget(kernels))
      return session.compileKernels(kernels);
  session.emitError() << options.sourceName
                      << " has no histo op whose result is used";
  return std::nullopt;
}
