//===- Program.cpp - Compile a function and call it -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Compiler/Program.h"

#include "HostJIT.h"
#include "Session.h"
#include "Signature.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoOps.h"
#include "histo/Pipelines/Pipelines.h"
#include "histo/Planning/Passes.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Support/DebugStringHelper.h"

#include <map>
#include <mutex>

using namespace mlir;
using namespace mlir::histo;

/// What the function is renamed to, so that no name clashes with a library's.
static constexpr StringLiteral kEntryName = "program";

struct Program::Impl {
  explicit Impl(const CompileOptions &options) : session(options) {}
  ~Impl() {
    for (HistoKernel *kernel : llvm::make_first_range(compiledKernels))
      histoUnloadKernel(kernel);
  }

  FailureOr<func::FuncOp> findEntry();
  LogicalResult lowerForCPU();
  LogicalResult lowerForGPU(func::FuncOp entry);
  LogicalResult link();
  const char *compileKernel(HistoKernel *kernel);

  bool pack(ArrayRef<Argument> arguments, bool isWholeCall,
            PackedArguments &packed, HistoCall &call) const;
  std::vector<Shape> getResultShapes(ArrayRef<Argument> inputs,
                                     HistoCall &call) const;

  Session session;
  Signature signature;
  size_t numInputs = 0;
  std::unique_ptr<ExecutionEngine> engine;
  void (*callEntry)(void **) = nullptr;
  void (*callSizes)(void **) = nullptr;

  OwningOpRef<gpu::GPUModuleOp> kernels;
  std::mutex kernelMutex;
  std::map<HistoKernel *, std::string> compiledKernels;
};

//===----------------------------------------------------------------------===//
// Compiling
//===----------------------------------------------------------------------===//

FailureOr<func::FuncOp> Program::Impl::findEntry() {
  auto functions = llvm::to_vector(session.module->getOps<func::FuncOp>());
  size_t candidates = llvm::count_if(
      functions, [](func::FuncOp function) { return function.isPublic(); });
  if (candidates != 1)
    return session.emitError()
           << session.options.sourceName << " has " << candidates
           << " public functions; define one, or name the one to run";
  for (func::FuncOp function : functions)
    if (!function.isPublic() || !function.symbolKnownUseEmpty(*session.module))
      return function.emitError("cannot inline this function; give it a body "
                                "that does not call itself");
  return functions.front();
}

LogicalResult Program::Impl::lowerForCPU() {
  return session.run(*session.module, [&](OpPassManager &pm) {
    // The loops have no use for a plan, but a misspelt one is still an error.
    pm.addPass(createHistoConfigurePass({"", session.options.plan, -1, ""}));
    buildLoopsPipeline(pm);
    pm.addPass(createHistoToRuntimePass());
  });
}

LogicalResult Program::Impl::lowerForGPU(func::FuncOp entry) {
  WalkResult result =
      entry.walk<WalkOrder::PreOrder>([](Operation *op) -> WalkResult {
        if (isa<GenericOp>(op))
          return WalkResult::skip();
        if (isa<RegionBranchOpInterface, func::FuncOp>(op) ||
            isMemoryEffectFree(op) || isTemporary(op))
          return WalkResult::advance();
        return op->emitError("this needs a '")
               << op->getName()
               << "' on the host, but the arrays are on the GPU; remove it, "
                  "or run the function on the CPU";
      });
  if (result.wasInterrupted() || failed(session.lowerToKernels()) ||
      failed(session.run(*session.module, [](OpPassManager &pm) {
        pm.addPass(createHistoToRuntimePass());
      })))
    return failure();
  for (auto module :
       llvm::make_early_inc_range(session.module->getOps<gpu::GPUModuleOp>())) {
    module->remove();
    kernels = module;
  }
  return success();
}

static HostSymbols getRuntimeSymbols() {
#define HISTO_SYMBOL(name)                                                     \
  {                                                                            \
    #name, reinterpret_cast<void *>(name)                                      \
  }
  return {HISTO_SYMBOL(histoAcquireScratch),
          HISTO_SYMBOL(histoExplain),
          HISTO_SYMBOL(histoFail),
          HISTO_SYMBOL(histoGetHeldScratch),
          HISTO_SYMBOL(histoGetResidentBlocks),
          HISTO_SYMBOL(histoGetStatus),
          HISTO_SYMBOL(histoGetStatusWord),
          HISTO_SYMBOL(histoLaunch),
          HISTO_SYMBOL(histoReleaseScratch)};
#undef HISTO_SYMBOL
}

LogicalResult Program::Impl::link() {
  if (failed(session.run(*session.module, buildHostToLLVMPipeline)))
    return failure();
  auto lookup = [&](StringRef name, void (*&function)(void **)) -> llvm::Error {
    if (!session.module->lookupSymbol(name))
      return llvm::Error::success();
    return engine->lookupPacked(name).moveInto(function);
  };
  llvm::Error error = compileHostCode(*session.module, getRuntimeSymbols(),
                                      llvm::CodeGenOptLevel::Default)
                          .moveInto(engine);
  if (!error)
    error = lookup(kEntryName, callEntry);
  if (!error)
    error = lookup(getSizesFunctionName(kEntryName), callSizes);
  if (error)
    return session.emitError() << "cannot compile the host code: "
                               << llvm::toString(std::move(error));
  return success();
}

