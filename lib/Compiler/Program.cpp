//===- Program.cpp - Compile a function and call it -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Compiler/Program.h"

#include "DiskCache.h"
#include "EntryPoints.h"
#include "HostCode.h"
#include "Session.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/IR/Module.h"

#include <map>
#include <mutex>

using namespace mlir;
using namespace mlir::histo;

/// What the function is renamed to, so that no name clashes with a library's.
static constexpr StringLiteral kFunctionName = "program";
static constexpr StringLiteral kBodyName = "body", kSizesName = "sizes";
/// The cache's entry that has a line for the signature, and the host's object.
static constexpr StringLiteral kHostPart = "host";

struct Program::Impl {
  Impl(Source source, CompileOptions options)
      : source(std::move(source)), options(std::move(options)),
        cache(this->source.text, this->options) {}
  ~Impl() {
    for (HistoKernel *kernel : llvm::make_first_range(compiledKernels))
      histoUnloadKernel(kernel);
  }

  FailureOr<Signature> lower();
  FailureOr<std::string> compileHost();
  llvm::Error load(StringRef host);
  /// Null after failing `call`.
  const char *getKernel(HistoKernel *kernel, HistoCall &call);
  void invoke(const HistoEntry &body, const PackedArguments &words,
              HistoCall &call);

  const Source source;
  const CompileOptions options;
  const DiskCache cache;
  Signature signature;
  std::unique_ptr<LoadedObject> object;
  HistoEntry entry{}, sizesEntry{};

  std::mutex kernelMutex;
  /// Null for as long as the cache has all that is needed.
  std::unique_ptr<Session> session;
  OwningOpRef<gpu::GPUModuleOp> kernels;
  std::map<HistoKernel *, std::string> compiledKernels;
};

//===----------------------------------------------------------------------===//
// Compiling
//===----------------------------------------------------------------------===//

/// Leaves the host code in the session, and the kernels beside it.
FailureOr<Signature> Program::Impl::lower() {
  session = std::make_unique<Session>(options);
  auto functions = session->import(source, /*onlyOne=*/true);
  if (failed(functions))
    return failure();
  functions->front().setName(kFunctionName);
  auto signatures = session->runFront(*functions);
  if (failed(signatures) || failed(session->lowerForDevice(*signatures)))
    return failure();
  for (auto module : llvm::make_early_inc_range(
           session->module->getOps<gpu::GPUModuleOp>())) {
    module->remove();
    kernels = module;
  }
  return signatures->front();
}

FailureOr<std::string> Program::Impl::compileHost() {
  FailureOr<Signature> lowered = lower();
  if (failed(lowered))
    return failure();
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> host = session->translateHost(context);
  if (!host)
    return failure();
  hideFunctions(*host);
  addBody(*host, *lowered, kBodyName);
  addSizesBody(*host, *lowered, kSizesName);
  // For a GPU, the host only picks a variant and launches it. Optimizing that
  // would take as long as all of MLIR's passes, to save a call nanoseconds.
  llvm::Expected<std::string> code =
      emitObject(*host, /*isPortable=*/false,
                 options.chip.empty() ? llvm::CodeGenOptLevel::Default
                                      : llvm::CodeGenOptLevel::None);
  if (!code)
    return session->emitError() << "cannot compile the host code: "
                                << llvm::toString(code.takeError());
  return lowered->serialize() + '\n' + *code;
}

llvm::Error Program::Impl::load(StringRef host) {
  auto [line, code] = host.split('\n');
  void *body = nullptr, *sizes = nullptr;
  llvm::Error error = Signature::deserialize(line).moveInto(signature);
  if (!error)
    error = LoadedObject::load(code).moveInto(object);
  if (!error)
    error = object->lookup(kBodyName).moveInto(body);
  if (!error && signature.countResultSizes() != 0)
    error = object->lookup(kSizesName).moveInto(sizes);
  entry = {options.chip.empty() ? 0 : 1, reinterpret_cast<HistoBody>(body)};
  sizesEntry = {entry.computeCapability, reinterpret_cast<HistoBody>(sizes)};
  return error;
}

