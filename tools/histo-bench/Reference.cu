//===- Reference.cu - The right counts, slowly ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Device.h"

using namespace bench;

// This file is compiled without fused multiply-adds.

template <typename Real>
static __device__ int64_t findByEdges(const Job &job, Real x) {
  double step = (kHi - kLo) / static_cast<double>(job.bins);
  int64_t first = 0, last = job.bins - 1;
  while (first < last) {
    int64_t middle = (first + last + 1) / 2;
    if (static_cast<Real>(static_cast<double>(middle) * step + kLo) <= x)
      first = middle;
    else
      last = middle - 1;
  }
  return first;
}

/// Returns -1 if the sample is dropped.
template <typename Sample>
static __device__ int64_t findBin(const Job &job, Sample x) {
  if constexpr (std::is_integral_v<Sample>) {
    return int64_t{x} < job.bins ? x : -1;
  } else {
    Sample lo = kLo, hi = kHi, bins = static_cast<Sample>(job.bins);
    // Scale stands for CUB, whose upper bound is open.
    if (!(x >= lo && x <= hi) || (x == hi && job.binning == Binning::Scale))
      return -1;
    if (job.binning == Binning::Edges)
      return findByEdges(job, x);
    Sample position = job.binning == Binning::Histc
                          ? (x - lo) * bins / (hi - lo)
                          : (x - lo) * (bins / (hi - lo));
    return min(static_cast<int64_t>(position), job.bins - 1);
  }
}

template <typename Sample>
static __global__ void count(Job job, const Sample *samples,
                             unsigned long long *counts) {
  int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  int64_t bin = index < job.elements ? findBin(job, samples[index]) : -1;
  // One atomic for each distinct bin of a warp, or a hot bin would take
  // seconds.
  unsigned peers = __match_any_sync(~0U, bin);
  if (bin >= 0 && __ffs(static_cast<int>(peers)) - 1 == threadIdx.x % warpSize)
    atomicAdd(&counts[bin], __popc(peers));
}

std::vector<uint64_t> bench::countReference(const Job &job, const void *input) {
  constexpr int threads = 256;
  std::vector<uint64_t> counts(job.bins);
  size_t bytes = counts.size() * sizeof(uint64_t);
  Memory onDevice = allocate(bytes);
  check(cudaMemset(onDevice.get(), 0, bytes));
  withSampleType(job.type, [&](auto sample) {
    count<<<job.elements / threads + 1, threads>>>(
        job, static_cast<const decltype(sample) *>(input),
        static_cast<unsigned long long *>(onDevice.get()));
  });
  check(cudaGetLastError());
  check(
      cudaMemcpy(counts.data(), onDevice.get(), bytes, cudaMemcpyDeviceToHost));
  return counts;
}
