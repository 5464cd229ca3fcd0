//===- Input.cu - Make the inputs on the device ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SampleTypes.h"

#include <cmath>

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

  __device__ int64_t below(int64_t limit) {
    return static_cast<int64_t>((*this)() * static_cast<double>(limit));
  }

  uint64_t state;
};

/// What the harder shapes look up, in device memory.
struct Tables {
  Aim aim;
  Mixture mixture;
  const double *cumulative = nullptr;
  const int64_t *victims = nullptr, *claimers = nullptr;
  int64_t numVictims = 0;
};
} // namespace

/// Longer than what a block's threads take in their first turn.
static constexpr int64_t kHostilePrefix = 16384;

/// Of the samples, under a mask.
static constexpr double kKeptShare = 0.9;

static __device__ int64_t pickByProbability(const Job &job,
                                            const double *cumulative,
                                            double draw) {
  int64_t first = 0, last = job.bins - 1;
  while (first < last) {
    int64_t middle = (first + last) / 2;
    if (cumulative[middle] <= draw)
      first = middle + 1;
    else
      last = middle;
  }
  return first;
}

static __device__ int64_t pickFromMixture(const Mixture &mixture, int64_t bins,
                                          int64_t index) {
  auto length = static_cast<double>(mixture.rowLength);
  double padded =
      2 * mixture.padding * Random(index / mixture.rowLength)() * length;
  if (static_cast<double>(index % mixture.rowLength) >= length - padded)
    return 0;

  int64_t draw = index / mixture.run;
  Random random(draw);
  double share = random();
  int number = 0;
  while (number + 1 < Mixture::kSources &&
         share >= mixture.sources[number].share)
    share -= mixture.sources[number++].share;
  const Mixture::Source &source = mixture.sources[number];
  uint64_t rank =
      source.takesTurns ? draw % source.size : random.below(source.size);
  uint64_t bin = source.stride ? rank * source.stride
                               : mix(rank * Mixture::kSources + number) >> 1;
  return static_cast<int64_t>((bin + index / mixture.epoch * mixture.drift) %
                              bins);
}

static __device__ int64_t pickBin(const Job &job, const Tables &tables,
                                  int64_t index, Random &random) {
  auto bins = static_cast<double>(job.bins);
  auto hot = [&](double share, int64_t bin) {
    return random() < share ? bin : random.below(job.bins);
  };
  auto scatter = [&](uint64_t rank) {
    return static_cast<int64_t>(mix(rank) % job.bins);
  };
  int64_t pixel = index / job.lanes, pixels = job.elements / job.lanes;

  switch (job.shape) {
  case Shape::Uniform:
    return random.below(job.bins);
  case Shape::Const:
    return job.bins / 3;
  case Shape::Normal: {
    double bin = bins / 2 + normcdfinv(random()) * bins / 8;
    return static_cast<int64_t>(fmin(fmax(bin, 0.0), bins - 1));
  }
  case Shape::Zipf:
    return scatter(static_cast<uint64_t>(pow(bins, random())));
  case Shape::Hot10:
    return hot(0.1, job.bins / 3);
  case Shape::Hot40:
    return hot(0.4, job.bins / 3);
  case Shape::Hot90:
    return hot(0.9, job.bins / 3);
  case Shape::Entropy75:
  case Shape::Entropy50:
  case Shape::Entropy25:
    return pickByProbability(job, tables.cumulative, random());
  case Shape::Phases:
    return hot(0.9, scatter(1 + pixel * 8 / pixels));
  case Shape::Strided:
    return 9973 * pixel % job.bins;
  case Shape::Sawtooth:
    return pixel % job.bins;
  case Shape::StaleResident:
    return random.below(min(2 * tables.aim.slots, job.bins));
  case Shape::HashSynonym:
  case Shape::Poison:
    if (index % tables.aim.stretch < kHostilePrefix)
      return tables
          .claimers[random.below(tables.numVictims * tables.aim.probes)];
    return hot(job.shape == Shape::Poison ? 1 : 0.9,
               tables.victims[random.below(tables.numVictims)]);
  case Shape::Halfway:
    return hot(pixel < pixels / 2 ? 0 : 0.9, job.bins / 3);
  case Shape::Misleading:
    return hot(pixel < pixels / 64 ||
                       index % tables.aim.stretch < 4 * kHostilePrefix
                   ? 1
                   : 0,
               job.bins / 3);
  case Shape::Tokens:
    return min(static_cast<int64_t>(pow(bins, random())), job.bins) - 1;
  case Shape::Cycle3:
    return scatter(1 + pixel % 3);
  case Shape::Every32nd:
    return random.below(job.bins) / 32 * 32;
  case Shape::Mixture:
    return pickFromMixture(tables.mixture, job.bins, pixel);
  case Shape::NearlySorted:
    return min(pixel * job.bins / pixels + random.below(2000), job.bins - 1);
  case Shape::Sorted:
    break;
  }
  return pixel * job.bins / pixels;
}

