//===- Driver.cpp - A stand-in for the CUDA driver ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// It has one device and one context, loads kernels as IR in place of PTX, and
// runs each launch before it returns.
//
//===----------------------------------------------------------------------===//

#include "histo/Runtime/Driver.h"
#include "Lowering.h"
#include "Machine.h"

#include "llvm/ADT/StringMap.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <mutex>

using namespace mlir::histo::cuda;
using namespace simulator;

namespace {
struct Function {
  Kernel kernel;
  uint64_t contextId;
};

/// It also stands for its one kernel.
struct Library {
  Kernel kernel;
  std::list<Function> functions = {};
};
} // namespace

static Device device;
static Allocations allocations;
static std::mutex mutex;
static thread_local std::string lastError;

static Result fail(std::string message) {
  constexpr Result launchFailed = 719;
  lastError = std::move(message);
  return launchFailed;
}

/// The outcome of a call that fails only if a test wants it to. One that undoes
/// something has done so by then, as nothing else could.
static Result injectFault(const char *function = __builtin_FUNCTION()) {
  if (device.callsBeforeFault < 0)
    return 0;
  if (device.callsBeforeFault-- != 0)
    return 0;
  return fail(std::string("injected fault in ") + function);
}

/// The same for a call with an output.
template <typename T, typename Value>
static Result give(T *output, Value value,
                   const char *function = __builtin_FUNCTION()) {
  Result result = injectFault(function);
  if (result == 0)
    *output = value;
  return result;
}

static int getOccupancy(int64_t threads, int64_t sharedBytes) {
  return std::min(device.threadsPerSM / threads,
                  device.sharedBytes / std::max<int64_t>(sharedBytes, 1));
}

static Result launch(Handle function, unsigned blocks, unsigned threads,
                     unsigned sharedBytes, void **arguments, bool cooperative) {
  std::scoped_lock lock(mutex);
  if (Result result = injectFault("cuLaunchKernel"))
    return result;
  if (static_cast<Function *>(function)->contextId != device.contextId)
    return fail("the function is of another context");
  int64_t resident = int64_t{getOccupancy(threads, sharedBytes)} *
                     (device.greenMultiprocessors ? device.greenMultiprocessors
                                                  : device.multiprocessors);
  if (blocks == 0 || resident == 0 ||
      (cooperative && (!device.cooperativeLaunch || blocks > resident)))
    return fail("the device cannot launch this grid");
  resident -=
      int64_t{getOccupancy(threads, sharedBytes)} * device.heldMultiprocessors;
  if (resident < (cooperative ? blocks : 1))
    return fail("the launch waits for the SMs that another kernel holds");
  const Kernel &kernel = static_cast<Function *>(function)->kernel;
  std::string fault = run(
      {kernel.entry, std::vector(arguments, arguments + kernel.numArguments),
       blocks, threads, sharedBytes, resident, cooperative},
      allocations, device.seed++);
  return fault.empty() ? 0 : fail(fault);
}

