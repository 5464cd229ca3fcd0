//===- Runtime.cpp - Load and launch kernels ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo-c/Runtime.h"

#include "histo/Runtime/Driver.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

using namespace mlir::histo::cuda;

static constexpr int64_t kScratchAlignment = 16;

namespace {
/// A kernel as one context has it, with the limits of that context's device.
struct Function {
  Handle handle = nullptr;
  int multiprocessors = 0;
  int cooperativeLaunch = 0;
  int maxSharedBytes = 0;
};

/// What HistoKernel::loaded points to.
struct LoadedKernel {
  std::mutex mutex;
  Handle library = nullptr;
  /// By context id, which unlike a context's handle is never reused.
  std::map<unsigned long long, Function> functions;
};

/// Makes the context of a call's stream current while it lives.
class StreamContext {
public:
  explicit StreamContext(HistoCall &call)
      : driver(call.status == HistoSuccess ? Driver::get(call) : nullptr),
        call(call) {
    entered = driver &&
              check(driver->getStreamContext(call.stream, &context),
                    "find the CUDA context of the stream") &&
              check(driver->pushContext(context), "enter the CUDA context");
  }
  StreamContext(const StreamContext &) = delete;
  StreamContext &operator=(const StreamContext &) = delete;
  ~StreamContext() {
    if (entered)
      check(driver->popContext(&context), "leave the CUDA context");
  }

  /// Loads the kernel into the context, unless it is there already.
  std::optional<Function> getFunction(HistoKernel &kernel);

  bool check(Result result, const char *action) {
    return driver->check(call, result, action);
  }

  const Driver *const driver;

private:
  bool loadLibrary(HistoKernel &kernel, Handle &library);
  bool loadFunction(const char *name, Handle library, Function &function);

  HistoCall &call;
  Handle context = nullptr;
  bool entered = false;
};
} // namespace

