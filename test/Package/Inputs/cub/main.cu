#include "histo/DeviceHistogram.h"

int main() {
  float *samples;
  int *counts;
  void *storage = nullptr;
  size_t bytes = 0;
  if (cudaMallocManaged(&samples, sizeof(*samples)) ||
      cudaMallocManaged(&counts, 2 * sizeof(*counts)))
    return 1;
  *samples = 0.75F;
  auto count = [&] {
    return histo::DeviceHistogram::HistogramEven(storage, bytes, samples,
                                                 counts, 3, 0.F, 1.F, 1);
  };
  return count() || cudaMalloc(&storage, bytes) || count() ||
         cudaDeviceSynchronize() || counts[0] != 0 || counts[1] != 1;
}
