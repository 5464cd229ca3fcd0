//===- Cub.h - The calls of CUB ---------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_CUB_H
#define HISTO_TOOLS_HISTO_BENCH_CUB_H

#include "Device.h"

#include <cuda/std/array>

#include <utility>

namespace bench {

/// Takes CUB's scratch memory, its size and a stream.
using CubCall = std::function<cudaError_t(void *, size_t &, cudaStream_t)>;

/// For a job that is more than a histogram of one array. Null if CUB has no
/// call for it.
CubCall getFusedCubCall(const Job &job, const Buffers &buffers);

/// Allocates the call's scratch memory.
inline Work prepareWithScratch(const CubCall &call) {
  size_t bytes = 0;
  check(call(nullptr, bytes, nullptr));
  return [=, scratch = allocate(bytes)](cudaStream_t stream) mutable {
    check(call(scratch.get(), bytes, stream));
  };
}

/// The histogram of each active channel, by CUB's DeviceHistogram or histo's.
template <typename Library, int Lanes, int Active, typename Sample,
          typename Count = unsigned>
struct ChannelCalls {
  template <typename T>
  static cuda::std::array<T, Active> repeat(T value, int64_t step = 0) {
    cuda::std::array<T, Active> values;
    for (T &each : values)
      each = std::exchange(value, value + step);
    return values;
  }

  template <typename Level>
  CubCall even(Level lo, Level hi) const {
    return [=, *this](void *scratch, size_t &bytes, cudaStream_t stream) {
      return Library::template MultiHistogramEven<Lanes, Active>(
          scratch, bytes, samples, counts, levels, repeat(lo), repeat(hi),
          width, rows, rowBytes, stream);
    };
  }
  CubCall even() const {
    if constexpr (std::is_integral_v<Sample>)
      return even(
          static_cast<int>(job.origin),
          static_cast<int>(job.origin + (job.span ? job.span : job.bins)));
    else
      return even<Sample>(kLo, kHi);
  }
  CubCall range() const {
    return [*this](void *scratch, size_t &bytes, cudaStream_t stream) {
      return Library::template MultiHistogramRange<Lanes, Active>(
          scratch, bytes, samples, counts, levels,
          repeat(get<const Sample>(buffers.edges)), width, rows, rowBytes,
          stream);
    };
  }
  CubCall evenOrRange() const {
    return job.binning == Binning::Range ? range() : even();
  }

  Job job;
  Buffers buffers;
  const Sample *samples = get<const Sample>(buffers.input);
  cuda::std::array<Count *, Active> counts =
      repeat(get<Count>(buffers.counts), job.bins);
  cuda::std::array<int, Active> levels = repeat(static_cast<int>(job.bins + 1));
  int width = static_cast<int>(job.isImage() ? job.width : job.elements);
  int rows = static_cast<int>(job.isImage() ? job.getRows() : 1);
  size_t rowBytes =
      (job.isImage() ? job.pitch : width) * Lanes * sizeof(Sample);
};

/// For i32 or f64 samples, in one channel or in three of four.
template <typename Library>
CubCall getSweepCall(const Job &job, const Buffers &buffers) {
  auto call = [&](auto sample) {
    using Sample = decltype(sample);
    if (job.isImage())
      return ChannelCalls<Library, kLanes, kActiveLanes, Sample>{job, buffers}
          .evenOrRange();
    return ChannelCalls<Library, 1, 1, Sample>{job, buffers}.evenOrRange();
  };
  return job.type == SampleType::I32 ? call(int32_t{}) : call(double{});
}

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_CUB_H
