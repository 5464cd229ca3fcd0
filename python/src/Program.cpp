//===- Program.cpp - The C API, on any device -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Program.h"

#include "Interpreter.h"
#include "histo/Runtime/Driver.h"

#include <cstring>
#include <map>
#include <mutex>

using namespace histo::python;
using mlir::histo::cuda::Driver;

static void check(const HistoCall &call) {
  if (call.status == HistoInvalidArgument)
    throw std::invalid_argument(call.message);
  if (call.status == HistoOutOfMemory)
    throw OutOfMemory();
  if (call.status != HistoSuccess)
    throw std::runtime_error(call.message);
}

/// The context that PyTorch, CuPy and JAX all use. It is never released.
static void *getPrimaryContext(int ordinal) {
  static std::mutex mutex;
  static std::map<int, void *> contexts;
  std::scoped_lock lock(mutex);
  void *&context = contexts[ordinal];
  HistoCall call{};
  int device;
  if (const Driver *driver = context ? nullptr : Driver::get(call))
    if (driver->check(call, driver->getDevice(&device, ordinal),
                      "find the GPU"))
      driver->check(call, driver->retainPrimaryContext(&context, device),
                    "open the GPU");
  check(call);
  return context;
}

/// A status word that no one reads, for calls whose arrays the host has
/// checked. It spares them the launch that marks faults. It is never freed.
static int32_t *getUnreadWord(int ordinal) {
  static std::mutex mutex;
  static std::map<int, void *> words;
  std::scoped_lock lock(mutex);
  void *&word = words[ordinal];
  if (!word) {
    HistoCall call{};
    const Driver *driver = Driver::get(call);
    // Allocating would otherwise abort a graph capture.
    auto mode = mlir::histo::cuda::CaptureMode::Relaxed;
    driver->exchangeCaptureMode(&mode);
    driver->check(call, driver->allocate(&word, sizeof(int32_t)),
                  "allocate a status word");
    driver->exchangeCaptureMode(&mode);
    check(call);
  }
  return static_cast<int32_t *>(word);
}

namespace {
/// A default stream belongs to the current context, which in a new thread is
/// none, and in any may be another GPU's. One of the right GPU stays current,
/// as it may be a green context, which the call must not leave.
class ContextScope {
public:
  ContextScope(void *context, int device) {
    if (!context)
      return;
    HistoCall call{};
    if (int current;
        Driver::get(call)->getContextDevice(&current) == 0 && current == device)
      return;
    driver = Driver::get(call);
    driver->check(call, driver->pushContext(context), "enter the CUDA context");
    check(call);
  }
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;
  ~ContextScope() {
    void *left;
    if (driver)
      driver->popContext(&left);
  }

private:
  const Driver *driver = nullptr;
};
} // namespace

static HistoStatus compile(const Source &source, HistoOptions options,
                           HistoProgram *&compiled) {
  if (!source.isDescribed)
    return histoCompile(source.text.c_str(), &options, &compiled);
  bool hasProducer =
      !source.text.empty() && source.text.back() == kProducerMark;
  std::vector<HistoDescriptor> chain(
      std::min(source.text.size() / sizeof(HistoDescriptor),
               hasProducer ? 1 : SIZE_MAX));
  if (chain.empty())
    return HistoInvalidArgument;
  std::memcpy(chain.data(), source.text.data(),
              chain.size() * sizeof(HistoDescriptor));
  for (size_t i = 0; i < chain.size(); ++i)
    chain[i].next = i + 1 < chain.size() ? &chain[i + 1] : nullptr;
  chain.front().producer =
      hasProducer ? source.text.c_str() + sizeof(HistoDescriptor) : nullptr;
  // These may need as much as their input, and the framework's allocator is
  // their limit.
  if (chain.front().product >= HistoOrder)
    options.scratchLimit = uint64_t{1} << 60;
  return histoCompileDescriptor(chain.data(), &options, &compiled);
}

Program::Program(const Source &source, int device, const std::string &function,
                 const std::string &plan, bool explain)
    : device(device), isDescribed(source.isDescribed),
      context(device == kCpu ? nullptr : getPrimaryContext(device)),
      program(nullptr, histoDestroy) {
  if (((source.isDescribed ? "" : source.text) + function + plan).find('\0') !=
      std::string::npos)
    throw CompileError("the source or an option has a null character");
  HistoOptions options{};
  options.chip = device == kCpu ? "cpu" : nullptr;
  options.function = function.c_str();
  options.plan = plan.c_str();
  options.explain = explain;
  options.diagnoseData = &remarks;
  options.diagnose = [](void *data, HistoSeverity severity, const char *text) {
    if (severity == HistoWarning)
      warnSoon(text);
    else
      static_cast<std::string *>(data)->append(text);
  };
  ContextScope scope(context, device);
  HistoProgram *compiled;
  HistoStatus status = compile(source, options, compiled);
  if (status == HistoCompileError || status == HistoInvalidArgument)
    throw CompileError(remarks);
  if (status != HistoSuccess)
    throw std::runtime_error(remarks);
  program.reset(compiled);
}

