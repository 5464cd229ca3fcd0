//===- Tuning.h - The constants that the planner goes by ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TUNING_H
#define HISTO_LIB_PLANNING_TUNING_H

#include <cstdint>

/// Chosen on an H100 with histo-bench; those without a figure were checked at
/// their value, not swept. Other chips use the same values. A constant that
/// only one tier uses is in its model.
namespace mlir::histo::tuning {

/// Threads on an SM. Twice as many read no faster, and flush twice as much.
constexpr int64_t kThreads = 1024;
/// With 1,024 threads each has 64 registers, which the longest kernels
/// overflow. This many have 80.
constexpr int64_t kRoomyThreads = 768;
/// Several small blocks on an SM hide each other's clearing and merging.
constexpr int64_t kBatchThreads = 256;

/// For each thread. 32 and 64 are up to 1% slower; 128 spill registers.
constexpr int64_t kBytesInFlight = 48;
/// Narrow loads need more of them in flight.
constexpr int64_t kElementsInFlight = 8;

/// One copy for each lane: bytes then count at read speed on any data.
constexpr int64_t kByteReplicas = 32;

/// The `fill` that leaves a quarter of the SMs to the kernels of other streams.
constexpr int64_t kSharingFill = 75;
/// With this `fill`, a block that has to wait for an SM is only half as long.
constexpr int64_t kTwoWavesFill = 200;
/// Up to this much input, the SMs that are left idle cost less than another
/// launch and a second flush of the counters.
constexpr int64_t kSharingBytes = 64 << 20;

/// The shape of the kernels that only clear or merge the bins.
constexpr int64_t kBinThreads = 256, kBinsPerThread = 4;
/// The private copies that a thread of the merge has loads in flight for.
constexpr int64_t kCopiesInFlight = 8;

/// With fewer samples for each bin, clearing and rounding a copy of its sum in
/// f64 would take a large part of the time.
constexpr int64_t kWideSamplesPerBin = 4;

} // namespace mlir::histo::tuning

#endif // HISTO_LIB_PLANNING_TUNING_H
