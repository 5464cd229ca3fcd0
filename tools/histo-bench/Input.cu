//===- Input.cu - Make the samples on the device --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Device.h"

using namespace bench;

/// The output function of SplitMix64.
static __device__ uint64_t mix(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

namespace {
/// Numbers in [0, 1), from a sequence of its own for each seed.
struct Random {
  __device__ explicit Random(uint64_t seed) : state(mix(seed + 1)) {}
  __device__ double operator()() {
    state += 0x9e3779b97f4a7c15;
    return static_cast<double>(mix(state) >> 11) * 0x1p-53;
  }
  uint64_t state;
};
} // namespace

static __device__ int64_t pickBin(const Job &job, int64_t index,
                                  Random &random) {
  auto bins = static_cast<double>(job.bins);
  auto anyBin = [&] { return static_cast<int64_t>(random() * bins); };
  auto hot = [&](double share) {
    return random() < share ? job.bins / 3 : anyBin();
  };
  switch (job.shape) {
  case Shape::Uniform:
    return anyBin();
  case Shape::Const:
    return hot(1);
  case Shape::Normal: {
    double bin = bins / 2 + normcdfinv(random()) * bins / 8;
    return static_cast<int64_t>(fmin(fmax(bin, 0.0), bins - 1));
  }
  case Shape::Zipf:
    return static_cast<int64_t>(
        mix(static_cast<uint64_t>(pow(bins, random()))) % job.bins);
  case Shape::Hot10:
    return hot(0.1);
  case Shape::Hot40:
    return hot(0.4);
  case Shape::Hot90:
    return hot(0.9);
  case Shape::Sorted:
    break;
  }
  return index * job.bins / job.elements;
}

template <typename Sample>
static __global__ void generate(Job job, Sample *samples) {
  int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index >= job.elements)
    return;
  Random random(index);
  auto value = static_cast<double>(pickBin(job, index, random));
  if (job.binning != Binning::Id)
    value =
        kLo + (value + random()) * (kHi - kLo) / static_cast<double>(job.bins);
  samples[index] = static_cast<Sample>(value);
}

Memory bench::makeInput(const Job &job) {
  constexpr int threads = 256;
  Memory input = allocate(getInputBytes(job));
  withSampleType(job.type, [&](auto sample) {
    generate<<<job.elements / threads + 1, threads>>>(
        job, static_cast<decltype(sample) *>(input.get()));
  });
  check(cudaGetLastError());
  return input;
}
