//===- Cub.cu - The toolkit's histogram -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cub.h"

#include <cub/device/device_histogram.cuh>

using namespace bench;

using cub::DeviceHistogram;

template <typename Sample, typename Count>
static CubCall callEven(const Job &job, const Buffers &buffers) {
  using Level = std::conditional_t<std::is_integral_v<Sample>, int, Sample>;
  bool isId = job.binning == Binning::Id;
  auto lo = static_cast<Level>(isId ? 0 : kLo);
  auto hi = static_cast<Level>(isId ? static_cast<double>(job.bins) : kHi);
  return [=](void *scratch, size_t &bytes, cudaStream_t stream) {
    return DeviceHistogram::HistogramEven(
        scratch, bytes, get<const Sample>(buffers.input),
        get<Count>(buffers.counts), static_cast<int>(job.bins + 1), lo, hi,
        static_cast<int>(job.elements), stream);
  };
}

template <typename Sample>
static CubCall callRange(const Job &job, const Buffers &buffers) {
  return [=](void *scratch, size_t &bytes, cudaStream_t stream) {
    return DeviceHistogram::HistogramRange(
        scratch, bytes, get<const Sample>(buffers.input),
        get<unsigned>(buffers.counts), static_cast<int>(job.bins + 1),
        get<const Sample>(buffers.edges), static_cast<int>(job.elements),
        stream);
  };
}

template <typename Sample>
static CubCall callImage(const Job &job, const Buffers &buffers) {
  using Levels = cuda::std::array<int, kActiveLanes>;
  auto bins = static_cast<int>(job.bins);
  auto *red = get<unsigned>(buffers.counts);
  return [=](void *scratch, size_t &bytes, cudaStream_t stream) {
    return DeviceHistogram::MultiHistogramEven<kLanes, kActiveLanes>(
        scratch, bytes, get<const Sample>(buffers.input),
        cuda::std::array<unsigned *, kActiveLanes>{red, red + job.bins,
                                                   red + 2 * job.bins},
        Levels{bins + 1, bins + 1, bins + 1}, Levels{},
        Levels{bins, bins, bins}, static_cast<int>(job.width),
        static_cast<int>(job.getRows()), job.pitch * kLanes * sizeof(Sample),
        stream);
  };
}

/// CUB is slow to compile, so this has only the forms that the suites use.
static CubCall getCall(const Job &job, const Buffers &buffers) {
  if (job.form != Form::Plain || job.isBatched() || job.weights != 0)
    return getFusedCubCall(job, buffers);
  if (job.isImage())
    return job.type == SampleType::U8 ? callImage<uint8_t>(job, buffers)
                                      : callImage<int32_t>(job, buffers);
  if (job.binning == Binning::Range)
    return job.type == SampleType::F32 ? callRange<float>(job, buffers)
                                       : callRange<double>(job, buffers);
  if (job.type == SampleType::U8 && job.countBytes == sizeof(uint64_t))
    return callEven<uint8_t, unsigned long long>(job, buffers);
  if (job.type == SampleType::I64)
    return callEven<int64_t, unsigned>(job, buffers);
  if (job.binning == Binning::Id)
    return job.type == SampleType::U8
               ? callEven<uint8_t, unsigned>(job, buffers)
               : callEven<int32_t, unsigned>(job, buffers);
  return job.type == SampleType::F32 ? callEven<float, unsigned>(job, buffers)
                                     : callEven<double, unsigned>(job, buffers);
}

/// With more, CUB's private copies take tens of gigabytes.
static constexpr int64_t kMostBins = 4194304;

// This file is compiled a second time for the newest CUB, under another name.
#ifndef HISTO_PREPARE_CUB
#define HISTO_PREPARE_CUB prepareCub
#endif

Work bench::HISTO_PREPARE_CUB(const Job &job, const Buffers &buffers) {
  CubCall call = getCall(job, buffers);
  if (!call || job.bins > kMostBins ||
      (job.countBytes == sizeof(uint64_t) && job.type == SampleType::I32))
    return nullptr;
  size_t bytes = 0;
  check(call(nullptr, bytes, nullptr));
  return [=, scratch = allocate(bytes)](cudaStream_t stream) mutable {
    check(call(scratch.get(), bytes, stream));
  };
}
