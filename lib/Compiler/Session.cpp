//===- Session.cpp - A module on its way through the compiler -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Session.h"

#include "histo/Conversion/Passes.h"
#include "histo/IR/Source.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace mlir::histo;

#ifdef NDEBUG
static constexpr bool kChecksInvariants = false;
#else
static constexpr bool kChecksInvariants = true;
#endif

namespace {
/// MLIR takes an op with one region for a possible symbol table unless its
/// dialect is loaded, and then cannot verify a call inside it. This stands in
/// for a front end's dialect, and leaves all its ops, types and attributes
/// unregistered.
template <const char *Name>
struct ForeignDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ForeignDialect)

  explicit ForeignDialect(MLIRContext *context)
      : Dialect(Name, context, resolveTypeID()) {
    allowUnknownOperations();
    allowUnknownTypes();
  }
  static StringRef getDialectNamespace() { return Name; }
  Attribute parseAttribute(DialectAsmParser &parser, Type type) const override {
    return OpaqueAttr::get(StringAttr::get(getContext(), Name),
                           parser.getFullSymbolSpec(),
                           type ? type : NoneType::get(getContext()));
  }
};
constexpr char kStableHLO[] = "stablehlo", kShardy[] = "sdy";
} // namespace

Session::Session(CompileOptions options)
    : options(std::move(options)), context(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.allowUnregisteredDialects(this->options.raise);
  if (this->options.raise)
    context.loadDialect<ForeignDialect<kStableHLO>, ForeignDialect<kShardy>>();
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

LogicalResult Session::parse(StringRef source) {
  llvm::Expected<StringRef> text =
      normalizeSource(source, context.getDialectRegistry());
  if (!text)
    return emitError() << options.sourceName << ": "
                       << llvm::toString(text.takeError());
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(*text, options.sourceName), SMLoc());
  module = parseSourceFile<ModuleOp>(sources, &context);
  if (module)
    return success();
  if (std::optional<StringRef> advice = getParsingAdvice(*text, options.raise))
    report(Diagnostic(UnknownLoc::get(&context), DiagnosticSeverity::Note)
           << *advice);
  return failure();
}

LogicalResult Session::read(const Source &source) {
  if (source.build) {
    module = ModuleOp::create(UnknownLoc::get(&context));
    if (!source.build(*module) || failed(verify(*module)))
      return failure();
  } else if (failed(parse(source.text))) {
    return failure();
  }
  return run(Stage::Prepare);
}

LogicalResult Session::raise() {
  LogicalResult built = success();
  if (!options.raise)
    return built;
  LogicalResult raised = run(*module, [&](OpPassManager &pm) {
    built =
        buildRaisePipeline(pm, options.raiseOptions, UnknownLoc::get(&context));
  });
  return failure(failed(built) || failed(raised));
}

LogicalResult Session::run(ArrayRef<Stage> stages) {
  ProgramOptions pipeline;
  pipeline.chip = options.chip;
  pipeline.plan = options.plan;
  pipeline.tuning = options.tuning;
  pipeline.explain = options.explain;
  pipeline.function = options.function;
  if (options.scratchLimit)
    pipeline.scratchLimit =
        std::min<uint64_t>(*options.scratchLimit, INT64_MAX);
  // From the device stage on, the IR is the compiler's own and mostly kernels.
  // Verifying it after each pass would take a sixth of the time.
  bool isUsers = stages.front() < Stage::Device;
  return run(
      *module,
      [&](OpPassManager &pm) {
        for (Stage stage : stages)
          buildProgramStage(pm, stage, pipeline);
      },
      /*verifies=*/isUsers || kChecksInvariants);
}

FailureOr<SmallVector<func::FuncOp>> Session::import(const Source &source,
                                                     bool onlyOne) {
  if (failed(read(source)) || failed(raise()) || failed(run(Stage::Import)))
    return failure();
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

FailureOr<std::vector<Signature>>
Session::runFront(ArrayRef<func::FuncOp> functions) {
  if (failed(run(Stage::Front)))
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

LogicalResult Session::lowerForDevice(MutableArrayRef<Signature> signatures) {
  if (failed(run(Stage::Device)))
    return failure();
  for (Signature &signature : signatures)
    signature.describeLowered(*module);
  return run(Stage::Runtime);
}

std::unique_ptr<llvm::Module>
Session::translateHost(llvm::LLVMContext &llvmContext) {
  if (failed(run(Stage::Host)))
    return nullptr;
  return translateModuleToLLVMIR(*module, llvmContext);
}

LogicalResult Session::run(Operation *op,
                           function_ref<void(OpPassManager &)> buildPipeline,
                           bool verifies) {
  PassManager pm(op->getName());
  pm.enableVerifier(verifies);
  buildPipeline(pm);
  LogicalResult result = pm.run(op);
  if (failed(result) && lastError.empty())
    emitError() << "a pass failed on " << options.sourceName
                << " and gave no reason; this is a bug in histo";
  return result;
}

FailureOr<std::string> Session::compileKernels(Operation *kernels) {
  if (failed(run(kernels, buildKernelsToNVVMPipeline)))
    return failure();
  return translateToPTX(cast<gpu::GPUModuleOp>(kernels));
}
