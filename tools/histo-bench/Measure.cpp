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
static constexpr int kRepeats = 11;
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

/// Queues all the repeats before it waits, so that the GPU is never idle.
static double measureQueued(const Work &work, cudaStream_t stream) {
  for (int i = 0; i < kWarmUps; ++i)
    work(stream);
  cudaEvent_t events[kRepeats + 1];
  for (cudaEvent_t &event : events)
    check(cudaEventCreate(&event));
  check(cudaEventRecord(events[0], stream));
  for (int i = 0; i < kRepeats; ++i) {
    work(stream);
    check(cudaEventRecord(events[i + 1], stream));
  }
  check(cudaGetLastError());
  check(cudaStreamSynchronize(stream));

  std::vector<float> milliseconds(kRepeats);
  for (int i = 0; i < kRepeats; ++i)
    check(cudaEventElapsedTime(&milliseconds[i], events[i], events[i + 1]));
  for (cudaEvent_t event : events)
    check(cudaEventDestroy(event));
  std::sort(milliseconds.begin(), milliseconds.end());
  return 1000.0 * milliseconds[kRepeats / 2];
}

static double measureGraph(const Work &work, cudaStream_t stream) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < kCallsPerGraph; ++i)
    work(stream);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  double microseconds = measureQueued(
      [&](cudaStream_t on) { check(cudaGraphLaunch(executable, on)); }, stream);
  check(cudaGraphExecDestroy(executable));
  check(cudaGraphDestroy(graph));
  return microseconds / kCallsPerGraph;
}

double bench::measure(const Work &work, bool fromGraph) {
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  double microseconds =
      fromGraph ? measureGraph(work, stream) : measureQueued(work, stream);
  check(cudaStreamDestroy(stream));
  return microseconds;
}
