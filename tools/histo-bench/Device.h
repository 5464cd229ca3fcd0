//===- Device.h - The benchmark's CUDA code -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_DEVICE_H
#define HISTO_TOOLS_HISTO_BENCH_DEVICE_H

#include "Shapes.h"

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <vector>

namespace bench {

/// Exits with a message unless `result` is success.
void check(cudaError_t result);

using Memory = std::shared_ptr<void>;
Memory allocate(size_t bytes);

template <typename T>
T *get(const Memory &memory) {
  return static_cast<T *>(memory.get());
}

int countSMs();

/// Queues some work on a stream.
using Work = std::function<void(cudaStream_t)>;

/// The median microseconds that `work` takes, after it has warmed up.
double measure(const Work &work, bool fromGraph);

/// The arrays of a job. The weights and the mask follow the samples, and the
/// outputs each other.
struct Buffers {
  void *getWeights(const Job &job, int64_t output = 0) const {
    return get<char>(input) + job.elements * getSampleBytes(job) +
           output * job.getWeightsEach() * job.countBytes;
  }
  bool *getMask(const Job &job) const {
    return job.isMasked ? static_cast<bool *>(getWeights(job, job.weights))
                        : nullptr;
  }

  Memory input, edges, counts;
};

/// Fills in the edges, if the job has any.
Buffers makeBuffers(const Job &job);

/// Makes the job's samples. They are the same on every run.
void fillInput(const Job &job, const Aim &aim, const Buffers &buffers);

/// The sum of a bin's updates, and of the squares of its weights.
struct Total {
  double sum, squares;
};

/// The right totals, from code that shares nothing with histo or CUB. CUB has
/// an open upper bound, and one rule for even bins.
Memory computeReference(const Job &job, const Buffers &buffers, bool asCub);
bool matches(const Job &job, const Buffers &buffers, const Memory &reference);

/// Each is null if that peer has no call for the job, or was not installed.
Work prepareCub(const Job &job, const Buffers &buffers);
Work prepareNewestCub(const Job &job, const Buffers &buffers);
Work prepareRaft(const Job &job, const Buffers &buffers);
/// Clears the output, and has a thread for each sample add to it.
Work prepareAtomic(const Job &job, const Buffers &buffers);

/// histo itself, called as CUB is. The job must be one of the suite
/// `cub-sweep`.
Work prepareDeviceHistogram(const Job &job, const Buffers &buffers);

/// A kernel on another stream holds so many SMs, until the result is dropped.
std::shared_ptr<void> holdSMs(int count);

/// The microseconds of the fastest of several kernels that only read memory.
double measureRead(const Memory &memory, int64_t bytes, bool fromGraph);

template <typename T>
Memory upload(const std::vector<T> &values) {
  Memory memory = allocate(values.size() * sizeof(T));
  check(cudaMemcpy(memory.get(), values.data(), values.size() * sizeof(T),
                   cudaMemcpyHostToDevice));
  return memory;
}

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_DEVICE_H