const char *Program::Impl::compileKernel(HistoKernel *kernel) {
  std::scoped_lock lock(kernelMutex);
  std::string &ptx = compiledKernels[kernel];
  if (ptx.empty()) {
    OwningOpRef<ModuleOp> apart = ModuleOp::create(kernels->getLoc());
    gpu::GPUModuleOp module = extractKernel(*kernels, kernel->name, *apart);
    const auto &translate = session.options.translateKernel;
    ptx = translate ? translate(debugString(*apart))
                    : session.compileKernels(module).value_or("");
  }
  return ptx.empty() ? nullptr : ptx.c_str();
}

std::unique_ptr<Program> Program::compile(const std::string &source,
                                          const CompileOptions &options) {
  auto impl = std::make_unique<Impl>(options);
  Session &session = impl->session;
  if (failed(session.parse(source)))
    return nullptr;
  FailureOr<func::FuncOp> entry = impl->findEntry();
  if (failed(entry))
    return nullptr;
  entry->setName(kEntryName);
  if (failed(session.run(*session.module, buildFrontPipeline)))
    return nullptr;

  FailureOr<Signature> signature = Signature::get(*entry);
  if (failed(signature))
    return nullptr;
  impl->signature = std::move(*signature);
  impl->numInputs = llvm::count_if(
      impl->signature.parameters,
      [](const Parameter &parameter) { return !parameter.isAllocatedResult; });

  if (failed(options.chip.empty() ? impl->lowerForCPU()
                                  : impl->lowerForGPU(*entry)) ||
      failed(impl->link()))
    return nullptr;
  return std::unique_ptr<Program>(new Program(std::move(impl)));
}

Program::Program(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Program::~Program() = default;

const std::vector<Parameter> &Program::getParameters() const {
  return impl->signature.parameters;
}

const std::vector<size_t> &Program::getOutputs() const {
  return impl->signature.outputs;
}

//===----------------------------------------------------------------------===//
// Calling
//===----------------------------------------------------------------------===//

static bool reject(HistoCall &call, const Twine &message) {
  histoFail(&call, HistoInvalidArgument, message.str().c_str());
  return false;
}

/// Packs every argument for a whole call, and otherwise those before results.
bool Program::Impl::pack(ArrayRef<Argument> arguments, bool isWholeCall,
                         PackedArguments &packed, HistoCall &call) const {
  size_t expected = isWholeCall ? signature.parameters.size() : numInputs;
  if (arguments.size() != expected)
    return reject(call, "expected " + Twine(expected) + " arguments, not " +
                            Twine(arguments.size()));
  for (auto [position, argument] : llvm::enumerate(arguments))
    if (std::optional<std::string> fault =
            packed.add(signature.parameters[position], argument, isWholeCall))
      return reject(call, "argument " + Twine(position) + " " + *fault);
  return true;
}

std::vector<Shape> Program::Impl::getResultShapes(ArrayRef<Argument> inputs,
                                                  HistoCall &call) const {
  PackedArguments packed;
  if (!pack(inputs, /*isWholeCall=*/false, packed, call))
    return {};
  std::vector<Shape> shapes;
  SmallVector<int64_t> sizes;
  for (const Parameter &result :
       llvm::drop_begin(signature.parameters, numInputs)) {
    shapes.push_back(result.shape);
    sizes.append(llvm::count(result.shape, Parameter::kDynamic), 0);
  }
  if (sizes.empty())
    return shapes;

  packed.addPointerTo(sizes.data());
  callSizes(packed.data());
  const int64_t *next = sizes.begin();
  for (Shape &shape : shapes) {
    for (int64_t &size : shape) {
      if (size != Parameter::kDynamic)
        continue;
      size = *next++;
      if (size < 0 || size > kMaxBins)
        reject(call, "a result cannot have a dimension of size " + Twine(size) +
                         "; the limit is " + Twine(kMaxBins));
    }
  }
  return shapes;
}

HistoStatus Program::appendResults(std::vector<Argument> &arguments,
                                   HistoCall &call) const {
  std::vector<Shape> shapes = impl->getResultShapes(arguments, call);
  if (call.status == HistoSuccess)
    for (Shape &shape : shapes)
      arguments.push_back({nullptr, std::move(shape)});
  return call.status;
}

HistoStatus Program::run(const std::vector<Argument> &arguments,
                         HistoCall &call) const {
  PackedArguments packed;
  if (!impl->pack(arguments, /*isWholeCall=*/true, packed, call))
    return call.status;
  if (impl->callSizes) {
    ArrayRef<Argument> inputs = ArrayRef(arguments).take_front(impl->numInputs);
    for (auto [shape, result] :
         llvm::zip(impl->getResultShapes(inputs, call),
                   llvm::drop_begin(arguments, impl->numInputs)))
      if (shape != result.shape)
        reject(call,
               "a result does not have the shape that the arguments imply");
  }
  if (call.status != HistoSuccess)
    return call.status;

  call.compileData = impl.get();
  call.compile = [](void *data, HistoKernel *kernel) {
    return static_cast<Impl *>(data)->compileKernel(kernel);
  };
  // A function with no host op does not read this last argument.
  HistoCall *callPointer = &call;
  packed.addPointerTo(static_cast<void *>(&callPointer));
  impl->callEntry(packed.data());
  return call.status;
}
