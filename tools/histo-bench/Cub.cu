//===- Cub.cu - The toolkit's histogram -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cub.h"

#include <cub/device/device_histogram.cuh>

using namespace bench;

using cub::DeviceHistogram;

template <typename Sample, typename Count = unsigned>
using OneChannel = ChannelCalls<DeviceHistogram, 1, 1, Sample, Count>;

/// CUB is slow to compile, so this has only the forms that the suites use.
static CubCall getCall(const Job &job, const Buffers &buffers) {
  bool isRgba = job.lanes == kLanes && job.activeLanes == kActiveLanes;
  if (job.isMasked || (job.lanes != 1 && !isRgba))
    return nullptr;
  if (job.form != Form::Plain || job.isBatched() || job.weights != 0)
    return getFusedCubCall(job, buffers);
  bool isByteIds = job.type == SampleType::U8 && job.binning == Binning::Id;
  if (job.countBytes == sizeof(uint64_t))
    return isByteIds && !isRgba
               ? OneChannel<uint8_t, unsigned long long>{job, buffers}.even()
               : nullptr;
  if (isByteIds && isRgba)
    return ChannelCalls<DeviceHistogram, kLanes, kActiveLanes, uint8_t>{job,
                                                                        buffers}
        .even();
  if (isByteIds)
    return OneChannel<uint8_t>{job, buffers}.even();
  if (job.type == SampleType::I32 || job.type == SampleType::F64)
    return getSweepCall<DeviceHistogram>(job, buffers);
  if (job.type == SampleType::F32 && !isRgba)
    return OneChannel<float>{job, buffers}.evenOrRange();
  if (job.type == SampleType::I64 && job.isListOfIds())
    return OneChannel<int64_t>{job, buffers}.even();
  return nullptr;
}

/// With more, CUB's private copies take tens of gigabytes.
static constexpr int64_t kMostBins = 4194304;

/// Older versions of CUB compute the offset of a block's private histogram in
/// an int, and so write out of bounds once blocks times bins passes INT32_MAX.
static bool overflowsOffsets(const Job &job, const CubCall &call) {
  constexpr bool hasWideOffsets = CUB_VERSION >= 300500;
  size_t bytes = 0;
  check(call(nullptr, bytes, nullptr));
  return !hasWideOffsets &&
         bytes / job.activeLanes / job.countBytes > INT32_MAX;
}

// This file is compiled a second time for the newest CUB, under another name.
#ifndef HISTO_PREPARE_CUB
#define HISTO_PREPARE_CUB prepareCub
#endif

Work bench::HISTO_PREPARE_CUB(const Job &job, const Buffers &buffers) {
  CubCall call = getCall(job, buffers);
  if (!call || job.bins > kMostBins || overflowsOffsets(job, call))
    return nullptr;
  return prepareWithScratch(call);
}
