//===- Read.cu - Kernels that only read, to show the ceiling --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Device.h"

#include <algorithm>

using namespace bench;

static constexpr int kLoads = 4;

static __global__ void readAll(const uint4 *vectors, int64_t count,
                               unsigned *sink) {
  int64_t tile = int64_t{blockDim.x} * kLoads;
  unsigned bits = 0;
  for (int64_t first = blockIdx.x * tile + threadIdx.x; first < count;
       first += gridDim.x * tile) {
    uint4 loaded[kLoads] = {};
#pragma unroll
    for (int64_t i = 0; i < kLoads; ++i)
      if (first + i * blockDim.x < count)
        loaded[i] = __ldg(&vectors[first + i * blockDim.x]);
    for (uint4 words : loaded)
      bits ^= words.x ^ words.y ^ words.z ^ words.w;
  }
  // Almost never true, but the compiler has to keep the loads.
  if (bits == 0x9e3779b9)
    *sink = bits;
}

double bench::measureRead(const Memory &memory, int64_t bytes, bool fromGraph) {
  int sms = countSMs();
  int64_t count = bytes / static_cast<int64_t>(sizeof(uint4));
  Memory sink = allocate(sizeof(unsigned));
  auto time = [&](int64_t threads, int64_t mostBlocks) {
    int64_t blocks = std::min((count - 1) / (threads * kLoads) + 1, mostBlocks);
    auto read = [&](cudaStream_t stream) {
      readAll<<<blocks, threads, 0, stream>>>(get<const uint4>(memory), count,
                                              get<unsigned>(sink));
    };
    return measure(read, fromGraph);
  };
  return std::min(
      {time(1024, sms), time(1024, 2 * int64_t{sms}), time(256, INT32_MAX)});
}
