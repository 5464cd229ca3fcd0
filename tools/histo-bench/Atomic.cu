//===- Atomic.cu - What a user writes first -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Keys.h"

using namespace bench;

template <typename Id, typename Total>
static __global__ void scatter(const Id *ids, const Total *weights,
                               int64_t count, Total *totals) {
  int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count)
    atomicAdd(&totals[ids[index]], weights ? weights[index] : 1);
}

/// The same for any job, with CUB's bins.
template <typename Sample, typename Total>
static __global__ void binAndScatter(Samples<Sample> samples, Total *totals) {
  const Job &job = samples.job;
  int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  int64_t key = samples.findKey(index);
  if (key < 0)
    return;
  if (job.weights == 0)
    atomicAdd(&totals[key], 1);
  for (int64_t output = 0; output < job.weights; ++output)
    atomicAdd(&totals[output * job.getKeys() + key],
              samples.template getWeight<Total>(output, index));
}

template <typename Sample, typename Total>
static Work prepare(const Job &job, const Buffers &buffers) {
  constexpr int threads = 256;
  return [=](cudaStream_t stream) {
    auto *totals = get<Total>(buffers.counts);
    int64_t blocks = (job.elements + threads - 1) / threads;
    check(cudaMemsetAsync(totals, 0, getOutputBytes(job), stream));
    if constexpr (std::is_integral_v<Sample>)
      if (job.isListOfIds())
        return scatter<<<blocks, threads, 0, stream>>>(
            get<const Sample>(buffers.input),
            job.weights ? static_cast<Total *>(buffers.getWeights(job))
                        : nullptr,
            job.elements, totals);
    binAndScatter<<<blocks, threads, 0, stream>>>(
        Samples<Sample>(job, buffers, /*asCub=*/true), totals);
  };
}

Work bench::prepareAtomic(const Job &job, const Buffers &buffers) {
  if (job.isDeterministic || job.binning == Binning::NonZero)
    return nullptr;
  bool isWide = job.countBytes == sizeof(uint64_t);
  return withSampleType(job.type, [&](auto sample) {
    using Sample = decltype(sample);
    if (job.weights)
      return isWide ? prepare<Sample, double>(job, buffers)
                    : prepare<Sample, float>(job, buffers);
    return isWide ? prepare<Sample, unsigned long long>(job, buffers)
                  : prepare<Sample, unsigned>(job, buffers);
  });
}
