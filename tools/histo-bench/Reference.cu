//===- Reference.cu - The right counts, slowly ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This file is compiled without fused multiply-adds.
//
//===----------------------------------------------------------------------===//

#include "Device.h"

using namespace bench;

/// The last bin whose lower edge is not above `x`.
template <typename Real, typename Edge>
static __device__ int64_t bisect(const Job &job, Real x, Edge getEdge) {
  int64_t first = 0, last = job.bins - 1;
  while (first < last) {
    int64_t middle = (first + last + 1) / 2;
    if (static_cast<Real>(getEdge(middle)) <= x)
      first = middle;
    else
      last = middle - 1;
  }
  return first;
}

/// Returns -1 if the sample is dropped.
template <typename Sample>
static __device__ int64_t findBin(const Job &job, bool asCub,
                                  const Sample *edges, Sample x) {
  if constexpr (std::is_integral_v<Sample>) {
    return int64_t{x} < job.bins ? x : -1;
  } else {
    Sample lo = kLo, hi = kHi, bins = static_cast<Sample>(job.bins);
    if (!(x >= lo && x <= hi) || (x == hi && asCub))
      return -1;
    if (job.binning == Binning::Range)
      return bisect(job, x, [&](int64_t i) { return edges[i]; });
    double step = (kHi - kLo) / static_cast<double>(job.bins);
    if (job.binning == Binning::Edges && !asCub)
      return bisect(job, x, [&](int64_t i) {
        return static_cast<double>(i) * step + kLo;
      });
    Sample position =
        asCub ? (x - lo) * (bins / (hi - lo)) : (x - lo) * bins / (hi - lo);
    return min(static_cast<int64_t>(position), job.bins - 1);
  }
}

template <typename Sample>
static __global__ void count(Job job, bool asCub, const Sample *edges,
                             const Sample *samples,
                             unsigned long long *counts) {
  int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  int64_t lane = index % job.getLanes();
  bool isPadding = job.isImage() && (lane >= kActiveLanes ||
                                     index / kLanes % job.pitch >= job.width);
  int64_t bin = index < job.elements && !isPadding
                    ? findBin(job, asCub, edges, samples[index])
                    : -1;
  int64_t key = bin < 0 ? -1 : lane * job.bins + bin;
  // One atomic for each distinct bin of a warp, or a hot bin would take
  // seconds.
  unsigned peers = __match_any_sync(~0U, key);
  if (key >= 0 && __ffs(static_cast<int>(peers)) - 1 == threadIdx.x % warpSize)
    atomicAdd(&counts[key], __popc(peers));
}

std::vector<uint64_t>
bench::countReference(const Job &job, const Buffers &buffers, bool asCub) {
  constexpr int threads = 256;
  std::vector<uint64_t> counts(job.getOutputs() * job.bins);
  size_t bytes = counts.size() * sizeof(uint64_t);
  Memory onDevice = allocate(bytes);
  check(cudaMemset(onDevice.get(), 0, bytes));
  withSampleType(job.type, [&](auto sample) {
    using Sample = decltype(sample);
    count<<<job.elements / threads + 1, threads>>>(
        job, asCub, get<Sample>(buffers.edges), get<Sample>(buffers.input),
        get<unsigned long long>(onDevice));
  });
  check(cudaGetLastError());
  check(
      cudaMemcpy(counts.data(), onDevice.get(), bytes, cudaMemcpyDeviceToHost));
  return counts;
}
