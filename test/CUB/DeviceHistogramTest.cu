//===- DeviceHistogramTest.cu - histo's header beside CUB's ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/DeviceHistogram.h"

#include <gtest/gtest.h>

#include <cub/device/device_histogram.cuh>
#include <cuda/std/span>
#include <cuda_fp16.h>
#include <thrust/device_vector.h>

#include <random>
#include <thread>

using Counts = std::vector<unsigned>;
using Cub = cub::DeviceHistogram;
using Histo = histo::DeviceHistogram;

template <typename T>
static std::shared_ptr<T> upload(const std::vector<T> &values) {
  T *data;
  EXPECT_EQ(cudaMalloc(&data, values.size() * sizeof(T)), cudaSuccess);
  cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyDefault);
  return {data, cudaFree};
}

/// Makes both calls of `call(Library(), storage, bytes, counts)`.
template <typename Library, typename Count = unsigned, typename Call>
static std::vector<Count> count(size_t bins, const Call &call) {
  std::vector<Count> counts(bins, 0x5a5a);
  auto onDevice = upload(counts);
  size_t bytes = 0;
  EXPECT_EQ(call(Library(), nullptr, bytes, onDevice.get()), cudaSuccess)
      << Histo::GetLastMessage();
  auto storage = upload(std::vector<char>(bytes + 1));
  EXPECT_EQ(call(Library(), storage.get() + 1, bytes, onDevice.get()),
            cudaSuccess)
      << Histo::GetLastMessage();
  EXPECT_EQ(cudaMemcpy(counts.data(), onDevice.get(), bins * sizeof(Count),
                       cudaMemcpyDefault),
            cudaSuccess);
  return counts;
}

template <typename Count = unsigned, typename Call>
static void expectSame(size_t bins, const Call &call) {
  std::vector<Count> expected = count<Cub, Count>(bins, call);
  EXPECT_GT(*std::max_element(expected.begin(), expected.end()), 0U);
  EXPECT_TRUE((count<Histo, Count>(bins, call) == expected)) << bins << " bins";
}

template <typename T>
static std::shared_ptr<T> getRandom(size_t size, double lo, double hi) {
  std::mt19937 random(size);
  std::uniform_real_distribution<double> values(lo, hi);
  std::vector<T> samples(size);
  for (T &sample : samples)
    sample = static_cast<T>(values(random));
  return upload(samples);
}

template <typename Sample, typename Level>
static auto even(const std::shared_ptr<Sample> &samples, int size, int bins,
                 Level lo, Level hi) {
  return [=](auto library, void *storage, size_t &bytes, auto *counts) {
    return library.HistogramEven(storage, bytes, samples.get(), counts,
                                 bins + 1, lo, hi, size);
  };
}

template <typename Library, typename Sample, typename Level>
static Counts countEven(const std::vector<Sample> &samples, int bins, Level lo,
                        Level hi) {
  return count<Library>(bins,
                        even(upload(samples), samples.size(), bins, lo, hi));
}

static constexpr int kRows = 301, kPixels = 997, kPitch = 1003,
                     kSize = 4 * kRows * kPitch;

TEST(SameAsCub, Even) {
  for (int bins : {1, 7, 256, 5000, 100000}) {
    expectSame(bins, even(getRandom<int>(kSize, -2e5, 2e5), kSize, bins,
                          -150000, 170001));
    expectSame(bins,
               even(getRandom<float>(kSize, -5, 5), kSize, bins, -4.F, 4.5F));
    expectSame(bins,
               even(getRandom<double>(kSize, -5, 5), kSize, bins, -4., 4.5));
  }
  expectSame<unsigned long long>(
      256, even(getRandom<uint8_t>(kSize, 0, 256), kSize, 256, 0, 256));
}

TEST(SameAsCub, InTheCommonTypeOfSampleAndLevel) {
  EXPECT_EQ(countEven<Histo>(std::vector<uint16_t>{5000}, 6, 0.F, 10000.F),
            (Counts{0, 0, 0, 1, 0, 0}));
  for (int bins : {6, 1000}) {
    expectSame(
        bins, even(getRandom<uint8_t>(kSize, 0, 256), kSize, bins, 0.F, 250.F));
    expectSame(bins, even(getRandom<uint16_t>(kSize, 0, 12000), kSize, bins,
                          0.F, 10000.F));
    expectSame(bins, even(getRandom<int>(kSize, 2e7, 2.001e7), kSize, bins,
                          2e7F, 2.002e7F));
    expectSame(bins, even(getRandom<int64_t>(kSize, 0, 12000), kSize, bins, 0.,
                          10000.));
    expectSame(bins, even(getRandom<float>(kSize, -5, 5), kSize, bins, -7, 6));
    expectSame(bins,
               even(getRandom<float>(kSize, -5, 5), kSize, bins, -4., 4.1));
    expectSame(bins,
               even(getRandom<double>(kSize, -5, 5), kSize, bins, -4.F, 4.1F));
  }
}

