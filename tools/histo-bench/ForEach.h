//===- ForEach.h - Small kernels, for nvcc ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_FOREACH_H
#define HISTO_TOOLS_HISTO_BENCH_FOREACH_H

#include "Device.h"

namespace bench {

constexpr int kVisitThreads = 256;

template <typename Body>
__global__ void visit(int64_t count, Body body) {
  if (int64_t i = int64_t{blockIdx.x} * kVisitThreads + threadIdx.x; i < count)
    body(i);
}

template <typename Body>
void forEach(int64_t count, cudaStream_t stream, Body body) {
  visit<<<count / kVisitThreads + 1, kVisitThreads, 0, stream>>>(count, body);
}

/// A number from 0 to 1 that depends only on `i`.
inline __device__ float getUniform(uint64_t i) {
  i = (i + 1) * 0x9e3779b97f4a7c15;
  i = (i ^ i >> 30) * 0xbf58476d1ce4e5b9;
  i = (i ^ i >> 27) * 0x94d049bb133111eb;
  return ((i >> 41) + 0.5F) * 0x1p-23F;
}

inline Memory makeMultiples(int count, int step) {
  Memory memory = allocate(count * sizeof(int));
  forEach(count, nullptr,
          [step, data = get<int>(memory)] __device__(int64_t i) {
            data[i] = i * step;
          });
  return memory;
}

/// `call` takes temporary storage as CUB's functions do.
template <typename Call>
Work withStorage(const Call &call) {
  size_t bytes = 0;
  check(call(nullptr, bytes, nullptr));
  return [=, storage = allocate(bytes)](cudaStream_t stream) {
    size_t given = bytes;
    check(call(storage.get(), given, stream));
  };
}

/// Whether `holds` is true of each index, on the device.
template <typename Predicate>
bool holdsForAll(int64_t count, Predicate holds) {
  Memory flag = allocate(sizeof(int));
  check(cudaMemset(flag.get(), 0, sizeof(int)));
  forEach(count, nullptr, [holds, flag = get<int>(flag)] __device__(int64_t i) {
    if (!holds(i))
      *flag = 1;
  });
  int fails;
  check(cudaMemcpy(&fails, flag.get(), sizeof(int), cudaMemcpyDeviceToHost));
  return fails == 0;
}

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_FOREACH_H
