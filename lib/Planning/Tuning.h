//===- Tuning.h - The constants that the planner goes by ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TUNING_H
#define HISTO_LIB_PLANNING_TUNING_H

#include <cstdint>

/// Measured on an H100 with histo-bench. Other chips use the same values.
namespace mlir::histo::tuning {

constexpr int64_t kThreads = 1024;

constexpr int64_t kLoadsInFlight = 4;

constexpr int64_t kSingleBlockBytes = 32768;

constexpr int64_t kByteReplicas = 32;

constexpr int64_t kUnreplicatedSamples = 1 << 22;

} // namespace mlir::histo::tuning

#endif // HISTO_LIB_PLANNING_TUNING_H
