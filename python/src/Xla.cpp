//===- Xla.cpp - Programs as XLA custom calls -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Module.h"

#include "Program.h"
#include "xla/ffi/api/ffi.h"

#include <map>
#include <mutex>

namespace ffi = xla::ffi;
using namespace histo::python;

/// XLA passes the source with every call, so this keeps a few programs at hand.
static std::shared_ptr<const Program>
findProgram(std::string_view source, const Program::Options &options) {
  constexpr size_t mostPrograms = 256;
  using Key = std::tuple<int, uint64_t, std::string, std::string, std::string>;
  static std::mutex mutex;
  // Never destroyed, since other threads may be running at exit.
  static auto &programs =
      *new std::map<Key, std::shared_ptr<const Program>, std::less<>>;
  auto key = std::tie(options.device, options.scratchLimit, options.function,
                      options.plan, source);
  std::unique_lock lock(mutex);
  if (auto found = programs.find(key); found != programs.end())
    return found->second;
  lock.unlock();
  auto program = std::make_shared<const Program>(std::string(source), options);
  lock.lock();
  // The caches of the C API soon give back those that are still in use.
  if (programs.size() >= mostPrograms)
    programs.clear();
  return programs.emplace(Key(key), program).first->second;
}

static ffi::Error run(int device, void *stream,
                      const std::function<void *(int64_t)> &allocate,
                      ffi::RemainingArgs inputs, ffi::RemainingRets results,
                      ffi::Dictionary attributes) {
  auto source = attributes.get<std::string_view>("source");
  auto function = attributes.get<std::string_view>("function");
  auto plan = attributes.get<std::string_view>("plan");
  auto scratchLimit = attributes.get<int64_t>("scratch_limit");
  auto faults = attributes.get<int64_t>("faults");
  auto words = attributes.get<ffi::Span<const int64_t>>("words");
  if (!source || !function || !plan || !scratchLimit || !faults || !words)
    return ffi::Error::InvalidArgument("histo: the call lacks an attribute");

  std::vector<void *> arrays;
  arrays.reserve(inputs.size() + results.size());
  for (size_t i = 0; i < inputs.size(); ++i)
    arrays.push_back(inputs.get<ffi::AnyBuffer>(i)->untyped_data());
  for (size_t i = 0; i < results.size(); ++i)
    arrays.push_back((*results.get<ffi::AnyBuffer>(i))->untyped_data());
  HistoCall call{};
  call.stream = stream;
  try {
    findProgram(*source, {device, std::string(*function), std::string(*plan),
                          static_cast<uint64_t>(*scratchLimit)})
        ->run(arrays, {words->begin(), words->end()}, call,
              static_cast<Faults>(*faults), allocate);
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
    std::optional<void *> memory = scratch.Allocate(bytes, /*alignment=*/16);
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

void histo::python::defineXlaHandlers(nanobind::module_ &module) {
  module.attr("XLA_ON_CPU") =
      nanobind::capsule(reinterpret_cast<void *>(cpuHandler));
  module.attr("XLA_ON_CUDA") =
      nanobind::capsule(reinterpret_cast<void *>(cudaHandler));
}
