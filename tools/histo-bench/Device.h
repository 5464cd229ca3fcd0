//===- Device.h - The benchmark's CUDA code -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_DEVICE_H
#define HISTO_TOOLS_HISTO_BENCH_DEVICE_H

#include "Case.h"

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>

namespace bench {

/// Exits with a message unless `result` is success.
void check(cudaError_t result);

using Memory = std::shared_ptr<void>;
Memory allocate(size_t bytes);

/// Queues some work on a stream.
using Work = std::function<void(cudaStream_t)>;

/// The median microseconds that `work` takes, after it has warmed up.
double measure(const Work &work, bool fromGraph);

/// The job's samples. They are the same on every run.
Memory makeInput(const Job &job);

/// The right counts, from code that shares nothing with histo or CUB.
std::vector<uint64_t> countReference(const Job &job, const void *input);

struct CubCall {
  Work work;
  /// The job as CUB does it, which has one rule for floats.
  Job job;
};
CubCall prepareCub(const Job &job, const void *input, void *counts);

/// Kernels of several shapes that read the input and do nothing else.
std::vector<Work> prepareReads(const Job &job, const void *input);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_DEVICE_H