const char *Program::Impl::getKernel(HistoKernel *kernel, HistoCall &call) {
  std::scoped_lock lock(kernelMutex);
  std::string &ptx = compiledKernels[kernel];
  if (ptx.empty())
    ptx = cache.read(kernel->name).value_or("");
  if (ptx.empty() && (kernels || succeeded(lower()))) {
    OwningOpRef<ModuleOp> apart = ModuleOp::create(kernels->getLoc());
    gpu::GPUModuleOp module = extractKernel(*kernels, kernel->name, *apart);
    ptx = options.translateKernel
              ? options.translateKernel(debugString(*apart))
              : session->compileKernels(module).value_or("");
    if (!ptx.empty())
      cache.write(kernel->name, ptx);
  }
  if (!ptx.empty())
    return ptx.c_str();
  // Whoever was told of diagnostics while compiling may be long gone.
  histoFail(&call, HistoCompileError,
            ("cannot compile a kernel: " + session->lastError).c_str());
  return nullptr;
}

std::unique_ptr<Program> Program::compile(const Source &source,
                                          const CompileOptions &options) {
  auto impl = std::make_unique<Impl>(source, options);
  // The reasons for a plan are not stored.
  std::optional<std::string> host =
      options.explain ? std::nullopt : impl->cache.read(kHostPart);
  if (!host) {
    host = impl->compileHost();
    if (!host)
      return nullptr;
    impl->cache.write(kHostPart, *host);
  }
  if (llvm::Error error = impl->load(*host)) {
    Session(options).emitError()
        << "cannot load the host code: " << llvm::toString(std::move(error));
    return nullptr;
  }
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

bool Program::isInGraph() const {
  std::unique_lock lock(impl->kernelMutex, std::try_to_lock);
  return !lock || llvm::any_of(llvm::make_first_range(impl->compiledKernels),
                               histoIsKernelInGraph);
}

bool Program::isDeterministic() const {
  return impl->signature.isDeterministic;
}

bool Program::sizesDependOnData() const { return impl->signature.measures; }

bool Program::mayFaultOnDevice() const {
  return impl->signature.mayFaultOnDevice;
}

//===----------------------------------------------------------------------===//
// Calling
//===----------------------------------------------------------------------===//

void Program::Impl::invoke(const HistoEntry &body, const PackedArguments &words,
                           HistoCall &call) {
  auto compile = [&](HistoKernel *kernel) { return getKernel(kernel, call); };
  call.compileData = &compile;
  call.compile = [](void *data, HistoKernel *kernel) {
    return (*static_cast<decltype(compile) *>(data))(kernel);
  };
  histoInvoke(&call, &body, 1, words.data());
  call.compile = nullptr;
  call.compileData = nullptr;
}

static SmallVector<HistoArgument, 8> toViews(ArrayRef<Argument> arguments) {
  return llvm::map_to_vector<8>(
      arguments, [](const Argument &argument) { return argument.view(); });
}

std::vector<Shape> Program::getResultShapes(const HistoArgument *inputs,
                                            size_t count,
                                            HistoCall &call) const {
  const Signature &signature = impl->signature;
  PackedArguments words;
  if (!pack(signature.getInputs(), {inputs, count}, words, call))
    return {};
  SmallVector<int64_t> sizes(signature.countResultSizes());
  words.push_back(reinterpret_cast<intptr_t>(sizes.data()));
  if (signature.measures && call.queryOnly)
    reject(call, "the sizes of the results depend on the data, so a query "
                 "cannot give them");
  else if (signature.measures)
    impl->invoke(impl->sizesEntry, words, call);
  else if (!sizes.empty())
    impl->sizesEntry.body(words.data(), &call);

  std::vector<Shape> shapes;
  const int64_t *next = sizes.begin();
  for (const Parameter &result : signature.getAllocatedResults()) {
    for (int64_t &size : shapes.emplace_back(result.shape)) {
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
  std::vector<Shape> shapes =
      getResultShapes(toViews(arguments).data(), arguments.size(), call);
  if (call.status == HistoSuccess)
    for (Shape &shape : shapes)
      arguments.push_back({nullptr, std::move(shape)});
  return call.status;
}

HistoStatus Program::run(const HistoArgument *arguments, size_t count,
                         HistoCall &call) const {
  PackedArguments words;
  if (!pack(impl->signature.parameters, {arguments, count}, words, call))
    return call.status;
  impl->invoke(impl->entry, words, call);
  return call.status;
}

HistoStatus Program::run(const std::vector<Argument> &arguments,
                         HistoCall &call) const {
  return run(toViews(arguments).data(), arguments.size(), call);
}