TEST(SameAsCub, FloatCounters) {
  expectSame<float>(100,
                    even(getRandom<int>(kSize, 0, 100), kSize, 100, 0, 100));
  expectSame<double>(
      7000, even(getRandom<int>(kSize, 0, 9000), kSize, 7000, 0, 7000));
}

TEST(SameAsCub, IteratorsAndTemplateArguments) {
  thrust::device_vector<float> samples(std::vector<float>{0.1F, 0.6F, 0.7F, 3});
  const float *raw = samples.data().get();
  auto check = [](auto iterator) {
    expectSame(2,
               [&](auto library, void *storage, size_t &bytes, auto *counts) {
                 return library.HistogramEven(storage, bytes, iterator, counts,
                                              3, 0.F, 1.F, 4);
               });
    expectSame(
        2, [&](auto library, void *storage, size_t &bytes, auto *counts) {
          return library
              .template HistogramEven<decltype(iterator), unsigned, float, int>(
                  storage, bytes, iterator, counts, 3, 0, 1, 4U,
                  0); // NOLINT(modernize-use-nullptr): as callers write it.
        });
    expectSame(
        4, [&](auto library, void *storage, size_t &bytes, auto *counts) {
          return library.template MultiHistogramEven<2, 2, decltype(iterator),
                                                     unsigned, float, int>(
              storage, bytes, iterator, {counts, counts + 2}, {3, 3}, {0, 0},
              {1, 4}, 2);
        });
  };
  check(raw);
  check(samples.data());
  check(samples.begin());
  check(samples.cbegin());
  check(cuda::std::span<const float>(raw, 4).begin());
}

TEST(SameAsCub, Range) {
  auto samples = getRandom<float>(kSize, -5, 5);
  auto edges = upload<float>({-4, -1, 0, 0.001F, 3});
  expectSame(4, [&](auto library, void *storage, size_t &bytes, auto *counts) {
    return library.HistogramRange(storage, bytes, samples.get(), counts, 5,
                                  edges.get(), kSize);
  });
}

TEST(SameAsCub, RowsWithAStride) {
  auto samples = getRandom<float>(kSize, -5, 5);
  auto edges = upload<float>({-4, -1, 0, 0.001F, 3});
  size_t stride = kPitch * sizeof(float);
  expectSame(64, [&](auto library, void *storage, size_t &bytes, auto *counts) {
    return library.HistogramEven(storage, bytes, samples.get(), counts, 65,
                                 -4.F, 4.F, kPixels, kRows, stride);
  });
  expectSame(4, [&](auto library, void *storage, size_t &bytes, auto *counts) {
    return library.HistogramRange(storage, bytes, samples.get(), counts, 5,
                                  edges.get(), kPixels, kRows, stride);
  });
}

template <typename T>
using Three = cuda::std::array<T, 3>;

TEST(SameAsCub, ChannelsOfDifferentSizes) {
  auto pixels = getRandom<uint8_t>(kSize, 0, 256);
  auto edges = upload<int>({0, 3, 100, 101, 250});
  auto check = [&](auto... region) {
    expectSame(256 + 16 + 7, [&](auto library, void *storage, size_t &bytes,
                                 unsigned *counts) {
      return library.template MultiHistogramEven<4, 3>(
          storage, bytes, pixels.get(),
          Three<unsigned *>{counts, counts + 256, counts + 272},
          Three<int>{257, 17, 8}, Three<int>{0, 0, 10},
          Three<int>{256, 256, 200}, region...);
    });
    expectSame(4 + 3 + 2, [&](auto library, void *storage, size_t &bytes,
                              unsigned *counts) {
      return library.template MultiHistogramRange<4, 3>(
          storage, bytes, pixels.get(),
          Three<unsigned *>{counts, counts + 4, counts + 7},
          Three<int>{5, 4, 3},
          Three<const int *>{edges.get(), edges.get() + 1, edges.get() + 2},
          region...);
    });
  };
  check(kSize / 4);
  check(kPixels, kRows, size_t{4} * kPitch);
}

TEST(DeviceHistogram, TakesCArraysOnANewThread) {
  auto pixels = upload<uint8_t>({0, 9, 1, 9, 1, 0});
  auto call = [&](Histo, void *storage, size_t &bytes, unsigned *counts) {
    unsigned *histograms[] = {counts, counts + 2};
    int levels[] = {3, 2}, lower[] = {0, 5}, upper[] = {2, 10};
    cudaError_t error;
    std::thread([&] {
      error = Histo::MultiHistogramEven<2, 2>(
          storage, bytes, pixels.get(), histograms, levels, lower, upper, 3);
    }).join();
    return error;
  };
  EXPECT_EQ(count<Histo>(3, call), (Counts{1, 2, 2}));
}

TEST(DeviceHistogram, CountsPastAFloatsPrecision) {
  constexpr int size = 3 << 24;
  EXPECT_EQ((count<Histo, float>(
                1, even(upload(std::vector<uint8_t>(size)), size, 1, 0, 1))),
            std::vector<float>{size});
}

TEST(DeviceHistogram, TakesAnyByteButZeroAsTrue) {
  auto bytes = upload<uint8_t>({0, 255, 2});
  std::shared_ptr<bool> bools(bytes, reinterpret_cast<bool *>(bytes.get()));
  EXPECT_EQ(count<Histo>(2, even(bools, 3, 2, 0, 2)), (Counts{1, 2}));
}

