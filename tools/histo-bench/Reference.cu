//===- Reference.cu - The right totals, computed slowly -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Keys.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

using namespace bench;
namespace cg = cooperative_groups;

template <typename Sample>
static __global__ void add(Samples<Sample> samples, Total *totals) {
  const Job &job = samples.job;
  int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  int64_t key = samples.findKey(index);
  if (key < 0)
    return;

  // One atomic for each distinct bin of a warp, or a hot bin would take
  // seconds.
  cg::coalesced_group peers =
      cg::labeled_partition(cg::coalesced_threads(), static_cast<int>(key));
  if (job.weights == 0 && peers.thread_rank() == 0)
    atomicAdd(&totals[key].sum, static_cast<double>(peers.size()));
  for (int64_t output = 0; output < job.weights; ++output) {
    double weight = job.countBytes == sizeof(double)
                        ? samples.template getWeight<double>(output, index)
                        : samples.template getWeight<float>(output, index);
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
    add<<<job.elements / threads + 1, threads>>>(
        Samples<decltype(sample)>(job, buffers, asCub), get<Total>(totals));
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
