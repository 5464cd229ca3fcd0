//===- Measure.cpp - Time work on the GPU ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Device.h"

#include "llvm/Support/WithColor.h"

#include <algorithm>

using namespace bench;

static constexpr int kWarmUps = 2;
static constexpr int kRepeats = 11, kSlowRepeats = 3;
/// Work that takes longer than this is repeated less.
static constexpr float kSlowMilliseconds = 3;
static constexpr int kCallsPerGraph = 100;

void bench::check(cudaError_t result) {
  if (result == cudaSuccess)
    return;
  llvm::WithColor::error() << cudaGetErrorString(result) << '\n';
  std::exit(EXIT_FAILURE);
}

Memory bench::allocate(size_t bytes) {
  void *data;
  check(cudaMalloc(&data, bytes));
  return {data, cudaFree};
}

int bench::countSMs() {
  int sms;
  check(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  return sms;
}

/// Queues all the runs before it waits, so that the GPU is never idle. Returns
/// the median of their milliseconds, without the first `warmUps`.
static float timeRuns(const Work &work, cudaStream_t stream, int warmUps,
                      int repeats) {
  std::vector<cudaEvent_t> events(repeats + 1);
  for (cudaEvent_t &event : events)
    check(cudaEventCreate(&event));
  for (int i = 0; i < warmUps; ++i)
    work(stream);
  check(cudaEventRecord(events[0], stream));
  for (int i = 0; i < repeats; ++i) {
    work(stream);
    check(cudaEventRecord(events[i + 1], stream));
  }
  check(cudaGetLastError());
  check(cudaStreamSynchronize(stream));

  std::vector<float> milliseconds(repeats);
  for (int i = 0; i < repeats; ++i)
    check(cudaEventElapsedTime(&milliseconds[i], events[i], events[i + 1]));
  for (cudaEvent_t event : events)
    check(cudaEventDestroy(event));
  std::sort(milliseconds.begin(), milliseconds.end());
  return milliseconds[repeats / 2];
}

static double measureQueued(const Work &work, cudaStream_t stream) {
  float once = timeRuns(work, stream, /*warmUps=*/1, /*repeats=*/1);
  if (once > 10 * kSlowMilliseconds)
    return 1000.0 * once;
  return 1000.0 * (once > kSlowMilliseconds
                       ? timeRuns(work, stream, 0, kSlowRepeats)
                       : timeRuns(work, stream, kWarmUps, kRepeats));
}

static double measureGraph(const Work &work, cudaStream_t stream) {
  // A slow call needs no others beside it to hide the launch of the graph.
  int calls = std::clamp(
      static_cast<int>(kSlowMilliseconds / timeRuns(work, stream, 1, 1)), 1,
      kCallsPerGraph);
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < calls; ++i)
    work(stream);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  double microseconds = measureQueued(
      [&](cudaStream_t on) { check(cudaGraphLaunch(executable, on)); }, stream);
  check(cudaGraphExecDestroy(executable));
  check(cudaGraphDestroy(graph));
  return microseconds / calls;
}

double bench::measure(const Work &work, bool fromGraph) {
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  double microseconds =
      fromGraph ? measureGraph(work, stream) : measureQueued(work, stream);
  check(cudaStreamDestroy(stream));
  return microseconds;
}
