//===- Driver.cpp - The CUDA driver, opened at run time -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Runtime/Driver.h"

#include <atomic>
#include <dlfcn.h>
#include <mutex>

using namespace mlir::histo::cuda;

static std::string describe(const Driver &driver, Result result,
                            const char *action) {
  const char *text = nullptr;
  driver.getErrorString(result, &text);
  return std::string("cannot ") + action + ": " +
         (text ? text : "unknown error") + " (CUDA error " +
         std::to_string(result) + ")";
}

/// Returns why the driver cannot be used, or nothing.
static std::string open(Driver &driver) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return std::string("no CUDA driver: ") + dlerror();
#define HISTO_LOAD(member, symbol, ...)                                        \
  driver.member =                                                              \
      reinterpret_cast<decltype(driver.member)>(dlsym(library, #symbol));
#define HISTO_REQUIRE(member, symbol, ...)                                     \
  if (!driver.member)                                                          \
    return "the CUDA driver has no " #symbol "; histo needs CUDA 12 or later";
  HISTO_DRIVER_FUNCTIONS(HISTO_LOAD)
  HISTO_GREEN_FUNCTIONS(HISTO_LOAD)
  HISTO_DRIVER_FUNCTIONS(HISTO_REQUIRE)
#undef HISTO_REQUIRE
#undef HISTO_LOAD
  Result result = driver.init(0);
  return result ? describe(driver, result, "start the CUDA driver") : "";
}

const Driver *Driver::get(HistoCall &call) {
  static Driver driver;
  static std::atomic<bool> isOpen = false;
  static std::mutex mutex;
  if (isOpen)
    return &driver;
  // A failure is not kept, as a GPU that was busy may have become free.
  std::scoped_lock lock(mutex);
  std::string failure = isOpen ? "" : open(driver);
  isOpen = failure.empty();
  if (isOpen)
    return &driver;
  histoFail(&call, HistoDriverError, failure.c_str());
  return nullptr;
}

int Driver::getComputeCapability(HistoCall &call, int device) const {
  int major, minor;
  auto query = [&](int &value, DeviceAttribute attribute) {
    return check(call, getDeviceAttribute(&value, attribute, device),
                 "query the device");
  };
  return query(major, DeviceAttribute::ComputeCapabilityMajor) &&
                 query(minor, DeviceAttribute::ComputeCapabilityMinor)
             ? 10 * major + minor
             : 0;
}

bool Driver::check(HistoCall &call, Result result, const char *action) const {
  if (result != 0)
    histoFail(&call, HistoDriverError, describe(*this, result, action).c_str());
  return result == 0;
}