static LoadedKernel &getLoaded(HistoKernel &kernel) {
  void *loaded = __atomic_load_n(&kernel.loaded, __ATOMIC_ACQUIRE);
  if (!loaded) {
    auto fresh = std::make_unique<LoadedKernel>();
    if (__atomic_compare_exchange_n(&kernel.loaded, &loaded, fresh.get(),
                                    /*weak=*/false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
      loaded = fresh.release();
  }
  return *static_cast<LoadedKernel *>(loaded);
}

bool StreamContext::loadLibrary(HistoKernel &kernel, Handle &library) {
  const char *ptx = kernel.ptx;
  if (!*ptx)
    ptx = call.compile ? call.compile(call.compileData, &kernel) : nullptr;
  if (!ptx) {
    histoFail(&call, HistoCompileError, "there is no PTX for a kernel");
    return false;
  }
  Handle loaded;
  if (!check(driver->loadLibrary(&loaded, ptx, nullptr, nullptr, 0, nullptr,
                                 nullptr, 0),
             "load a kernel's PTX"))
    return false;
  library = loaded;
  return true;
}

bool StreamContext::loadFunction(const char *name, Handle library,
                                 Function &function) {
  Handle kernel;
  int device;
  auto query = [&](int &value, DeviceAttribute attribute) {
    return check(driver->getDeviceAttribute(&value, attribute, device),
                 "query the device");
  };
  return check(driver->getContextDevice(&device), "find the device") &&
         query(function.multiprocessors,
               DeviceAttribute::MultiprocessorCount) &&
         query(function.cooperativeLaunch,
               DeviceAttribute::CooperativeLaunch) &&
         query(function.maxSharedBytes,
               DeviceAttribute::MaxSharedBytesPerBlockOptIn) &&
         check(driver->getKernel(&kernel, library, name), "find a kernel") &&
         check(driver->getFunction(&function.handle, kernel),
               "load a kernel") &&
         // histo's kernels have no static shared memory to take from this.
         check(driver->setFunctionAttribute(
                   function.handle, FunctionAttribute::MaxDynamicSharedBytes,
                   function.maxSharedBytes),
               "opt in to large shared memory");
}

std::optional<Function> StreamContext::getFunction(HistoKernel &kernel) {
  unsigned long long id;
  if (!entered ||
      !check(driver->getContextId(context, &id), "identify the CUDA context"))
    return std::nullopt;
  LoadedKernel &loaded = getLoaded(kernel);
  std::scoped_lock lock(loaded.mutex);
  if (auto found = loaded.functions.find(id); found != loaded.functions.end())
    return found->second;

  // Loading allocates, which would otherwise abort a graph capture.
  CaptureMode mode = CaptureMode::Relaxed;
  if (!check(driver->exchangeCaptureMode(&mode), "relax the capture mode"))
    return std::nullopt;
  Function function;
  bool isLoaded = (loaded.library || loadLibrary(kernel, loaded.library)) &&
                  loadFunction(kernel.name, loaded.library, function);
  if (!check(driver->exchangeCaptureMode(&mode), "restore the capture mode") ||
      !isLoaded)
    return std::nullopt;
  return loaded.functions[id] = function;
}

int64_t histoGetResidentBlocks(HistoCall *call, HistoKernel *kernel,
                               int32_t cooperative, int32_t threads,
                               int64_t sharedBytes, int32_t perSM) {
  StreamContext context(*call);
  std::optional<Function> function = context.getFunction(*kernel);
  int occupancy;
  if (!function || (cooperative && !function->cooperativeLaunch) ||
      sharedBytes > function->maxSharedBytes ||
      !context.check(context.driver->getOccupancy(&occupancy, function->handle,
                                                  threads, sharedBytes),
                     "compute a kernel's occupancy"))
    return 0;
  return int64_t{std::min(occupancy, perSM)} * function->multiprocessors;
}

void histoLaunch(HistoCall *call, HistoKernel *kernel, int32_t cooperative,
                 int32_t threads, int64_t sharedBytes, int64_t blocks,
                 void **arguments) {
  StreamContext context(*call);
  std::optional<Function> function = context.getFunction(*kernel);
  if (!function || call->queryOnly)
    return;
  const Driver &driver = *context.driver;
  context.check(
      cooperative
          ? driver.launchCooperative(function->handle, blocks, 1, 1, threads, 1,
                                     1, sharedBytes, call->stream, arguments)
          : driver.launch(function->handle, blocks, 1, 1, threads, 1, 1,
                          sharedBytes, call->stream, arguments, nullptr),
      "launch a kernel");
}

int64_t histoGetHeldScratch(HistoCall *call) {
  return (call->scratchHeld + kScratchAlignment - 1) & -kScratchAlignment;
}

void *histoAcquireScratch(HistoCall *call, int64_t bytes) {
  int64_t offset = histoGetHeldScratch(call);
  call->scratchHeld = offset + bytes;
  ++call->scratchPieces;
  call->scratchNeeded = std::max(call->scratchNeeded, call->scratchHeld);
  if (call->queryOnly)
    return nullptr;
  if (call->scratch) {
    if (call->scratchBytes < call->scratchHeld ||
        reinterpret_cast<uintptr_t>(call->scratch) % kScratchAlignment != 0)
      histoFail(call, HistoInvalidArgument,
                ("the call needs at least " +
                 std::to_string(call->scratchHeld) +
                 " bytes of scratch memory, aligned to 16")
                    .c_str());
    return call->status == HistoSuccess
               ? static_cast<char *>(call->scratch) + offset
               : nullptr;
  }

  StreamContext context(*call);
  void *scratch;
  bool isAllocated = call->status == HistoSuccess &&
                     context.check(context.driver->allocateOnStream(
                                       &scratch, bytes, call->stream),
                                   "allocate scratch memory");
  return isAllocated ? scratch : nullptr;
}

void histoReleaseScratch(HistoCall *call, void *scratch) {
  if (--call->scratchPieces == 0)
    call->scratchHeld = 0;
  if (!scratch || call->scratch)
    return;
  // A call of its own, since one that has failed does nothing more.
  HistoCall release{};
  release.stream = call->stream;
  if (StreamContext context(release); release.status == HistoSuccess)
    context.check(context.driver->freeOnStream(scratch, release.stream),
                  "free scratch memory");
  if (release.status != HistoSuccess)
    histoFail(call, release.status, release.message);
}

void histoFail(HistoCall *call, HistoStatus status, const char *message) {
  if (call->status != HistoSuccess)
    return;
  call->status = status;
  std::snprintf(call->message, sizeof(call->message), "%s", message);
}

HistoStatus histoGetStatus(HistoCall *call) { return call->status; }

void histoExplain(HistoCall *call, const char *variant, const char *skipped) {
  if (call->explain && call->status == HistoSuccess)
    call->explain(call->explainData, variant, skipped);
}

int32_t *histoGetStatusWord(HistoCall *call) { return call->statusWord; }

void histoUnloadKernel(HistoKernel *kernel) {
  std::unique_ptr<LoadedKernel> loaded(
      static_cast<LoadedKernel *>(kernel->loaded));
  kernel->loaded = nullptr;
  HistoCall ignored{};
  if (loaded && loaded->library)
    Driver::get(ignored)->unloadLibrary(loaded->library);
}
