//===- Kernels.cpp - Load and launch kernels ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StreamContext.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

using namespace mlir::histo::cuda;

namespace {
/// A kernel as one context has it, with that context's limits.
struct Function {
  Handle handle = nullptr;
  int multiprocessors = 0;
  int cooperativeLaunch = 0;
  int maxSharedBytes = 0;
  /// The last block that was asked about, and how many of them an SM holds.
  std::pair<int, int64_t> block{};
  int occupancy = 0;
};

/// What HistoKernel::loaded points to.
struct LoadedKernel {
  std::mutex mutex;
  Handle library = nullptr;
  /// By context id, which unlike a context's handle is never reused.
  std::map<unsigned long long, Function> functions;
  /// Each graph that has captured the kernel owns a copy of this, and may
  /// outlive the kernel.
  std::shared_ptr<char> graphToken = std::make_shared<char>();
};

/// A kernel in the context of a call's stream, where it is loaded on first use.
class KernelInContext {
public:
  KernelInContext(HistoCall &call, HistoKernel &kernel);

  int64_t getResidentBlocks(bool cooperative, int threads, int64_t sharedBytes,
                            int perSM);
  /// If the stream is being captured, notes that its graph holds the kernel.
  bool noteCapture();

  StreamContext context;
  /// Null if the call has failed. Only its occupancy ever changes.
  Function *function = nullptr;

private:
  bool check(Result result, const char *action) {
    return context.check(result, action);
  }
  bool loadLibrary();
  bool loadFunction(Function &fresh);

  const Driver *driver = context.driver;
  HistoCall &call;
  HistoKernel &kernel;
  LoadedKernel &loaded;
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

bool KernelInContext::loadLibrary() {
  const char *ptx = kernel.ptx;
  if (!*ptx)
    ptx = call.compile ? call.compile(call.compileData, &kernel) : nullptr;
  if (!ptx) {
    histoFail(&call, HistoCompileError, "there is no PTX for a kernel");
    return false;
  }
  Handle library;
  if (!check(driver->loadLibrary(&library, ptx, nullptr, nullptr, 0, nullptr,
                                 nullptr, 0),
             "load a kernel's PTX"))
    return false;
  loaded.library = library;
  return true;
}

bool KernelInContext::loadFunction(Function &fresh) {
  Handle handle;
  return context.countMultiprocessors(fresh.multiprocessors) &&
         context.query(fresh.cooperativeLaunch,
                       DeviceAttribute::CooperativeLaunch) &&
         context.query(fresh.maxSharedBytes,
                       DeviceAttribute::MaxSharedBytesPerBlockOptIn) &&
         check(driver->getKernel(&handle, loaded.library, kernel.name),
               "find a kernel") &&
         check(driver->getFunction(&fresh.handle, handle), "load a kernel") &&
         // histo's kernels have no static shared memory to take from this.
         check(driver->setFunctionAttribute(
                   fresh.handle, FunctionAttribute::MaxDynamicSharedBytes,
                   fresh.maxSharedBytes),
               "opt in to large shared memory");
}

KernelInContext::KernelInContext(HistoCall &call, HistoKernel &kernel)
    : context(call), call(call), kernel(kernel), loaded(getLoaded(kernel)) {
  unsigned long long id;
  if (!context.getId(id))
    return;
  std::scoped_lock lock(loaded.mutex);
  if (auto found = loaded.functions.find(id); found != loaded.functions.end()) {
    function = &found->second;
    return;
  }

  // Loading allocates, which would otherwise abort a graph capture.
  CaptureMode mode = CaptureMode::Relaxed;
  if (!context.enter() ||
      !check(driver->exchangeCaptureMode(&mode), "relax the capture mode"))
    return;
  Function fresh;
  bool isLoaded = (loaded.library || loadLibrary()) && loadFunction(fresh);
  if (check(driver->exchangeCaptureMode(&mode), "restore the capture mode") &&
      isLoaded)
    function = &(loaded.functions[id] = fresh);
}

int64_t KernelInContext::getResidentBlocks(bool cooperative, int threads,
                                           int64_t sharedBytes, int perSM) {
  if (!function || (cooperative && !function->cooperativeLaunch) ||
      sharedBytes > function->maxSharedBytes)
    return 0;
  std::scoped_lock lock(loaded.mutex);
  if (std::pair block(threads, sharedBytes); block != function->block) {
    int occupancy;
    if (!context.enter() ||
        !check(driver->getOccupancy(&occupancy, function->handle, threads,
                                    sharedBytes),
               "compute a kernel's occupancy"))
      return 0;
    function->block = block;
    function->occupancy = occupancy;
  }
  return int64_t{std::min(function->occupancy, perSM)} *
         function->multiprocessors;
}

bool KernelInContext::noteCapture() {
  constexpr int isActive = 1;
  constexpr unsigned noDestructorSync = 1, moveReference = 1;
  int status;
  Handle graph, object;
  if (!check(driver->getCaptureInfo(call.stream, &status, nullptr, &graph,
                                    nullptr, nullptr),
             "ask whether the stream is being captured"))
    return false;
  if (status != isActive)
    return true;
  using Token = std::shared_ptr<char>;
  auto token = std::make_unique<Token>(loaded.graphToken);
  auto destroy = [](void *copy) { delete static_cast<Token *>(copy); };
  if (!check(driver->createUserObject(&object, token.get(), destroy, 1,
                                      noDestructorSync),
             "tie a kernel to a graph"))
    return false;
  // The driver destroys it with the last graph or copy of the graph.
  std::ignore = token.release();
  return check(driver->giveUserObject(graph, object, 1, moveReference),
               "tie a kernel to a graph");
}

int64_t histoCountSMs(HistoCall *call) {
  int count = 0;
  return call->status == HistoSuccess &&
                 StreamContext(*call).countMultiprocessors(count)
             ? count
             : 1;
}

int64_t histoGetResidentBlocks(HistoCall *call, HistoKernel *kernel,
                               int32_t cooperative, int32_t threads,
                               int64_t sharedBytes, int32_t perSM) {
  return call->status == HistoSuccess
             ? KernelInContext(*call, *kernel)
                   .getResidentBlocks(cooperative, threads, sharedBytes, perSM)
             : 0;
}

void histoLaunch(HistoCall *call, HistoKernel *kernel, int32_t cooperative,
                 int32_t threads, int64_t sharedBytes, int64_t blocks,
                 void **arguments) {
  if (call->status != HistoSuccess)
    return;
  KernelInContext loaded(*call, *kernel);
  StreamContext &context = loaded.context;
  const Function *function = loaded.function;
  if (!function || call->queryOnly || call->isDryRun || !context.enter() ||
      !loaded.noteCapture())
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

int32_t histoIsKernelInGraph(HistoKernel *kernel) {
  return getLoaded(*kernel).graphToken.use_count() > 1;
}

void histoUnloadKernel(HistoKernel *kernel) {
  std::unique_ptr<LoadedKernel> loaded(
      static_cast<LoadedKernel *>(kernel->loaded));
  kernel->loaded = nullptr;
  if (!loaded || !loaded->library)
    return;
  HistoCall ignored{};
  const Driver *driver = Driver::get(ignored);
  // Unloading frees memory, which would otherwise abort a graph capture.
  CaptureMode mode = CaptureMode::Relaxed;
  bool isRelaxed = driver->exchangeCaptureMode(&mode) == 0;
  driver->unloadLibrary(loaded->library);
  if (isRelaxed)
    driver->exchangeCaptureMode(&mode);
}
