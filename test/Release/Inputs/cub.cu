// Calls the CUB header in each of its forms.

#include "histo/DeviceHistogram.h"

#include <cstdio>

using Histo = histo::DeviceHistogram;
template <typename T>
using Two = cuda::std::array<T, 2>;

__managed__ float samples[] = {0.25F, 0.75F, 0.5F, 2, 0.75F, 0.25F};
__managed__ float edges[] = {0, 0.3F, 1};
__managed__ unsigned counts[4];

template <typename Call>
static void show(const Call &call) {
  void *storage = nullptr;
  size_t bytes = 0;
  if (call(storage, bytes) || cudaMalloc(&storage, bytes) ||
      call(storage, bytes) || cudaDeviceSynchronize())
    std::printf("error: %s\n", Histo::GetLastMessage());
  std::printf("%u %u %u %u\n", counts[0], counts[1], counts[2], counts[3]);
}

int main() {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  show([&](void *storage, size_t &bytes) {
    return Histo::HistogramEven<float, unsigned, float, int>(
        storage, bytes, samples, counts, 3, 0, 1, 6, nullptr);
  });
  show([&](void *storage, size_t &bytes) {
    return Histo::HistogramEven(storage, bytes, samples, counts, 3, 0, 1, 2, 2,
                                3 * sizeof(float), stream);
  });
  show([&](void *storage, size_t &bytes) {
    return Histo::HistogramRange<float>(storage, bytes, samples, counts, 3,
                                        edges, 6, 0);
  });
  show([&](void *storage, size_t &bytes) {
    return Histo::MultiHistogramEven<2, 2>(
        storage, bytes, samples, Two<unsigned *>{counts, counts + 2}, {3, 3},
        Two<float>{0, 0}, Two<float>{1, 4}, 3);
  });
  show([&](void *storage, size_t &bytes) {
    unsigned *histograms[] = {counts, counts + 2};
    const float *levels[] = {edges, edges};
    return Histo::MultiHistogramRange<2, 2, float>(
        storage, bytes, samples, histograms, Histo::Ints<2>{3, 3}, levels, 1, 2,
        4 * sizeof(float), stream);
  });
}
