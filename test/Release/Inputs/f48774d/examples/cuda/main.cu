// Captures a kernel of its own and a histogram in one graph, and replays it.

#include "levels.h"

#include <cstdio>
#include <cstdlib>
#include <numeric>

constexpr int kReadings = 1 << 24, kLevels = 65536, kThreads = 256;

/// Half of the readings are the frame's number, and the rest are high.
__global__ void sense(const int *frame, uint16_t *readings) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  readings[i] = i % 2 ? *frame : 0x8000 | i;
}

static void check(bool succeeded, const char *message) {
  if (succeeded)
    return;
  std::fprintf(stderr, "error: %s\n", message);
  std::exit(EXIT_FAILURE);
}

static void check(cudaError_t error) {
  check(error == cudaSuccess, cudaGetErrorString(error));
}

int main() {
  int *frame;
  uint16_t *readings;
  int32_t *counts;
  cudaStream_t stream;
  check(cudaMallocManaged(&frame, sizeof(*frame)));
  check(cudaMalloc(&readings, kReadings * sizeof(*readings)));
  check(cudaMallocManaged(&counts, kLevels * sizeof(*counts)));
  check(cudaStreamCreate(&stream));

  HistoCall query{};
  query.stream = stream;
  query.queryOnly = true;
  check(countLevels(readings, kReadings, counts, &query) == HistoSuccess,
        query.message);
  HistoCall call{};
  call.stream = stream;
  call.scratchBytes = query.scratchNeeded;
  check(cudaMalloc(&call.scratch, call.scratchBytes));

  cudaGraph_t graph;
  cudaGraphExec_t replay;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  sense<<<kReadings / kThreads, kThreads, 0, stream>>>(frame, readings);
  check(countLevels(readings, kReadings, counts, &call) == HistoSuccess,
        call.message);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&replay, graph, 0));

  for (*frame = 0; *frame < 3; ++*frame) {
    check(cudaGraphLaunch(replay, stream));
    check(cudaStreamSynchronize(stream));
    std::printf("frame %d: %d readings, with %d at level %d\n", *frame,
                std::accumulate(counts, counts + kLevels, 0), counts[*frame],
                *frame);
  }
}
