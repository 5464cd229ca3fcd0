//===- Program.cpp - The C API, on any device -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Program.h"

#include "Interpreter.h"
#include "histo/Runtime/Driver.h"

#include <map>
#include <mutex>
#include <optional>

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

bool histo::python::isCapturing(void *stream) {
  HistoCall call{};
  int status = 0;
  // The default stream cannot capture, and refuses the question while others
  // do.
  if (const Driver *driver = stream ? Driver::get(call) : nullptr)
    driver->getCaptureStatus(stream, &status);
  return status != 0;
}

namespace {
/// Lends a word of pinned host memory. Every GPU can store a status there,
/// which the host can then read without a copy. The words are never freed.
struct StatusWord {
  StatusWord() {
    std::scoped_lock lock(mutex);
    word = idle.empty() ? idle.emplace_back(allocate()) : idle.back();
    idle.pop_back();
    *word = HistoSuccess;
  }
  StatusWord(const StatusWord &) = delete;
  ~StatusWord() {
    std::scoped_lock lock(mutex);
    idle.push_back(word);
  }

  static int32_t *allocate() {
    constexpr unsigned isPortableAndMapped = 3;
    HistoCall call{};
    const Driver *driver = Driver::get(call);
    void *memory;
    // Allocating would otherwise abort a graph capture.
    auto mode = mlir::histo::cuda::CaptureMode::Relaxed;
    driver->exchangeCaptureMode(&mode);
    driver->check(
        call,
        driver->allocateOnHost(&memory, sizeof(int32_t), isPortableAndMapped),
        "allocate a status word");
    driver->exchangeCaptureMode(&mode);
    check(call);
    return static_cast<int32_t *>(memory);
  }

  int32_t *word;
  static inline std::mutex mutex;
  static inline std::vector<int32_t *> &idle = *new std::vector<int32_t *>;
};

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
  ~ContextScope() {
    void *left;
    if (driver)
      driver->popContext(&left);
  }

private:
  const Driver *driver = nullptr;
};
} // namespace

Program::Program(const std::string &source, Options given)
    : options(std::move(given)) {
  if ((source + options.function + options.plan).find('\0') !=
      std::string::npos)
    throw CompileError("the source or an option has a null character");
  compile([&](HistoOptions &options, HistoProgram **compiled) {
    return histoCompile(source.c_str(), &options, compiled);
  });
}

Program::Program(const mlir::histo::Request &request,
                 const mlir::histo::Forms &forms, Options given)
    : options(std::move(given)) {
  compile([&](HistoOptions &options, HistoProgram **compiled) {
    return compileRequest(request, forms, options, compiled);
  });
}

void Program::compile(
    const std::function<HistoStatus(HistoOptions &, HistoProgram **)> &make) {
  HistoOptions converted{};
  converted.chip = options.device == kCpu ? "cpu" : nullptr;
  converted.function = options.function.c_str();
  converted.plan = options.plan.c_str();
  converted.scratchLimit = options.scratchLimit;
  converted.explain = options.explain;
  converted.diagnoseData = &remarks;
  converted.diagnose = [](void *data, HistoSeverity severity,
                          const char *text) {
    if (severity == HistoWarning)
      warnSoon(text);
    else
      static_cast<std::string *>(data)->append(text);
  };
  context =
      options.device == kCpu ? nullptr : getPrimaryContext(options.device);
  ContextScope scope(context, options.device);
  HistoProgram *compiled;
  HistoStatus status = make(converted, &compiled);
  if (status == HistoCompileError || status == HistoInvalidArgument)
    throw CompileError(remarks);
  if (status != HistoSuccess)
    throw std::runtime_error(remarks);
  program.reset(compiled);
}

std::vector<HistoParameter> Program::getParameters() const {
  int32_t count;
  const HistoParameter *first = histoGetParameters(program.get(), &count);
  return {first, first + count};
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
  for (const HistoParameter &parameter : getParameters()) {
    inputs += !parameter.isResult;
    ranks += parameter.isResult ? parameter.rank : 0;
  }
  std::vector<HistoArgument> arguments = bind(arrays, words);
  // The spare size keeps the pointer from being null.
  std::vector<int64_t> sizes(ranks + 1);
  ContextScope scope(context, options.device);
  HistoCall call{};
  call.stream = stream;
  histoGetResultShapes(program.get(), arguments.data(),
                       std::min(inputs, arguments.size()), sizes.data(), &call);
  check(call);
  sizes.pop_back();
  return sizes;
}

HistoQuery Program::query(CallWords words) const {
  std::vector<HistoArgument> arguments = bind({}, words);
  ContextScope scope(context, options.device);
  HistoCall call{};
  HistoQuery query;
  histoQuery(program.get(), arguments.data(), arguments.size(), &query, &call);
  check(call);
  return query;
}

void Program::run(const std::vector<void *> &arrays, CallWords words,
                  HistoCall &call, Faults faults,
                  const std::function<void *(int64_t)> &allocate) const {
  std::vector<HistoArgument> arguments = bind(arrays, words);
  ContextScope scope(context, options.device);
  // An exception cannot pass through compiled code.
  std::exception_ptr thrown;
  auto attempt = [&](int64_t bytes) -> void * {
    try {
      return allocate(bytes);
    } catch (const std::exception &) {
      thrown = std::current_exception();
      return nullptr;
    }
  };
  call.allocateData = &attempt;
  call.allocate = [](void *data, int64_t bytes) {
    return (*static_cast<decltype(attempt) *>(data))(bytes);
  };

  const Driver *driver =
      histoMayFaultOnDevice(program.get()) ? Driver::get(call) : nullptr;
  std::optional<StatusWord> awaited;
  if (driver && faults == Faults::Ignored) {
    static int32_t *const unread = StatusWord::allocate();
    call.statusWord = unread;
  } else if (driver && faults == Faults::Raised) {
    call.statusWord = awaited.emplace().word;
  } else if (driver && faults == Faults::MarkedWithAssertions) {
    call.markFaults = true;
    call.statusWord = static_cast<int32_t *>(allocate(sizeof(int32_t)));
    driver->check(call,
                  driver->fillOnStream(call.statusWord, 0, 1, call.stream),
                  "clear the status word");
  }
  histoRun(program.get(), arguments.data(), arguments.size(), &call);
  if (thrown)
    std::rethrow_exception(thrown);
  if (awaited &&
      driver->check(call, driver->synchronize(call.stream),
                    "wait for the stream") &&
      *awaited->word != HistoSuccess)
    histoFail(&call, HistoInvalidArgument,
              "the GPU found bounds or edges that are not valid");
  check(call);
}
