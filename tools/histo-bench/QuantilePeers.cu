//===- QuantilePeers.cu - Quantiles by sorting ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QuantilePeers.h"

#include "ForEach.h"

#include <cub/cub.cuh>
#include <cuda_bf16.h>

using namespace bench;

/// A segmented sort gives each entry a block at most, so from this length on
/// the entries are quicker sorted one by one.
static constexpr int kSortedApart = 1 << 20;

/// Calls `function` with a null pointer to the job's type.
template <typename Function>
static auto withType(const QuantileJob &job, Function function) {
  if (job.type == SampleType::BF16)
    return function(static_cast<__nv_bfloat16 *>(nullptr));
  if (job.type == SampleType::F32)
    return function(static_cast<float *>(nullptr));
  return function(static_cast<double *>(nullptr));
}

template <typename T>
static void fill(const QuantileJob &job, bool asRows, T *data) {
  forEach(int64_t{job.entries} * job.length, nullptr,
          [=] __device__(int64_t i) {
            double uniform = getUniform(i) + (getUniform(~i) - 0.5) * 0x1p-23,
                   normal = normcdfinv(uniform);
            double values[] = {normal,
                               uniform,
                               1.7,
                               rint(10 * normal) / 10 + 0.0,
                               rint(1000 * normal) / 1000 + 0.0,
                               1000 + normal};
            bool isRow = asRows || !job.hasColumns;
            data[isRow ? i : i % job.length * job.entries + i / job.length] =
                static_cast<T>(values[static_cast<int>(job.spread)]);
          });
}

Memory bench::makeSamples(const QuantileJob &job, bool asRows) {
  Memory samples = allocate(job.getSampleBytes() * job.entries * job.length);
  withType(job, [&](auto *null) {
    fill(job, asRows, static_cast<decltype(null)>(samples.get()));
  });
  return samples;
}

template <typename T>
static Work prepareRows(const QuantileJob &job, const T *samples, T *sorted) {
  return withStorage([=, starts = makeMultiples(job.entries + 1, job.length)](
                         void *storage, size_t &bytes, cudaStream_t stream) {
    if (job.entries > 1 && job.length < kSortedApart)
      return cub::DeviceSegmentedSort::SortKeys(
          storage, bytes, samples, sorted, job.entries * job.length,
          job.entries, get<int>(starts), get<int>(starts) + 1, stream);
    for (int64_t first = 0; first < int64_t{job.entries} * job.length;
         first += job.length)
      check(cub::DeviceRadixSort::SortKeys(storage, bytes, samples + first,
                                           sorted + first, job.length, 0,
                                           8 * sizeof(T), stream));
    return cudaSuccess;
  });
}

template <typename T>
static Work prepareBins(const QuantileJob &job, const T *samples,
                        const unsigned *ids, T *sorted, unsigned *sortedIds) {
  Memory values = allocate(job.length * sizeof(T)),
         bins = allocate(job.length * sizeof(int));
  Work byValue =
      withStorage([=](void *storage, size_t &bytes, cudaStream_t stream) {
        return cub::DeviceRadixSort::SortPairs(
            storage, bytes, samples, get<T>(values), ids, get<unsigned>(bins),
            job.length, 0, 8 * sizeof(T), stream);
      });
  Work byBin =
      withStorage([=](void *storage, size_t &bytes, cudaStream_t stream) {
        return cub::DeviceRadixSort::SortPairs(
            storage, bytes, get<unsigned>(bins), sortedIds, get<T>(values),
            sorted, job.length, 0, 32 - __builtin_clz(job.bins - 1), stream);
      });
  return [=](cudaStream_t stream) {
    byValue(stream);
    byBin(stream);
  };
}

Work bench::prepareCubSort(const QuantileJob &job, const Memory &samples,
                           const Memory &ids, const Memory &sorted,
                           const Memory &sortedIds) {
  if (job.bins != 0)
    return prepareBins(job, get<float>(samples), get<unsigned>(ids),
                       get<float>(sorted), get<unsigned>(sortedIds));
  return withType(job, [&](auto *null) {
    using T = std::remove_pointer_t<decltype(null)>;
    return prepareRows(job, get<T>(samples), get<T>(sorted));
  });
}

template <typename T>
static bool compare(const QuantileJob &job, const double *fractions,
                    const T *found, const T *sorted, const int *sortedIds) {
  using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
  int64_t rows = std::max(job.bins, job.entries);
  return holdsForAll(rows * job.fractions, [=] __device__(int64_t i) -> bool {
    int row = i / job.fractions, first = row * job.length, length = job.length;
    if (job.bins != 0) {
      first = cub::LowerBound(sortedIds, job.length, row);
      length = cub::UpperBound(sortedIds, job.length, row) - first;
    }
    if (length == 0)
      return isnan(static_cast<Wide>(found[i]));
    double between = (length - 1) * fractions[i % job.fractions],
           weight = between - floor(between);
    int lower = between;
    Wide a = sorted[first + lower],
         b = sorted[first + min(lower + 1, length - 1)];
    Wide step = (b - a) * static_cast<Wide>(weight < 0.5 ? weight : 1 - weight);
    return found[i] == static_cast<T>(weight < 0.5 ? a + step : b - step);
  });
}

bool bench::areQuantiles(const QuantileJob &job, const Memory &fractions,
                         const Memory &found, const Memory &sorted,
                         const Memory &sortedIds) {
  return withType(job, [&](auto *null) {
    using T = std::remove_pointer_t<decltype(null)>;
    return compare(job, get<double>(fractions), get<T>(found), get<T>(sorted),
                   get<int>(sortedIds));
  });
}
