//===- Reference.cu - The right totals, computed slowly -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This file is compiled without fused multiply-adds.
//
//===----------------------------------------------------------------------===//

#include "SampleTypes.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

using namespace bench;
namespace cg = cooperative_groups;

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
                                  const Sample *edges, Sample sample) {
  if constexpr (std::is_integral_v<Sample>) {
    if (job.binning == Binning::NonZero)
      return sample != 0 ? 0 : -1;
    return int64_t{sample} < job.bins ? sample : -1;
  } else {
    using Real = std::conditional_t<sizeof(Sample) == 8, double, float>;
    Real x = sample, lo = job.getLo(), hi = kHi,
         bins = static_cast<Real>(job.bins);
    if (job.binning == Binning::NonZero)
      return x != 0 ? 0 : -1;
    if (job.form == Form::Magnitudes)
      x = fabs(x);
    if (!(x >= lo && x <= hi) || (x == hi && asCub))
      return -1;
    if (job.binning == Binning::Range)
      return bisect(job, x, [&](int64_t i) { return edges[i]; });
    double step = (kHi - job.getLo()) / static_cast<double>(job.bins);
    if (job.binning == Binning::Edges && !asCub)
      return bisect(job, x, [&](int64_t i) {
        return static_cast<double>(i) * step + job.getLo();
      });
    Real position =
        asCub ? (x - lo) * (bins / (hi - lo)) : (x - lo) * bins / (hi - lo);
    return min(static_cast<int64_t>(position), job.bins - 1);
  }
}

/// The place among all outputs where a sample goes, or -1.
template <typename Sample>
static __device__ int64_t findKey(const Job &job, bool asCub,
                                  const Sample *edges, const Sample *samples,
                                  int64_t index) {
  int64_t lane = index % job.getLanes(), pairs = job.elements / 2;
  if (index >= (job.form == Form::Pairs ? pairs : job.elements) ||
      (job.isImage() &&
       (lane >= kActiveLanes || index / kLanes % job.pitch >= job.width)))
    return -1;
  int64_t bin = findBin(job, asCub, edges, samples[index]), entry = lane;
  if (job.form == Form::Pairs)
    bin = bin * kClasses + findBin(job, asCub, edges, samples[pairs + index]);
  if (job.isBatched())
    entry = job.axis == 0 ? index % job.columns : index / job.columns;
  return bin < 0 ? -1 : entry * job.bins + bin;
}

template <typename Sample>
static __global__ void add(Job job, bool asCub, const Sample *edges,
                           const Sample *samples, const void *weights,
                           Total *totals) {
  int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  int64_t key = findKey(job, asCub, edges, samples, index);
  if (key < 0)
    return;

  // One atomic for each distinct bin of a warp, or a hot bin would take
  // seconds.
  cg::coalesced_group peers =
      cg::labeled_partition(cg::coalesced_threads(), static_cast<int>(key));
  if (job.weights == 0 && peers.thread_rank() == 0)
    atomicAdd(&totals[key].sum, static_cast<double>(peers.size()));
  for (int64_t output = 0; output < job.weights; ++output) {
    int64_t place = output * job.getWeightsEach() +
                    (job.isBatched() ? index / job.columns : index);
    double weight = job.countBytes == sizeof(double)
                        ? static_cast<const double *>(weights)[place]
                        : static_cast<const float *>(weights)[place];
    double sum = cg::reduce(peers, weight, cg::plus<double>());
    double squares = cg::reduce(peers, weight * weight, cg::plus<double>());
    if (peers.thread_rank() == 0) {
      atomicAdd(&totals[output * job.getKeys() + key].sum, sum);
      atomicAdd(&totals[output * job.getKeys() + key].squares, squares);
    }
  }
}

Memory bench::computeReference(const Job &job, const Buffers &buffers,
                               bool asCub) {
  constexpr int threads = 256;
  size_t bytes = job.getOutputs() * job.getKeys() * sizeof(Total);
  Memory totals = allocate(bytes);
  check(cudaMemset(totals.get(), 0, bytes));
  withSampleType(job.type, [&](auto sample) {
    using Sample = decltype(sample);
    add<<<job.elements / threads + 1, threads>>>(
        job, asCub, get<Sample>(buffers.edges), get<Sample>(buffers.input),
        buffers.getWeights(job), get<Total>(totals));
  });
  check(cudaGetLastError());
  return totals;
}

/// Counts are exact. A sum may be off by a small part of its typical size, far
/// less than one weight unless there are 10^8 in the bin.
template <typename Count>
static __global__ void compare(Job job, const Count *actual,
                               const Total *expected, int *isWrong) {
  int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index >= job.getOutputs() * job.getKeys())
    return;
  Total total = expected[index];
  double tolerance = sqrt(total.squares) * (job.isDeterministic ? 1e-6 : 1e-4);
  if (!(fabs(static_cast<double>(actual[index]) - total.sum) <= tolerance))
    *isWrong = 1;
}

bool bench::matches(const Job &job, const Buffers &buffers,
                    const Memory &reference) {
  constexpr int threads = 256;
  int isWrong = 0;
  Memory flag = allocate(sizeof(isWrong));
  check(cudaMemset(flag.get(), 0, sizeof(isWrong)));
  auto run = [&](auto count) {
    compare<<<job.getOutputs() * job.getKeys() / threads + 1, threads>>>(
        job, get<decltype(count)>(buffers.counts), get<Total>(reference),
        get<int>(flag));
  };
  if (job.weights != 0)
    job.countBytes == sizeof(double) ? run(double{}) : run(float{});
  else if (job.countBytes == sizeof(uint64_t))
    run(uint64_t{});
  else
    run(uint32_t{});
  check(cudaGetLastError());
  check(cudaMemcpy(&isWrong, flag.get(), sizeof(isWrong),
                   cudaMemcpyDeviceToHost));
  return isWrong == 0;
}
