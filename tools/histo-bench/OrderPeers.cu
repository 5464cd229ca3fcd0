//===- OrderPeers.cu - The same jobs, with CUB ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OrderPeers.h"

#include <cub/cub.cuh>

using namespace bench;

static constexpr int kThreads = 256;
/// The sorted rows that a thread sums.
static constexpr int kStretch = 128;

template <typename Body>
static __global__ void visit(int64_t count, Body body) {
  if (int64_t i = int64_t{blockIdx.x} * kThreads + threadIdx.x; i < count)
    body(i);
}

template <typename Body>
static void forEach(int64_t count, cudaStream_t stream, Body body) {
  visit<<<count / kThreads + 1, kThreads, 0, stream>>>(count, body);
}

/// A number from 0 to 1 that depends only on `i`.
static __device__ float getUniform(uint64_t i) {
  i = (i + 1) * 0x9e3779b97f4a7c15;
  i = (i ^ i >> 30) * 0xbf58476d1ce4e5b9;
  i = (i ^ i >> 27) * 0x94d049bb133111eb;
  return ((i >> 41) + 0.5F) * 0x1p-23F;
}

static Memory makeMultiples(int count, int step) {
  Memory memory = allocate(count * sizeof(int));
  forEach(count, nullptr,
          [step, data = get<int>(memory)] __device__(int64_t i) {
            data[i] = i * step;
          });
  return memory;
}

/// `call` takes temporary storage as CUB's functions do.
template <typename Call>
static Work withStorage(const Call &call) {
  size_t bytes = 0;
  check(call(nullptr, bytes, nullptr));
  return [=, storage = allocate(bytes)](cudaStream_t stream) {
    size_t given = bytes;
    check(call(storage.get(), given, stream));
  };
}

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
  forEach(int64_t{job.count} * job.width, nullptr,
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

Work bench::prepareAtomicRows(const RowsJob &job, const Memory &sums) {
  return [=](cudaStream_t stream) {
    clear(job, sums, stream);
    addRows(get<float>(job.rows), get<int>(job.ids), get<float>(sums),
            job.count, job.width, stream);
  };
}

static void addRuns(const float *rows, const int *bins, const int *order,
                    float *sums, int count, unsigned width,
                    cudaStream_t stream) {
  forEach(int64_t{count} / kStretch * width, stream,
          [=] __device__(unsigned thread) {
            unsigned first = thread / width * kStretch, column = thread % width;
            float sum = 0;
#pragma unroll 8
            for (unsigned i = first; i < first + kStretch; ++i) {
              sum += __ldg(rows + __ldg(order + i) * width + column);
              if (i + 1 == first + kStretch ||
                  __ldg(bins + i + 1) != __ldg(bins + i)) {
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

void bench::fillFloats(const Memory &samples, int64_t count, Spread spread) {
  forEach(count, nullptr,
          [spread, data = get<float>(samples)] __device__(int64_t i) {
            float normal = normcdfinvf(getUniform(i));
            float values[] = {normal, 1.7F, rintf(10 * normal) / 10 + 0.0F,
                              1000 + normal};
            data[i] = values[static_cast<int>(spread)];
          });
}

Work bench::prepareCubSort(const Memory &samples, int entries, int length,
                           const Memory &sorted) {
  return withStorage([=, starts = makeMultiples(entries + 1, length)](
                         void *storage, size_t &bytes, cudaStream_t stream) {
    if (entries == 1)
      return cub::DeviceRadixSort::SortKeys(storage, bytes, get<float>(samples),
                                            get<float>(sorted), length, 0, 32,
                                            stream);
    return cub::DeviceSegmentedSort::SortKeys(
        storage, bytes, get<float>(samples), get<float>(sorted),
        entries * length, entries, get<int>(starts), get<int>(starts) + 1,
        stream);
  });
}

bool bench::areEqual(const Memory &a, const Memory &b, int64_t count) {
  Memory flag = allocate(sizeof(int));
  check(cudaMemset(flag.get(), 0, sizeof(int)));
  forEach(count, nullptr,
          [a = get<int>(a), b = get<int>(b),
           flag = get<int>(flag)] __device__(int64_t i) {
            if (a[i] != b[i])
              *flag = 1;
          });
  int differ;
  check(cudaMemcpy(&differ, flag.get(), sizeof(int), cudaMemcpyDeviceToHost));
  return differ == 0;
}
