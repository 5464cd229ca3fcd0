//===- Rival.cu - Another stream's kernel ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Device.h"

using namespace bench;

/// The blocks watch this, as watching the host's memory would slow L2 down.
static __device__ volatile int isStopped;

/// A block takes all the shared memory of its SM, so no other joins it.
static __global__ void hold(volatile int *started) {
  if (threadIdx.x == 0) {
    started[blockIdx.x] = 1;
    while (!isStopped)
      __nanosleep(100000);
  }
  __syncthreads();
}

static void setStopped(int value) {
  check(cudaMemcpyToSymbol(isStopped, &value, sizeof(value)));
}

std::shared_ptr<void> bench::holdSMs(int count) {
  if (count == 0)
    return nullptr;
  int *flags, sharedBytes;
  check(cudaMallocHost(&flags, count * sizeof(int)));
  std::fill_n(flags, count, 0);
  check(cudaDeviceGetAttribute(&sharedBytes,
                               cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  check(cudaFuncSetAttribute(hold, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             sharedBytes));
  setStopped(0);
  check(cudaDeviceSynchronize());
  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  hold<<<count, 512, sharedBytes, stream>>>(flags);
  check(cudaGetLastError());

  volatile int *shared = flags;
  for (int block = 0; block < count; ++block)
    while (!shared[block]) {
    }
  return {nullptr, [=](void *) {
            setStopped(1);
            check(cudaStreamSynchronize(stream));
            check(cudaStreamDestroy(stream));
            check(cudaFreeHost(flags));
          }};
}
