//===- Device.h - What tests can set of the simulated GPU -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TEST_SIMULATOR_DEVICE_H
#define HISTO_TEST_SIMULATOR_DEVICE_H

#include <cstdint>
#include <memory>
#include <vector>

namespace simulator {

/// By default, an H100 with few SMs. A kernel sees the limits as they were when
/// it was loaded.
struct Device {
  int multiprocessors = 4;
  /// The SMs that another stream's kernel has, until the test ends.
  int heldMultiprocessors = 0;
  int threadsPerSM = 2048;
  int sharedBytes = 227 * 1024;
  bool cooperativeLaunch = true;
  bool memoryPools = true;
  bool isCapturing = false;
  /// What the captured graph owns. Clearing it stands for destroying that.
  std::vector<std::shared_ptr<void>> graph;
  /// Unless it is 0, streams are those of a green context with so many SMs, and
  /// are treated as CUDA 12 treats them.
  int greenMultiprocessors = 0;
  /// Decides the schedule of the next launch, which then increments it.
  uint64_t seed = 0;
  /// Changing it stands for destroying the context, and making another.
  uint64_t contextId = 1;
  /// Unless it is negative, so many calls succeed, and then one fails.
  int64_t callsBeforeFault = -1;

  /// What calls have taken and not yet given back.
  int libraries = 0, contextDepth = 0, relaxedThreads = 0;
  /// How often the host has waited for a stream.
  int waits = 0;
};

/// The stand-in driver exports these.
constexpr const char *kGetDevice = "simulatorGetDevice";
using GetDevice = Device *();
constexpr const char *kCountAllocations = "simulatorCountAllocations";
using CountAllocations = int64_t();

} // namespace simulator

#endif // HISTO_TEST_SIMULATOR_DEVICE_H
