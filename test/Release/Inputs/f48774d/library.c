// Calls the compiled library. With ON_GPU, the arrays are managed memory.

#include "library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef ON_GPU
#include <cuda_runtime_api.h>
#endif

static void *place(const void *values, size_t bytes) {
  void *memory;
#ifdef ON_GPU
  if (cudaMallocManaged(&memory, bytes, cudaMemAttachGlobal))
    exit(1);
#else
  memory = malloc(bytes);
#endif
  return memcpy(memory, values, bytes);
}

static void report(HistoStatus status, HistoCall *call) {
#ifdef ON_GPU
  cudaDeviceSynchronize();
#endif
  printf("%d [%s]", status, call->message);
  *call = (HistoCall){0};
}

int main(void) {
  float *x = place((float[]){0.25F, 0.5F, 0.75F, 2}, 4 * sizeof(float));
  float *totals = place((float[]){7, 7}, 2 * sizeof(float));
  uint8_t *ids = place((uint8_t[]){2, 9, 0, 9, 2}, 5);
  int64_t *counts = place((int64_t[]){10, 20, 30}, 3 * sizeof(int64_t));
  HistoCall call = {0};

  int64_t size;
  sums_sizes(x, 4, 0, 1, 2, &size);
  report(sums(x, 4, 1, 0, 2, totals, size, &call), &call);
  printf(" %g %g\n", totals[0], totals[1]);
  report(sums(x, 4, 0, 1, 2, totals, size, &call), &call);
  printf(" %g %g\n", totals[0], totals[1]);
  report(strided(ids, 3, 2, counts, &call), &call);
  printf(" %ld %ld %ld\n", counts[0], counts[1], counts[2]);

  report(median(x, 4, place((double[]){0.5}, sizeof(double)), totals, &call), &call);
  printf(" %g\n", totals[0]);
  int32_t *places = place((int32_t[5]){0}, 5 * sizeof(int32_t));
  report(order(ids, 5, places, 5, &call), &call);
  printf(" %d %d %d %d %d\n", places[0], places[1], places[2], places[3], places[4]);
  float *table = place((float[]){1, 1, 1, 1, 1, 1}, 6 * sizeof(float));
  report(rows(x, ids, table, &call), &call);
  printf(" %g %g %g\n", table[0], table[4], table[5]);
  return 0;
}