std::vector<Parameter> Program::getParameters() const {
  int32_t count;
  const HistoParameter *first = histoGetParameters(program.get(), &count);
  std::vector<Parameter> parameters;
  for (const HistoParameter *p = first; p != first + count; ++p)
    parameters.push_back({p->type,
                          p->isScalar != 0,
                          p->isResult != 0,
                          p->output >= 0,
                          {p->shape, p->shape + p->rank}});
  return parameters;
}

std::vector<HistoArgument> Program::bind(const std::vector<void *> &arrays,
                                         CallWords words) const {
  int32_t count;
  const HistoParameter *first = histoGetParameters(program.get(), &count);
  std::vector<HistoArgument> arguments;
  arguments.reserve(count);
  const int64_t *next = words.begin;
  auto array = arrays.begin();
  for (const HistoParameter *p = first; p != first + count; ++p) {
    int64_t taken = p->isScalar ? 1 : 2 * p->rank;
    if (taken > words.end - next)
      break;
    if (p->isScalar)
      arguments.push_back({const_cast<int64_t *>(next), 0, nullptr, nullptr});
    else
      arguments.push_back({array == arrays.end() ? nullptr : *array++, p->rank,
                           next, next + p->rank});
    next += taken;
  }
  return arguments;
}

std::vector<int64_t> Program::getResultSizes(const std::vector<void *> &arrays,
                                             CallWords words,
                                             void *stream) const {
  size_t inputs = 0, ranks = 0;
  for (const Parameter &parameter : getParameters()) {
    inputs += !parameter.isResult;
    ranks += parameter.isResult ? parameter.shape.size() : 0;
  }
  std::vector<HistoArgument> arguments = bind(arrays, words);
  // The spare size keeps the pointer from being null.
  std::vector<int64_t> sizes(ranks + 1);
  ContextScope scope(context, device);
  HistoCall call{};
  call.stream = stream;
  histoGetResultShapes(program.get(), arguments.data(),
                       std::min(inputs, arguments.size()), sizes.data(), &call);
  check(call);
  sizes.pop_back();
  return sizes;
}

std::string Program::getPlan(CallWords words) const {
  std::vector<HistoArgument> arguments = bind({}, words);
  ContextScope scope(context, device);
  HistoCall call{};
  HistoQuery query;
  histoQuery(program.get(), arguments.data(), arguments.size(), &query, &call);
  check(call);
  return query.plan;
}

void Program::run(const std::vector<void *> &arrays, CallWords words,
                  HistoCall call,
                  const std::function<void *(int64_t)> &allocate) const {
  std::vector<HistoArgument> arguments = bind(arrays, words);
  ContextScope scope(context, device);
  bool mayFault = histoMayFaultOnDevice(program.get());
  if (mayFault && !call.markFaults)
    call.statusWord = getUnreadWord(device);
  // Only an assertion needs a status word for its marks, and a descriptor has
  // none.
  call.markFaults = call.markFaults && mayFault && !isDescribed;
  if (!call.markFaults) {
    // Most calls need no scratch memory. One that does is refused, and has then
    // launched nothing.
    alignas(kScratchAlignment) static char none;
    HistoCall attempt = call;
    attempt.scratch = &none;
    histoRun(program.get(), arguments.data(), arguments.size(), &attempt);
    if (attempt.scratchNeeded == 0)
      return check(attempt);
  }

  // The driver's own pool would give the memory back at each synchronisation.
  HistoCall query = call;
  query.queryOnly = true;
  histoRun(program.get(), arguments.data(), arguments.size(), &query);
  check(query);
  // The status word comes first.
  auto *memory =
      static_cast<char *>(allocate(kScratchAlignment + query.scratchNeeded));
  call.scratch = memory + kScratchAlignment;
  call.scratchBytes = query.scratchNeeded;
  if (call.markFaults) {
    const Driver *driver = Driver::get(call);
    call.statusWord = reinterpret_cast<int32_t *>(memory);
    driver->check(call, driver->fillOnStream(memory, 0, 1, call.stream),
                  "clear the status word");
  }
  histoRun(program.get(), arguments.data(), arguments.size(), &call);
  check(call);
}

std::shared_ptr<const Program> histo::python::findProgram(std::string_view kind,
                                                          int device) {
  constexpr size_t mostKinds = 256;
  using Programs =
      std::map<std::string, std::shared_ptr<const Program>, std::less<>>;
  static std::mutex mutex;
  // Never destroyed, since other threads may be running at exit.
  static auto *devices = new std::map<int, Programs>;
  std::unique_lock lock(mutex);
  Programs &programs = (*devices)[device];
  if (auto found = programs.find(kind); found != programs.end())
    return found->second;
  lock.unlock();
  auto program = std::make_shared<const Program>(
      Source{std::string(kind), /*isDescribed=*/true}, device, "", "",
      /*explain=*/false);
  lock.lock();
  // The caches of the C API soon give back those that are still in use.
  if (programs.size() >= mostKinds)
    programs.clear();
  return programs.emplace(kind, program).first->second;
}
