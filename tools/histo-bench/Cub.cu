//===- Cub.cu - The toolkit's histogram -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Device.h"

#include <cub/device/device_histogram.cuh>

using namespace bench;

template <typename Sample, typename Count>
static Work prepare(const Job &job, const void *input, void *counts) {
  using Level = std::conditional_t<std::is_integral_v<Sample>, int, Sample>;
  bool isId = job.binning == Binning::Id;
  auto lo = static_cast<Level>(isId ? 0 : kLo);
  auto hi = static_cast<Level>(isId ? static_cast<double>(job.bins) : kHi);
  auto call = [=](void *scratch, size_t &bytes, cudaStream_t stream) {
    check(cub::DeviceHistogram::HistogramEven(
        scratch, bytes, static_cast<const Sample *>(input),
        static_cast<Count *>(counts), static_cast<int>(job.bins + 1), lo, hi,
        static_cast<int>(job.elements), stream));
  };
  size_t bytes = 0;
  call(nullptr, bytes, nullptr);
  return [=, scratch = allocate(bytes)](cudaStream_t stream) mutable {
    call(scratch.get(), bytes, stream);
  };
}

CubCall bench::prepareCub(const Job &job, const void *input, void *counts) {
  CubCall cub{nullptr, job};
  if (job.binning != Binning::Id)
    cub.job.binning = Binning::Scale;
  // Only bytes are benchmarked with 64-bit counts, and CUB is slow to compile.
  if (job.type == SampleType::U8 && job.countBytes == sizeof(uint64_t))
    cub.work = prepare<uint8_t, unsigned long long>(job, input, counts);
  else
    cub.work = withSampleType(job.type, [&](auto sample) {
      return prepare<decltype(sample), unsigned>(job, input, counts);
    });
  return cub;
}