extern "C" {
// Declared from the runtime's own list, so that the two cannot disagree.
#define HISTO_DECLARE(member, symbol, ...)                                     \
  HISTO_EXPORT Result symbol(__VA_ARGS__);
HISTO_DRIVER_FUNCTIONS(HISTO_DECLARE)
HISTO_GREEN_FUNCTIONS(HISTO_DECLARE)

HISTO_EXPORT Device *simulatorGetDevice() { return &device; }
HISTO_EXPORT int64_t simulatorCountAllocations() { return allocations.size(); }

Result cuInit(unsigned) { return injectFault(); }
Result cuGetErrorString(Result, const char **text) {
  return give(text, lastError.c_str());
}
Result cuDeviceGet(int *number, int) { return give(number, 0); }
Result cuDevicePrimaryCtxRetain(Handle *context, int) {
  return give(context, &device);
}
Result cuCtxPushCurrent_v2(Handle) {
  std::scoped_lock lock(mutex);
  return give(&device.contextDepth, device.contextDepth + 1);
}
Result cuCtxPopCurrent_v2(Handle *context) {
  std::scoped_lock lock(mutex);
  --device.contextDepth;
  return give(context, &device);
}
Result cuCtxGetDevice(int *number) { return give(number, 0); }
Result cuCtxGetId(Handle, unsigned long long *id) {
  return give(id, device.contextId);
}
Result cuStreamGetCtx(Handle, Handle *context) {
  return device.greenMultiprocessors ? kNotSupported : give(context, &device);
}
Result cuStreamGetGreenCtx(Handle, Handle *green) {
  return give(green, device.greenMultiprocessors ? &device : nullptr);
}
Result cuCtxFromGreenCtx(Handle *context, Handle green) {
  return give(context, green);
}
Result cuCtxGetDevResource(Handle, Resource *resource, ResourceType) {
  return give(&resource->multiprocessors, device.greenMultiprocessors);
}
Result cuThreadExchangeStreamCaptureMode(CaptureMode *mode) {
  std::scoped_lock lock(mutex);
  Result result = injectFault();
  bool relaxes = *mode == CaptureMode::Relaxed;
  if (result != 0 && relaxes)
    return result;
  *mode = static_cast<CaptureMode>(0); // The driver's default.
  device.relaxedThreads += relaxes ? 1 : -1;
  return result;
}

Result cuDeviceGetName(char *name, int size, int) {
  std::snprintf(name, size, "simulator");
  return 0;
}

Result cuDeviceGetAttribute(int *value, DeviceAttribute attribute, int) {
  switch (attribute) {
  case DeviceAttribute::MultiprocessorCount:
    return give(value, device.multiprocessors);
  case DeviceAttribute::ComputeCapabilityMajor:
    return give(value, 9);
  case DeviceAttribute::ComputeCapabilityMinor:
    return give(value, 0);
  case DeviceAttribute::CooperativeLaunch:
    return give(value, device.cooperativeLaunch);
  case DeviceAttribute::MaxSharedBytesPerBlockOptIn:
    return give(value, device.sharedBytes);
  case DeviceAttribute::MemoryPoolsSupported:
    return give(value, device.memoryPools);
  }
  return fail("unknown attribute");
}

Result cuLibraryLoadData(Handle *library, const void *text, void *, void **,
                         unsigned, void *, void **, unsigned) {
  std::scoped_lock lock(mutex);
  if (Result result = injectFault())
    return result;
  // Many tests load the same kernels.
  static auto &compiled = *new llvm::StringMap<Kernel>;
  llvm::StringRef source = static_cast<const char *>(text);
  if (!compiled.contains(source)) {
    llvm::Expected<Kernel> kernel = compile(source);
    if (!kernel)
      return fail(llvm::toString(kernel.takeError()));
    compiled[source] = *kernel;
  }
  *library = new Library{compiled[source]};
  ++device.libraries;
  return 0;
}

Result cuLibraryUnload(Handle library) {
  std::scoped_lock lock(mutex);
  delete static_cast<Library *>(library);
  --device.libraries;
  return 0;
}

Result cuLibraryGetKernel(Handle *kernel, Handle library, const char *) {
  return give(kernel, library);
}
Result cuKernelGetFunction(Handle *function, Handle kernel) {
  auto &library = *static_cast<Library *>(kernel);
  return give(function, &library.functions.emplace_back(
                            Function{library.kernel, device.contextId}));
}
Result cuFuncSetAttribute(Handle, FunctionAttribute, int) {
  return injectFault();
}

Result cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Handle,
                                                   int threads,
                                                   size_t sharedBytes) {
  return give(blocks, getOccupancy(threads, sharedBytes));
}

Result cuLaunchKernel(Handle function, unsigned blocks, unsigned, unsigned,
                      unsigned threads, unsigned, unsigned,
                      unsigned sharedBytes, Handle, void **arguments, void **) {
  return launch(function, blocks, threads, sharedBytes, arguments,
                /*cooperative=*/false);
}

Result cuLaunchCooperativeKernel(Handle function, unsigned blocks, unsigned,
                                 unsigned, unsigned threads, unsigned, unsigned,
                                 unsigned sharedBytes, Handle,
                                 void **arguments) {
  return launch(function, blocks, threads, sharedBytes, arguments,
                /*cooperative=*/true);
}

Result cuMemAlloc_v2(void **data, size_t bytes) {
  std::scoped_lock lock(mutex);
  if (Result result = injectFault())
    return result;
  *data = std::memset(std::malloc(bytes), kPoison, bytes);
  allocations[reinterpret_cast<uintptr_t>(*data)] = bytes;
  return 0;
}

Result cuMemHostAlloc(void **data, size_t bytes, unsigned) {
  return cuMemAlloc_v2(data, bytes);
}

Result cuMemFree_v2(void *data) {
  std::scoped_lock lock(mutex);
  if (!allocations.erase(reinterpret_cast<uintptr_t>(data)))
    return fail("this memory is not allocated");
  std::free(data);
  return injectFault();
}

Result cuMemAllocAsync(void **data, size_t bytes, Handle) {
  return device.memoryPools ? cuMemAlloc_v2(data, bytes) : kNotSupported;
}
Result cuMemFreeAsync(void *data, Handle) { return cuMemFree_v2(data); }

Result cuMemsetD32Async(void *words, unsigned value, size_t count, Handle) {
  std::fill_n(static_cast<unsigned *>(words), count, value);
  return injectFault();
}

Result cuMemcpyHtoD_v2(void *to, const void *from, size_t bytes) {
  std::memcpy(to, from, bytes);
  return 0;
}

Result cuStreamIsCapturing(Handle, int *status) {
  return give(status, device.isCapturing);
}

Result cuStreamGetCaptureInfo_v2(Handle, int *status, uint64_t *, Handle *graph,
                                 const Handle **, size_t *) {
  *graph = &device;
  return give(status, device.isCapturing);
}

Result cuUserObjectCreate(Handle *object, void *data, void (*destroy)(void *),
                          unsigned, unsigned) {
  device.graph.emplace_back(data, destroy);
  return give(object, data);
}

Result cuGraphRetainUserObject(Handle, Handle, unsigned, unsigned) {
  return injectFault();
}

Result cuStreamSynchronize(Handle) {
  ++device.waits;
  return injectFault();
}

Result cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t bytes, Handle) {
  std::memcpy(to, from, bytes);
  return injectFault();
}

Result cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) {
  return cuMemcpyHtoD_v2(to, from, bytes);
}
}
