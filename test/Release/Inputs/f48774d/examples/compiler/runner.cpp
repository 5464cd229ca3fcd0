// Calls the compiled @digits 1,000 times, each time on other numbers. A kernel
// that ran out of order would see those of the run before.

#include "histo-c/Runtime.h"

#include <cuda_runtime_api.h>

#include <array>
#include <iostream>
#include <vector>

// A memref is two pointers, an offset, a size and a stride. The results follow
// the argument, and a function with a histogram takes the call last.
#define MEMREF void *, void *, int64_t, int64_t, int64_t
extern "C" void digits(MEMREF, MEMREF, MEMREF, HistoCall *);

int main() {
  constexpr int runs = 1000;
  constexpr int64_t size = 1 << 20, bins = 10;
  std::vector<uint32_t> numbers(size);
  std::array<uint32_t, bins> twice{};
  void *input, *lastDigits, *output;
  if (cudaMalloc(&input, 4 * size) || cudaMalloc(&lastDigits, 4 * size) ||
      cudaMalloc(&output, sizeof(twice)))
    return EXIT_FAILURE;

  int right = 0;
  for (uint32_t run = 0; run < runs; ++run) {
    std::array<uint32_t, bins> expected{};
    for (uint32_t i = 0; i < size; ++i) {
      numbers[i] = i * (2 * run + 1) >> 4;
      expected[numbers[i] * numbers[i] % bins] += 2;
    }
    cudaMemcpy(input, numbers.data(), 4 * size, cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    HistoCall call{};
    digits(input, input, 0, size, 1, lastDigits, lastDigits, 0, size, 1, output,
           output, 0, bins, 1, &call);
    cudaMemcpy(twice.data(), output, sizeof(twice), cudaMemcpyDeviceToHost);
    right += call.status == HistoSuccess && twice == expected;
  }
  std::cout << right << " of " << runs << " runs are right\n";
  return right == runs ? EXIT_SUCCESS : EXIT_FAILURE;
}
