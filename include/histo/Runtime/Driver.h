//===- Driver.h - The CUDA driver, opened at run time ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_RUNTIME_DRIVER_H
#define HISTO_RUNTIME_DRIVER_H

// Declares the part of the driver's ABI that histo uses, so that building needs
// no CUDA toolkit.

#include "histo-c/Runtime.h"

#include <cstddef>
#include <cstdint>
#include <string>

namespace mlir::histo::cuda {

using Result = int;
constexpr Result kNotSupported = 801;

/// A context, stream, library, kernel or function.
using Handle = void *;

enum class DeviceAttribute {
  MultiprocessorCount = 16,
  ComputeCapabilityMajor = 75,
  ComputeCapabilityMinor = 76,
  CooperativeLaunch = 95,
  MaxSharedBytesPerBlockOptIn = 97,
  MemoryPoolsSupported = 115,
};
enum class FunctionAttribute { MaxDynamicSharedBytes = 8 };
enum class CaptureMode { Relaxed = 2 };
enum class ResourceType { Multiprocessors = 1 };

/// A CUdevResource, with only the field that histo reads.
struct alignas(8) Resource {
  char before[96];
  unsigned multiprocessors;
  char after[44];
};

/// Invokes X(member, symbol, parameter types...) for each driver function.
// clang-format off
#define HISTO_DRIVER_FUNCTIONS(X)                                              \
  X(init, cuInit, unsigned)                                                    \
  X(getErrorString, cuGetErrorString, Result, const char **)                   \
  X(getDevice, cuDeviceGet, int *, int)                                        \
  X(getDeviceName, cuDeviceGetName, char *, int, int)                          \
  X(getDeviceAttribute, cuDeviceGetAttribute, int *, DeviceAttribute, int)     \
  X(retainPrimaryContext, cuDevicePrimaryCtxRetain, Handle *, int)             \
  X(pushContext, cuCtxPushCurrent_v2, Handle)                                  \
  X(popContext, cuCtxPopCurrent_v2, Handle *)                                  \
  X(getContextDevice, cuCtxGetDevice, int *)                                   \
  X(getContextId, cuCtxGetId, Handle, unsigned long long *)                    \
  X(getStreamContext, cuStreamGetCtx, Handle, Handle *)                        \
  X(exchangeCaptureMode, cuThreadExchangeStreamCaptureMode, CaptureMode *)     \
  X(loadLibrary, cuLibraryLoadData, Handle *, const void *, void *, void **,   \
    unsigned, void *, void **, unsigned)                                       \
  X(unloadLibrary, cuLibraryUnload, Handle)                                    \
  X(getKernel, cuLibraryGetKernel, Handle *, Handle, const char *)             \
  X(getFunction, cuKernelGetFunction, Handle *, Handle)                        \
  X(setFunctionAttribute, cuFuncSetAttribute, Handle, FunctionAttribute, int)  \
  X(getOccupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, Handle,  \
    int, size_t)                                                               \
  X(launch, cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned,    \
    unsigned, unsigned, unsigned, Handle, void **, void **)                    \
  X(launchCooperative, cuLaunchCooperativeKernel, Handle, unsigned, unsigned,  \
    unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void **)         \
  X(allocate, cuMemAlloc_v2, void **, size_t)                                  \
  X(allocateOnHost, cuMemHostAlloc, void **, size_t, unsigned)                  \
  X(free, cuMemFree_v2, void *)                                                \
  X(allocateOnStream, cuMemAllocAsync, void **, size_t, Handle)                \
  X(freeOnStream, cuMemFreeAsync, void *, Handle)                              \
  X(fillOnStream, cuMemsetD32Async, void *, unsigned, size_t, Handle)          \
  X(copyToDevice, cuMemcpyHtoD_v2, void *, const void *, size_t)               \
  X(copyToHost, cuMemcpyDtoH_v2, void *, const void *, size_t)                 \
  X(getCaptureStatus, cuStreamIsCapturing, Handle, int *)                      \
  X(getCaptureInfo, cuStreamGetCaptureInfo_v2, Handle, int *, uint64_t *,      \
    Handle *, const Handle **, size_t *)                                       \
  X(createUserObject, cuUserObjectCreate, Handle *, void *, void (*)(void *),  \
    unsigned, unsigned)                                                        \
  X(giveUserObject, cuGraphRetainUserObject, Handle, Handle, unsigned,         \
    unsigned)                                                                  \
  X(synchronize, cuStreamSynchronize, Handle)                                  \
  X(copyToHostOnStream, cuMemcpyDtoHAsync_v2, void *, const void *, size_t,    \
    Handle)

/// The same for green contexts, each of which has some of a device's SMs. These
/// are null before CUDA 12.4.
#define HISTO_GREEN_FUNCTIONS(X)                                               \
  X(getStreamGreenContext, cuStreamGetGreenCtx, Handle, Handle *)              \
  X(convertGreenContext, cuCtxFromGreenCtx, Handle *, Handle)                  \
  X(getContextResource, cuCtxGetDevResource, Handle, Resource *, ResourceType)
// clang-format on

struct HISTO_EXPORT Driver {
  /// Opens and initialises the driver on first use. If that fails, fails `call`
  /// and returns null.
  static const Driver *get(HistoCall &call);

  /// Returns whether `result` is success; if not, fails `call` with a message
  /// that says what could not be done.
  bool check(HistoCall &call, Result result, const char *action) const;

  /// 90 for 9.0, or 0 after failing `call`.
  int getComputeCapability(HistoCall &call, int device) const;

#define HISTO_DECLARE(member, symbol, ...) Result (*member)(__VA_ARGS__);
  HISTO_DRIVER_FUNCTIONS(HISTO_DECLARE)
  HISTO_GREEN_FUNCTIONS(HISTO_DECLARE)
#undef HISTO_DECLARE
};

} // namespace mlir::histo::cuda

#endif // HISTO_RUNTIME_DRIVER_H
