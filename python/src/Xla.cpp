//===- Xla.cpp - Programs as XLA custom calls -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Xla.h"

#include "Program.h"
#include "xla/ffi/api/ffi.h"

namespace ffi = xla::ffi;
using namespace histo::python;

static ffi::Error run(int device, void *stream,
                      const std::function<void *(int64_t)> &allocate,
                      ffi::RemainingArgs inputs, ffi::RemainingRets results,
                      ffi::Dictionary attributes) {
  // A call has descriptors, or else a function in IR.
  auto kind = attributes.get<ffi::Span<const uint8_t>>("kind");
  auto source = attributes.get<std::string_view>("source");
  auto function = attributes.get<std::string_view>("function");
  auto plan = attributes.get<std::string_view>("plan");
  auto words = attributes.get<ffi::Span<const int64_t>>("words");
  if (!words || (!kind && (!source || !function || !plan)))
    return ffi::Error::InvalidArgument("histo: the call lacks an attribute");

  std::vector<void *> arrays;
  arrays.reserve(inputs.size() + results.size());
  for (size_t i = 0; i < inputs.size(); ++i)
    arrays.push_back(inputs.get<ffi::AnyBuffer>(i)->untyped_data());
  for (size_t i = 0; i < results.size(); ++i)
    arrays.push_back((*results.get<ffi::AnyBuffer>(i))->untyped_data());
  HistoCall call{};
  call.stream = stream;
  call.markFaults = !attributes.contains("is_checked");
  try {
    std::shared_ptr<const Program> program =
        kind ? findProgram({reinterpret_cast<const char *>(kind->begin()),
                            kind->size()},
                           device)
             : std::make_shared<const Program>(
                   Source{std::string(*source), /*isDescribed=*/false}, device,
                   std::string(*function), std::string(*plan),
                   /*explain=*/false);
    program->run(arrays, {words->begin(), words->end()}, call, allocate);
  } catch (const std::exception &error) {
    return ffi::Error::InvalidArgument(std::string("histo: ") + error.what());
  }
  return ffi::Error::Success();
}

static ffi::Error runOnCpu(ffi::RemainingArgs inputs,
                           ffi::RemainingRets results,
                           ffi::Dictionary attributes) {
  return run(kCpu, nullptr, nullptr, inputs, results, attributes);
}

static ffi::Error runOnCuda(int32_t device, void *stream,
                            ffi::ScratchAllocator scratch,
                            ffi::RemainingArgs inputs,
                            ffi::RemainingRets results,
                            ffi::Dictionary attributes) {
  auto allocate = [&](int64_t bytes) {
    std::optional<void *> memory = scratch.Allocate(bytes, kScratchAlignment);
    if (!memory)
      throw std::runtime_error("out of memory for scratch");
    return *memory;
  };
  return run(device, stream, allocate, inputs, results, attributes);
}

XLA_FFI_DEFINE_HANDLER(
    cpuHandler, runOnCpu,
    ffi::Ffi::Bind().RemainingArgs().RemainingRets().Attrs());
XLA_FFI_DEFINE_HANDLER(cudaHandler, runOnCuda,
                       ffi::Ffi::Bind()
                           .Ctx<ffi::DeviceOrdinal>()
                           .Ctx<ffi::PlatformStream<void *>>()
                           .Ctx<ffi::ScratchAllocator>()
                           .RemainingArgs()
                           .RemainingRets()
                           .Attrs());

void *histo::python::getXlaCpuHandler() {
  return reinterpret_cast<void *>(cpuHandler);
}

void *histo::python::getXlaCudaHandler() {
  return reinterpret_cast<void *>(cudaHandler);
}
