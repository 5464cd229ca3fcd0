//===- Session.cpp - A module on its way through the compiler -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Session.h"

#include "Checks.h"
#include "Transforms/Arrays.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoOps.h"
#include "histo/IR/Source.h"
#include "histo/Pipelines/Pipelines.h"
#include "histo/Planning/Passes.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace mlir::histo;

Session::Session(CompileOptions options)
    : options(std::move(options)), context(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.allowUnregisteredDialects(this->options.raise);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(
      [this](Diagnostic &diagnostic) { report(diagnostic); });
}

void Session::report(Diagnostic &diagnostic) {
  if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
    lastError = diagnostic.str();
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

LogicalResult Session::read(StringRef source) {
  llvm::Expected<StringRef> text =
      normalizeSource(source, context.getDialectRegistry());
  if (!text)
    return emitError() << options.sourceName << ": "
                       << llvm::toString(text.takeError());
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(*text, options.sourceName), SMLoc());
  module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module) {
    if (std::optional<StringRef> advice =
            getParsingAdvice(*text, options.raise))
      report(Diagnostic(UnknownLoc::get(&context), DiagnosticSeverity::Note)
             << *advice);
    return failure();
  }

  if (!options.function.empty()) {
    auto chosen = module->lookupSymbol<func::FuncOp>(options.function);
    if (!chosen || chosen.isExternal())
      return emitError() << options.sourceName << " defines no function @"
                         << options.function;
    for (auto function : module->getOps<func::FuncOp>())
      function.setPrivate();
    chosen.setPublic();
  }

  // This comes first, as a raised op is not one that the user wrote.
  context.loadDialect<bufferization::BufferizationDialect>();
  module->walk(protectUnnamedArguments);
  return options.raise ? raise() : success();
}

LogicalResult Session::parse(StringRef source) {
  if (failed(read(source)) || failed(run(*module, [](OpPassManager &pm) {
        pm.addPass(createHistoImportStableHLOPass());
      })))
    return failure();
  // The inliner crashes on an unregistered op with a region.
  if (failed(checkOpsAreKnown(*module, /*onlyWithRegions=*/true)) ||
      failed(checkInlinedSize(*module)))
    return failure();
  if (failed(run(*module, [](OpPassManager &pm) {
        pm.addPass(createInlinerPass({}, /*defaultPipelineBuilder=*/nullptr));
        pm.addPass(createSymbolDCEPass());
      })))
    return failure();
  return checkOpsAreKnown(*module, /*onlyWithRegions=*/false);
}

LogicalResult Session::raise() {
  LogicalResult built = success();
  LogicalResult ran = run(*module, [&](OpPassManager &pm) {
    built =
        buildRaisePipeline(pm, options.raiseOptions, UnknownLoc::get(&context));
  });
  return failure(failed(built) || failed(ran));
}

FailureOr<SmallVector<func::FuncOp>> Session::getFunctions(bool onlyOne) {
  auto functions = llvm::to_vector(module->getOps<func::FuncOp>());
  size_t candidates = llvm::count_if(
      functions, [](func::FuncOp function) { return function.isPublic(); });
  if (candidates == 0 || (onlyOne && candidates > 1))
    return emitError()
           << options.sourceName << " has " << candidates
           << " public functions; define one, or name the one to run";
  for (func::FuncOp function : functions)
    if (!function.isPublic() || !function.symbolKnownUseEmpty(*module))
      return function.emitError("cannot inline this function; give it a body "
                                "that does not call itself");
  return functions;
}

LogicalResult Session::bufferize() {
  if (!options.chip.empty())
    for (auto function : module->getOps<func::FuncOp>())
      markOnDevice(function);
  return failure(failed(run(*module,
                            [&](OpPassManager &pm) {
                              buildFrontPipeline(pm, {options.explain,
                                                      /*allResults=*/true,
                                                      /*allReductions=*/true});
                            })) ||
                 failed(checkConstantSize(*module)));
}

FailureOr<std::vector<Signature>>
Session::runFront(ArrayRef<func::FuncOp> functions) {
  if (failed(bufferize()))
    return failure();
  std::vector<Signature> signatures;
  for (func::FuncOp function : functions) {
    FailureOr<Signature> signature = Signature::get(function);
    if (failed(signature))
      return failure();
    signatures.push_back(std::move(*signature));
  }
  return signatures;
}

/// Callers pass plain pointers.
static void dropMemorySpaces(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](MemRefType type) -> Type {
    return MemRefType::get(type.getShape(), type.getElementType(),
                           type.getLayout());
  });
  for (auto function : module.getOps<func::FuncOp>())
    replacer.recursivelyReplaceElementsIn(function, /*replaceAttrs=*/true,
                                          /*replaceLocs=*/false,
                                          /*replaceTypes=*/true);
}

LogicalResult Session::lowerForDevice(MutableArrayRef<Signature> signatures) {
  bool isOnCpu = options.chip.empty();
  if (!isOnCpu && failed(lowerToKernels()))
    return failure();
  for (Signature &signature : signatures)
    signature.describeLowered(*module);
  dropMemorySpaces(*module);
  return run(*module, [&](OpPassManager &pm) {
    if (isOnCpu) {
      // The CPU has no use for a plan, but a misspelt one is still an error.
      pm.addPass(createHistoConfigurePass({"", options.plan, -1, ""}));
      pm.addPass(createHistoGuardOpsPass());
      buildThreadsPipeline(pm);
    }
    pm.addPass(createHistoToRuntimePass());
  });
}

std::unique_ptr<llvm::Module>
Session::translateHost(llvm::LLVMContext &llvmContext) {
  // Upstream would copy a strided array by calling its own runtime.
  module->walk([](memref::CopyOp copy) {
    OpBuilder builder(copy);
    builder.getContext()->loadDialect<linalg::LinalgDialect>();
    linalg::makeMemRefCopyOp(builder, copy.getLoc(), copy.getSource(),
                             copy.getTarget());
    copy.erase();
  });
  if (failed(run(*module, buildHostToLLVMPipeline)))
    return nullptr;
  return translateModuleToLLVMIR(*module, llvmContext);
}

LogicalResult Session::run(Operation *op,
                           function_ref<void(OpPassManager &)> buildPipeline) {
  PassManager pm(op->getName());
  buildPipeline(pm);
  LogicalResult result = pm.run(op);
  if (failed(result) && lastError.empty())
    emitError() << "a pass failed on " << options.sourceName
                << " and gave no reason; this is a bug in histo";
  return result;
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