template <typename Sample>
static __global__ void generate(Job job, Tables tables, const Sample *edges,
                                Sample *samples, void *weights, bool *mask) {
  int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  int64_t count = job.form == Form::Pairs ? job.elements / 2 : job.elements;
  if (index >= count)
    return;
  Random random(index);
  // Zero is one of two values.
  Job spread = job;
  spread.elements = count;
  spread.bins = job.binning == Binning::NonZero ? 2 : job.bins;
  int64_t bin = pickBin(spread, tables, index, random);

  auto value = static_cast<double>(bin);
  if (job.binning == Binning::Range) {
    double lower = edges[bin], upper = edges[bin + 1];
    lower = isinf(lower) ? upper - 1 : lower;
    upper = isinf(upper) ? lower + 1 : upper;
    value = lower + random() * (upper - lower);
  } else if (job.binning == Binning::Exact) {
    value = static_cast<double>(job.origin) +
            (value + random()) * static_cast<double>(job.span) /
                static_cast<double>(job.bins);
  } else if (job.binning != Binning::Id && job.binning != Binning::NonZero) {
    value = job.getLo() + (value + random()) * (kHi - job.getLo()) /
                              static_cast<double>(job.bins);
  }
  if (job.form == Form::Magnitudes && random() < 0.5)
    value = -value;
  if (job.form == Form::Pairs) {
    int64_t row = bin / kClasses;
    value = static_cast<double>(row);
    samples[count + index] =
        static_cast<Sample>(static_cast<double>(bin % kClasses));
  }
  samples[index] =
      static_cast<Sample>(job.hasIntegers() ? floor(value) : value);
  if (mask && index < count / job.lanes)
    mask[index] = random() < kKeptShare;
  if (index >= job.weights * job.getWeightsEach())
    return;
  // The tolerance for a sum assumes that a bin's weights average zero. So the
  // weights have their own random sequence, independent of the bins.
  double weight = normcdfinv(Random(~index)() + 0x1p-54);
  if (job.countBytes == sizeof(double))
    static_cast<double *>(weights)[index] = weight;
  else
    static_cast<float *>(weights)[index] = static_cast<float>(weight);
}

Buffers bench::makeBuffers(const Job &job) {
  Buffers buffers{allocate(getInputBytes(job)), nullptr,
                  allocate(getOutputBytes(job))};
  if (job.binning == Binning::Range)
    buffers.edges = withSampleType(job.type, [&](auto sample) {
      std::vector<decltype(sample)> edges;
      for (double edge : getEdges(job))
        edges.emplace_back(edge);
      return upload(edges);
    });
  return buffers;
}

void bench::fillInput(const Job &job, const Aim &aim, const Buffers &buffers) {
  Memory cumulative, victims, claimers;
  Tables tables{aim, drawMixture(job.seed, job.bins)};
  for (auto [shape, share] : {std::pair(Shape::Entropy75, 0.75),
                              {Shape::Entropy50, 0.5},
                              {Shape::Entropy25, 0.25}})
    if (job.shape == shape)
      cumulative = upload(getCumulativeProbabilities(job.bins, share));
  if (job.shape == Shape::HashSynonym || job.shape == Shape::Poison) {
    Collisions collisions =
        findCollisions(job.bins, job.shape == Shape::Poison ? 1 : 32, aim);
    victims = upload(collisions.victims);
    claimers = upload(collisions.claimers);
    tables.numVictims = collisions.victims.size();
  }
  tables.cumulative = get<double>(cumulative);
  tables.victims = get<int64_t>(victims);
  tables.claimers = get<int64_t>(claimers);

  constexpr int threads = 256;
  withSampleType(job.type, [&](auto sample) {
    using Sample = decltype(sample);
    generate<<<job.elements / threads + 1, threads>>>(
        job, tables, get<Sample>(buffers.edges), get<Sample>(buffers.input),
        buffers.getWeights(job), buffers.getMask(job));
  });
  check(cudaDeviceSynchronize());
}
