//===- CubFused.cu - CUB with an iterator in place of fusion --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cub.h"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda_bf16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

using namespace bench;

namespace {
struct Magnitude {
  __host__ __device__ float operator()(__nv_bfloat16 x) const {
    return fabsf(x);
  }
};

struct Cell {
  __host__ __device__ int operator()(int i) const {
    return static_cast<int>(labels[i] * kClasses + labels[pairs + i]);
  }
  const int64_t *labels;
  int64_t pairs;
};

struct IsNonZero {
  __host__ __device__ int64_t operator()(float x) const { return x != 0; }
};

struct RowStart {
  __host__ __device__ int operator()(int row) const { return row * columns; }
  int columns;
};
} // namespace

template <typename Iterator, typename Level>
static CubCall callEven(const Job &job, const Buffers &buffers,
                        Iterator samples, int64_t count, Level hi) {
  return [=](void *scratch, size_t &bytes, cudaStream_t stream) {
    return cub::DeviceHistogram::HistogramEven(
        scratch, bytes, samples, get<unsigned>(buffers.counts),
        static_cast<int>(job.bins + 1), Level{0}, hi, static_cast<int>(count),
        stream);
  };
}

CubCall bench::getFusedCubCall(const Job &job, const Buffers &buffers) {
  using thrust::make_transform_iterator;
  thrust::counting_iterator<int> indices(0);
  if (job.form == Form::Magnitudes)
    return callEven(job, buffers,
                    make_transform_iterator(
                        get<const __nv_bfloat16>(buffers.input), Magnitude()),
                    job.elements, static_cast<float>(kHi));
  if (job.form == Form::Pairs)
    return callEven(
        job, buffers,
        make_transform_iterator(
            indices, Cell{get<int64_t>(buffers.input), job.elements / 2}),
        job.elements / 2, static_cast<int>(job.bins));
  if (job.binning != Binning::NonZero || job.axis != 1 ||
      job.type != SampleType::F32)
    return nullptr;
  auto starts =
      make_transform_iterator(indices, RowStart{static_cast<int>(job.columns)});
  return [=](void *scratch, size_t &bytes, cudaStream_t stream) {
    return cub::DeviceSegmentedReduce::Sum(
        scratch, bytes,
        make_transform_iterator(get<const float>(buffers.input), IsNonZero()),
        get<int64_t>(buffers.counts), job.getEntries(), starts, starts + 1,
        stream);
  };
}
