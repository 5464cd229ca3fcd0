//===- Atomic.cu - What a user writes first -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Device.h"

using namespace bench;

template <typename Id, typename Total>
static __global__ void scatter(const Id *ids, const Total *weights,
                               int64_t count, Total *totals) {
  int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count)
    atomicAdd(&totals[ids[index]], weights ? weights[index] : 1);
}

template <typename Id, typename Total>
static Work prepare(const Job &job, const Buffers &buffers) {
  constexpr int threads = 256;
  return [=](cudaStream_t stream) {
    check(cudaMemsetAsync(buffers.counts.get(), 0, job.bins * sizeof(Total),
                          stream));
    scatter<<<(job.elements + threads - 1) / threads, threads, 0, stream>>>(
        get<const Id>(buffers.input),
        job.weights ? static_cast<Total *>(buffers.getWeights(job)) : nullptr,
        job.elements, get<Total>(buffers.counts));
  };
}

Work bench::prepareAtomic(const Job &job, const Buffers &buffers) {
  if (!job.isListOfIds() || job.isDeterministic)
    return nullptr;
  bool isWide = job.countBytes == sizeof(uint64_t);
  if (job.type == SampleType::I64)
    return isWide ? nullptr : prepare<int64_t, unsigned>(job, buffers);
  if (job.type != SampleType::I32)
    return nullptr;
  if (job.weights)
    return isWide ? prepare<int32_t, double>(job, buffers)
                  : prepare<int32_t, float>(job, buffers);
  return isWide ? prepare<int32_t, unsigned long long>(job, buffers)
                : prepare<int32_t, unsigned>(job, buffers);
}
