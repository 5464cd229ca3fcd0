//===- Machine.h - Run a grid of threads as fibers --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TEST_SIMULATOR_MACHINE_H
#define HISTO_TEST_SIMULATOR_MACHINE_H

#include "Device.h"

#include <map>
#include <string>
#include <vector>

namespace simulator {

/// Every byte of memory that nothing has written.
constexpr char kPoison = 0x35;

/// The scalars that a kernel takes after its own.
constexpr size_t kExtraArguments = 7;

/// The size of each allocation of device memory, by its address.
using Allocations = std::map<uintptr_t, size_t>;

struct Launch {
  /// Takes a pointer to each argument, and then to the block's shared memory as
  /// a memref, the thread's number and the block's.
  void (*kernel)(void **);
  std::vector<void *> arguments;
  int64_t blocks, threads, sharedBytes;
  /// The blocks that run at once.
  int64_t residentBlocks;
  bool cooperative;
};

/// Returns the first fault, or nothing. Only one launch may run at a time.
std::string run(const Launch &launch, const Allocations &memory, uint64_t seed);

/// What lowered kernels call, with 64-bit integers in and out.
std::map<std::string, void *> getIntrinsics();

} // namespace simulator

#endif // HISTO_TEST_SIMULATOR_MACHINE_H
