//===- EnvironmentTest.cu - The forms that newer CUBs have ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/DeviceHistogram.h"

#include <gtest/gtest.h>

#include <cub/device/device_histogram.cuh>
#include <thrust/device_vector.h>

using Counts = std::vector<float>;
using Histo = histo::DeviceHistogram;
template <typename T>
using Two = cuda::std::array<T, 2>;

/// Calls each form with no storage. Floats make histo need scratch memory.
template <typename Library, typename... Env>
static Counts countInEachForm(const Env &...env) {
  thrust::device_vector<float> samples(
      Counts{0.25F, 0.75F, 0.5F, 2, 0.75F, 0.25F});
  thrust::device_vector<float> levels(Counts{0, 0.3F, 1}), counts(24, 7);
  const float *x = samples.data().get(), *edges = levels.data().get();
  float *next = counts.data().get();
  auto one = [&] { return std::exchange(next, next + 2); };
  auto two = [&] { return Two<float *>{one(), one()}; };
  Two<int> sizes{3, 3};
  Two<float> lower{0, 0}, upper{1, 4};
  Two<const float *> both{edges, edges};
  size_t stride = 4 * sizeof(float);
  for (cudaError_t error : {
           Library::HistogramEven(x, one(), 3, 0.F, 1.F, 6, env...),
           Library::HistogramEven(x, one(), 3, 0.F, 1.F, 2, 2, stride, env...),
           Library::HistogramRange(x, one(), 3, edges, 6, env...),
           Library::HistogramRange(x, one(), 3, edges, 2, 2, stride, env...),
           Library::template MultiHistogramEven<2, 2>(x, two(), sizes, lower,
                                                      upper, 3, env...),
           Library::template MultiHistogramEven<2, 2>(
               x, two(), sizes, lower, upper, 1, 2, stride, env...),
           Library::template MultiHistogramRange<2, 2>(x, two(), sizes, both, 3,
                                                       env...),
           Library::template MultiHistogramRange<2, 2>(x, two(), sizes, both, 1,
                                                       2, stride, env...),
       })
    EXPECT_EQ(error, cudaSuccess) << Histo::GetLastMessage();
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  Counts results(counts.size());
  thrust::copy(counts.begin(), counts.end(), results.begin());
  return results;
}

static const Counts kExpected{2, 3, 2, 2, 2, 3, 2, 2, 1, 2, 2, 1,
                              1, 1, 2, 0, 1, 2, 1, 1, 1, 1, 1, 1};

TEST(NoStorage, OnAStream) {
  EXPECT_EQ(countInEachForm<Histo>(), kExpected);
  EXPECT_EQ(countInEachForm<Histo>(cudaStreamPerThread), kExpected);
}

#if HISTO_HAS_ENVIRONMENTS
/// Notes what is allocated, and on which stream.
struct Resource {
  struct Notes {
    int allocations = 0, frees = 0;
    cudaStream_t stream = nullptr;
  };

  void *allocate(cuda::stream_ref stream, size_t bytes, size_t = 0) {
    ++notes->allocations;
    notes->stream = stream.get();
    void *data = nullptr;
    cudaMallocAsync(&data, bytes, stream.get());
    return data;
  }
  void deallocate(cuda::stream_ref stream, void *data, size_t, size_t = 0) {
    ++notes->frees;
    cudaFreeAsync(data, stream.get());
  }
  void *allocate_sync(size_t, size_t) { return nullptr; }
  void deallocate_sync(void *, size_t, size_t) {}
  bool operator==(const Resource &other) const { return notes == other.notes; }
  bool operator!=(const Resource &other) const { return notes != other.notes; }

  Notes *notes;
};

TEST(NoStorage, InAnEnvironment) {
  namespace execution = cuda::std::execution;
  EXPECT_EQ(countInEachForm<cub::DeviceHistogram>(), kExpected);
  EXPECT_EQ(countInEachForm<Histo>(execution::env<>{}), kExpected);
  cudaStream_t raw;
  cudaStreamCreate(&raw);
  cuda::stream_ref stream(raw);
  EXPECT_EQ(countInEachForm<Histo>(stream), kExpected);

  Resource::Notes notes;
  using Memory = execution::prop<cuda::mr::get_memory_resource_t, Resource>;
  execution::env<cuda::stream_ref, Memory> env{stream,
                                               Memory{{}, Resource{&notes}}};
  EXPECT_EQ(countInEachForm<Histo>(env), kExpected);
  EXPECT_EQ(notes.allocations, 8);
  EXPECT_EQ(notes.frees, 8);
  EXPECT_EQ(notes.stream, raw);

  size_t bytes = 0;
  float *none = nullptr;
  EXPECT_EQ(
      Histo::HistogramEven(nullptr, bytes, none, none, 3, 0.F, 1.F, 6, env),
      cudaSuccess);
  EXPECT_GT(bytes, 0U);
  EXPECT_EQ(notes.allocations, 8);
}
#else
TEST(NoStorage, InAnEnvironment) { GTEST_SKIP() << "needs CCCL 3.2"; }
#endif
