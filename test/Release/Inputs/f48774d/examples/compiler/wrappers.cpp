// What the stock pipeline's code calls. MLIR's own mlir_cuda_runtime does the
// same, but packages of MLIR leave that out.

#include <cuda_runtime_api.h>

#include <cstdint>
#include <iostream>

static void check(cudaError_t result) {
  if (result == cudaSuccess)
    return;
  std::cerr << "error: " << cudaGetErrorString(result) << '\n';
  std::exit(EXIT_FAILURE);
}

extern "C" {
cudaLibrary_t mgpuModuleLoadJIT(const void *ptx, int) {
  cudaLibrary_t library;
  check(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr,
                            nullptr, 0));
  return library;
}

// It is called at exit, when CUDA may have gone.
void mgpuModuleUnload(cudaLibrary_t) {}

cudaKernel_t mgpuModuleGetFunction(cudaLibrary_t library, const char *name) {
  cudaKernel_t kernel;
  check(cudaLibraryGetKernel(&kernel, library, name));
  return kernel;
}

void mgpuLaunchKernel(cudaKernel_t kernel, intptr_t gridX, intptr_t gridY,
                      intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                      intptr_t blockZ, int32_t sharedBytes, cudaStream_t stream,
                      void **arguments) {
  check(cudaLaunchKernel(kernel, dim3(gridX, gridY, gridZ),
                         dim3(blockX, blockY, blockZ), arguments, sharedBytes,
                         stream));
}

cudaStream_t mgpuStreamCreate() {
  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void mgpuStreamSynchronize(cudaStream_t stream) {
  check(cudaStreamSynchronize(stream));
}

void mgpuStreamDestroy(cudaStream_t stream) {
  check(cudaStreamDestroy(stream));
}

void *mgpuMemAlloc(uint64_t bytes, cudaStream_t stream) {
  void *memory;
  check(cudaMallocAsync(&memory, bytes, stream));
  return memory;
}

void mgpuMemFree(void *memory, cudaStream_t stream) {
  check(cudaFreeAsync(memory, stream));
}
}
