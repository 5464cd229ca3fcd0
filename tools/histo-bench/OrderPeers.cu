//===- OrderPeers.cu - The same jobs, with CUB ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OrderPeers.h"

#include "ForEach.h"

#include <cub/cub.cuh>

using namespace bench;

/// The sorted rows that a thread sums.
static constexpr int kStretch = 128;

static Work prepareSort(const Memory &ids, int samples, int bins,
                        const Memory &sorted, const Memory &order) {
  int bits = 32 - __builtin_clz(bins - 1);
  return withStorage([=, indices = makeMultiples(samples, 1)](
                         void *storage, size_t &bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(
        storage, bytes, get<unsigned>(ids), get<unsigned>(sorted),
        get<int>(indices), get<int>(order), samples, 0, bits, stream);
  });
}

Work bench::prepareCubOrder(const Memory &ids, int samples, int bins,
                            const Order &outputs, bool onlySorts) {
  Work sort = prepareSort(ids, samples, bins, allocate(samples * sizeof(int)),
                          outputs.order);
  if (onlySorts)
    return sort;
  Work count =
      withStorage([=](void *storage, size_t &bytes, cudaStream_t stream) {
        return cub::DeviceHistogram::HistogramEven(
            storage, bytes, get<int>(ids), get<int>(outputs.counts), bins + 1,
            0, bins, samples, stream);
      });
  Work scan =
      withStorage([=](void *storage, size_t &bytes, cudaStream_t stream) {
        return cub::DeviceScan::ExclusiveSum(
            storage, bytes, get<int>(outputs.counts), get<int>(outputs.offsets),
            bins, stream);
      });
  return [=](cudaStream_t stream) {
    for (const Work *step : {&sort, &count, &scan})
      (*step)(stream);
  };
}

void bench::fillRows(const RowsJob &job) {
  if (job.scales)
    forEach(job.count, nullptr,
            [scales = get<float>(job.scales)] __device__(int64_t i) {
              scales[i] = floorf(3 * getUniform(~i));
            });
  forEach(int64_t{job.sources ? job.bins : job.count} * job.width, nullptr,
          [rows = get<float>(job.rows)] __device__(int64_t i) {
            rows[i] = floorf(5 * getUniform(i)) - 2;
          });
}

static void clear(const RowsJob &job, const Memory &sums, cudaStream_t stream) {
  check(cudaMemsetAsync(sums.get(), 0, sizeof(float) * job.bins * job.width,
                        stream));
}

static void addRows(const float *rows, const int *ids, float *sums, int count,
                    unsigned width, cudaStream_t stream) {
  forEach(int64_t{count} * width, stream, [=] __device__(unsigned i) {
    atomicAdd(sums + ids[i / width] * width + i % width, rows[i]);
  });
}

static void addMessages(const RowsJob &job, float *sums, cudaStream_t stream) {
  forEach(int64_t{job.count} * job.width, stream,
          [sums, width = static_cast<unsigned>(job.width),
           rows = get<float>(job.rows), ids = get<int>(job.ids),
           sources = get<int>(job.sources),
           scales = get<float>(job.scales)] __device__(unsigned i) {
            unsigned edge = i / width, column = i % width;
            atomicAdd(sums + ids[edge] * width + column,
                      scales[edge] * rows[sources[edge] * width + column]);
          });
}

Work bench::prepareAtomicRows(const RowsJob &job, const Memory &sums) {
  return [=](cudaStream_t stream) {
    clear(job, sums, stream);
    if (job.sources)
      return addMessages(job, get<float>(sums), stream);
    addRows(get<float>(job.rows), get<int>(job.ids), get<float>(sums),
            job.count, job.width, stream);
  };
}

static void addRuns(const float *rows, const int *bins, const int *order,
                    float *sums, int count, unsigned width,
                    cudaStream_t stream) {
  forEach((int64_t{count} + kStretch - 1) / kStretch * width, stream,
          [=] __device__(unsigned thread) {
            unsigned first = thread / width * kStretch, column = thread % width;
            unsigned end = min(first + kStretch, count);
            float sum = 0;
#pragma unroll 8
            for (unsigned i = first; i < end; ++i) {
              sum += __ldg(rows + __ldg(order + i) * width + column);
              if (i + 1 == end || __ldg(bins + i + 1) != __ldg(bins + i)) {
                atomicAdd(sums + __ldg(bins + i) * width + column, sum);
                sum = 0;
              }
            }
          });
}

Work bench::prepareCubRows(const RowsJob &job, const Memory &sums) {
  Memory bins = allocate(job.count * sizeof(int)),
         order = allocate(job.count * sizeof(int));
  return [=, sort = prepareSort(job.ids, job.count, job.bins, bins, order)](
             cudaStream_t stream) {
    clear(job, sums, stream);
    sort(stream);
    addRuns(get<float>(job.rows), get<int>(bins), get<int>(order),
            get<float>(sums), job.count, job.width, stream);
  };
}

bool bench::areEqual(const Memory &a, const Memory &b, int64_t count) {
  return holdsForAll(
      count, [a = get<int>(a), b = get<int>(b)] __device__(int64_t i) -> bool {
        return a[i] == b[i];
      });
}