TEST(DeviceHistogram, ClearsTheCountsOfNoSamples) {
  EXPECT_EQ(countEven<Histo>(std::vector<float>(), 2, 0.F, 1.F),
            (Counts{0, 0}));
}

TEST(DeviceHistogram, RefusesAndLeavesTheCounts) {
  auto samples = upload<float>({0, 1});
  auto counts = upload(Counts{7, 7});
  auto storage = upload(std::vector<char>(64));
  size_t bytes = 64;
  auto expectRefusal = [&](const float *data, int levels, float hi, int size,
                           const char *text) {
    EXPECT_EQ(Histo::HistogramEven(storage.get(), bytes, data, counts.get(),
                                   levels, 0.F, hi, size),
              cudaErrorInvalidValue);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, text, Histo::GetLastMessage());
  };
  expectRefusal(nullptr, 3, 1, 2, "null");
  expectRefusal(samples.get(), 3, 1, -2, "shape");
  expectRefusal(samples.get(), 0, 1, 2, "shape");
  expectRefusal(samples.get(), 3, -1, 2, "lo < hi");
  EXPECT_EQ(Histo::HistogramEven(storage.get(), bytes, samples.get(),
                                 counts.get(), 3, 0.F, 1.F, 1, 2),
            cudaErrorInvalidValue);
  Counts after(2);
  cudaMemcpy(after.data(), counts.get(), 2 * sizeof(unsigned),
             cudaMemcpyDefault);
  EXPECT_EQ(after, (Counts{7, 7}));
}

/// Shows what CUB gives too, which docs/migrating.md reports.
template <typename Sample, typename Level>
static void expectRight(const std::vector<Sample> &samples, Level lo, Level hi,
                        const Counts &right) {
  int bins = right.size();
  EXPECT_EQ(countEven<Histo>(samples, bins, lo, hi), right);
  auto counts = upload(Counts(2 * bins));
  auto storage = upload(std::vector<char>(size_t{1} << 28));
  size_t bytes = size_t{1} << 28;
  cudaError_t error = even(upload(samples), samples.size(), bins, lo,
                           hi)(Cub(), storage.get(), bytes, counts.get());
  Counts theirs(bins);
  cudaMemcpy(theirs.data(), counts.get(), bins * sizeof(unsigned),
             cudaMemcpyDefault);
  std::cout << "CUB: " << cudaGetErrorName(error) << ", "
            << (theirs == right ? "the same" : testing::PrintToString(theirs))
            << '\n';
}

TEST(WhereCubDiffers, HalfPrecision) {
  std::vector<__half> samples{2044.F, 2045.F, 2046.F, 2047.F};
  expectRight(samples, __half(-2048.F), __half(2048.F), {0, 0, 4});
  expectRight(std::vector<__half>{-50000.F, 50000.F}, __half(-60000.F),
              __half(60000.F), {1, 1});
}

TEST(WhereCubDiffers, TheLastFloatBelowTheUpperBound) {
  expectRight(std::vector{std::nextafter(4.F, 0.F)}, -4.F, 4.F, {0, 0, 0, 1});
}

TEST(WhereCubDiffers, WideIntegerRanges) {
  expectRight<int64_t, int64_t>({INT64_MIN, -1, 0, INT64_MAX - 1}, INT64_MIN,
                                INT64_MAX, {1, 1, 1, 1});
}

TEST(WhereCubDiffers, NegativeBytes) {
  expectRight<int8_t, int>({-128, -1, 0, 127}, -128, 128, {2, 2});
}

TEST(WhereCubDiffers, BoundsOfAnotherSignedness) {
  expectRight<uint32_t, int>({0, 5, 9}, -10, 10, {0, 3});
  expectRight<uint64_t, int>({0, 5, 9, UINT64_MAX}, -10, 10, {0, 3});
  expectRight<int, uint64_t>({-2, 0, 5}, 0, UINT64_MAX, {2, 0});
}

TEST(WhereCubDiffers, SamplesAndEdgesOfDifferentTypes) {
  auto samples = upload<float>({-0.5F, 0.5F});
  auto edges = upload<int>({0, 1});
  auto call = [&](auto library, void *storage, size_t &bytes, auto *counts) {
    return library.HistogramRange(storage, bytes, samples.get(), counts, 2,
                                  edges.get(), 2);
  };
  EXPECT_EQ(count<Histo>(1, call), Counts{1});
  EXPECT_EQ(count<Cub>(1, call), Counts{2});
}

TEST(WhereCubDiffers, AnEmptyRange) {
  for (float hi : {1.F, 0.F}) {
    auto call = even(upload<float>({0, 1}), 2, 2, 1.F, hi);
    EXPECT_EQ(count<Cub>(2, call), (Counts{0, 0}));
    size_t bytes;
    EXPECT_EQ(call(Histo(), nullptr, bytes, static_cast<unsigned *>(nullptr)),
              cudaErrorInvalidValue);
  }
}
