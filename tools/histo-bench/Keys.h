//===- Keys.h - The bin of a sample, without histo --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A file that uses this is compiled without fused multiply-adds.
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_KEYS_H
#define HISTO_TOOLS_HISTO_BENCH_KEYS_H

#include "SampleTypes.h"

namespace bench {

/// The arrays that a job reads. It can be passed to a kernel.
template <typename Sample>
struct Samples {
  Samples(const Job &job, const Buffers &buffers, bool asCub)
      : job(job), asCub(asCub), values(get<Sample>(buffers.input)),
        edges(get<Sample>(buffers.edges)), mask(buffers.getMask(job)),
        weights(buffers.getWeights(job)) {}

  /// The place among all outputs where an element goes, or -1.
  __device__ int64_t findKey(int64_t index) const {
    int64_t pairs = job.elements / 2, entry = 0, pixel = index;
    if (index >= (job.form == Form::Pairs ? pairs : job.elements))
      return -1;
    if (job.lanes != 1) {
      entry = index % job.lanes;
      pixel = index / job.lanes;
      if (entry >= job.activeLanes ||
          (job.isImage() && pixel % job.pitch >= job.width))
        return -1;
    }
    if (mask && !mask[pixel])
      return -1;
    int64_t bin = findBin(values[index]);
    if (job.form == Form::Pairs)
      bin = bin * kClasses + findBin(values[pairs + index]);
    if (job.isBatched())
      entry = job.axis == 0 ? index % job.columns : index / job.columns;
    return bin < 0 ? -1 : entry * job.bins + bin;
  }

  template <typename Weight>
  __device__ Weight getWeight(int64_t output, int64_t index) const {
    int64_t sharers = job.weights == 2 ? job.columns : job.lanes;
    return static_cast<const Weight *>(
        weights)[output * job.getWeightsEach() +
                 (sharers == 1 ? index : index / sharers)];
  }

  Job job;
  /// CUB has an open upper bound, and one rule for even bins of floats.
  bool asCub;

private:
  /// The last bin whose lower edge is not above `x`.
  template <typename Number, typename Edge>
  __device__ int64_t bisect(Number x, Edge getEdge) const {
    int64_t first = 0, last = job.bins - 1;
    while (first < last) {
      int64_t middle = (first + last + 1) / 2;
      if (static_cast<Number>(getEdge(middle)) <= x)
        first = middle;
      else
        last = middle - 1;
    }
    return first;
  }

  template <typename Number>
  __device__ bool isInRange(Number x, Number lo, Number hi) const {
    return x >= lo && (asCub || job.isOpen ? x < hi : x <= hi);
  }

  /// Returns -1 if the sample is dropped.
  __device__ int64_t findBin(Sample sample) const {
    using Real = std::conditional_t<sizeof(Sample) == 8, double, float>;
    using Number =
        std::conditional_t<std::is_integral_v<Sample>, int64_t, Real>;
    Number x = sample;
    if (job.binning == Binning::NonZero)
      return x != 0 ? 0 : -1;
    if (job.binning == Binning::Range)
      return isInRange<Number>(x, edges[0], edges[job.bins])
                 ? bisect(x, [&](int64_t i) { return edges[i]; })
                 : -1;
    if constexpr (std::is_integral_v<Sample>) {
      if (job.binning == Binning::Id)
        return x < job.bins ? x : -1;
      return isInRange(x, job.origin, job.origin + job.span)
                 ? min((x - job.origin) * job.bins / job.span, job.bins - 1)
                 : -1;
    } else {
      return findEvenBin(job.form == Form::Magnitudes ? fabs(x) : x);
    }
  }

  template <typename Real>
  __device__ int64_t findEvenBin(Real x) const {
    Real lo = job.getLo(), hi = kHi, bins = static_cast<Real>(job.bins);
    if (!isInRange(x, lo, hi))
      return -1;
    if (job.binning == Binning::Edges && !asCub) {
      double step = (kHi - job.getLo()) / static_cast<double>(job.bins);
      return bisect(x, [&](int64_t i) {
        return static_cast<double>(i) * step + job.getLo();
      });
    }
    Real position = asCub || job.binning == Binning::Scale
                        ? (x - lo) * (bins / (hi - lo))
                        : (x - lo) * bins / (hi - lo);
    return min(static_cast<int64_t>(position), job.bins - 1);
  }

  const Sample *values, *edges;
  const bool *mask;
  const void *weights;
};

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_KEYS_H
