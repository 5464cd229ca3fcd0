//===- StreamContext.h - The CUDA context of a call's stream ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_RUNTIME_STREAMCONTEXT_H
#define HISTO_LIB_RUNTIME_STREAMCONTEXT_H

#include "histo/Runtime/Driver.h"

namespace mlir::histo::cuda {

/// Its methods return false once the call has failed.
class StreamContext {
public:
  explicit StreamContext(HistoCall &call)
      : driver(call.status == HistoSuccess ? Driver::get(call) : nullptr),
        call(call) {
    if (driver)
      check(findContext(), "find the CUDA context of the stream");
  }
  StreamContext(const StreamContext &) = delete;
  StreamContext &operator=(const StreamContext &) = delete;
  ~StreamContext() {
    if (entered)
      check(driver->popContext(&context), "leave the CUDA context");
  }

  /// Makes the context current for as long as this lives.
  bool enter() {
    if (!entered && call.status == HistoSuccess)
      entered = check(driver->pushContext(context), "enter the CUDA context");
    return call.status == HistoSuccess;
  }

  bool getId(unsigned long long &id) {
    return call.status == HistoSuccess &&
           check(driver->getContextId(context, &id),
                 "identify the CUDA context");
  }

  /// Enters the context, and finds its device.
  bool getDevice(int &device) {
    return enter() &&
           check(driver->getContextDevice(&device), "find the device");
  }

  bool query(int &value, DeviceAttribute attribute) {
    int device;
    return getDevice(device) &&
           check(driver->getDeviceAttribute(&value, attribute, device),
                 "query the device");
  }

  /// The SMs that the stream's kernels run on.
  bool countMultiprocessors(int &count) {
    Handle green = nullptr;
    if (driver->getStreamGreenContext &&
        !check(driver->getStreamGreenContext(call.stream, &green),
               "find the green context of the stream"))
      return false;
    if (!green)
      return query(count, DeviceAttribute::MultiprocessorCount);
    Resource resource{};
    check(driver->getContextResource(context, &resource,
                                     ResourceType::Multiprocessors),
          "query the green context");
    count = static_cast<int>(resource.multiprocessors);
    return call.status == HistoSuccess;
  }

  bool check(Result result, const char *action) {
    return driver->check(call, result, action);
  }

  const Driver *const driver;

private:
  Result findContext() {
    Result result = driver->getStreamContext(call.stream, &context);
    // CUDA 12 does not answer for a stream that a green context made.
    if (result != kNotSupported || !driver->getStreamGreenContext)
      return result;
    Handle green;
    result = driver->getStreamGreenContext(call.stream, &green);
    return result ? result : driver->convertGreenContext(&context, green);
  }

  HistoCall &call;
  Handle context = nullptr;
  bool entered = false;
};

} // namespace mlir::histo::cuda

#endif // HISTO_LIB_RUNTIME_STREAMCONTEXT_H
