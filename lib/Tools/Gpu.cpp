//===- Gpu.cpp - The GPU that tools and tests run on ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Tools/Gpu.h"

#include "histo/Compiler/DeviceChip.h"

using namespace mlir::histo;

std::optional<Gpu> Gpu::open(HistoCall &call) {
  const cuda::Driver *driver = cuda::Driver::get(call);
  if (!driver)
    return std::nullopt;
  auto check = [&](cuda::Result result) {
    return driver->check(call, result, "open the GPU");
  };
  int device;
  char name[256];
  cuda::Handle context;
  if (!check(driver->getDevice(&device, 0)) ||
      !check(driver->getDeviceName(name, sizeof(name), device)))
    return std::nullopt;
  std::string chip = getDeviceChip(*driver, device, call);
  if (chip.empty() || !check(driver->retainPrimaryContext(&context, device)) ||
      !check(driver->pushContext(context)))
    return std::nullopt;

  Gpu gpu;
  gpu.name = name;
  gpu.chip = chip;
  gpu.driver = driver;
  return gpu;
}

Gpu::Memory Gpu::allocate(size_t bytes, HistoCall &call) const {
  void *data;
  if (call.status != HistoSuccess || bytes == 0 ||
      !driver->check(call, driver->allocate(&data, bytes),
                     "allocate GPU memory"))
    return nullptr;
  return {data, driver->free};
}

void Gpu::upload(void *to, const void *from, size_t bytes,
                 HistoCall &call) const {
  if (call.status == HistoSuccess && bytes != 0)
    driver->check(call, driver->copyToDevice(to, from, bytes),
                  "copy to the GPU");
}

void Gpu::download(void *to, const void *from, size_t bytes,
                   HistoCall &call) const {
  if (call.status == HistoSuccess && bytes != 0)
    driver->check(call, driver->copyToHost(to, from, bytes),
                  "copy from the GPU");
}
