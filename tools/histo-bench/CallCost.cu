//===- CallCost.cu - The host's time for a call ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CallCost.h"

#include "Device.h"
#include "histo/Histo.h"

#include <chrono>
#include <cstdio>

using namespace bench;

/// A batch is shorter than the driver's queue, so the host never waits.
static constexpr int kCallsPerBatch = 100, kBatches = 101;

static __global__ void doNothing() {}

/// The median microseconds that the host spends in `work`.
static double measureHost(const Work &work, cudaStream_t stream) {
  using Clock = std::chrono::steady_clock;
  std::vector<std::chrono::duration<double, std::micro>> times;
  for (int batch = 0; batch < kBatches; ++batch) {
    Clock::time_point start = Clock::now();
    for (int i = 0; i < kCallsPerBatch; ++i)
      work(stream);
    times.emplace_back(Clock::now() - start);
    check(cudaStreamSynchronize(stream));
  }
  std::sort(times.begin(), times.end());
  return times[kBatches / 2].count() / kCallsPerBatch;
}

static bool printCallCost(const Job &job, cudaStream_t stream) {
  HistoDescriptor descriptor{};
  descriptor.sampleType = descriptor.totalType = HistoI32;
  descriptor.bins = job.bins;
  histo::Program program;
  if (histo::Status status = program.compile(descriptor); !status) {
    std::fputs(status.message.c_str(), stderr);
    return false;
  }
  Buffers buffers = makeBuffers(job);
  fillInput(job, {}, buffers);
  HistoArgument arguments[] = {{buffers.input.get(), 1, &job.elements, nullptr},
                               {buffers.counts.get(), 1, &job.bins, nullptr}};
  HistoQuery query;
  HistoCall call{};
  call.stream = stream;
  histoQuery(program.get(), arguments, 2, &query, &call);
  Memory scratch = allocate(query.scratchBytes);
  call.scratch = scratch.get();
  call.scratchBytes = query.scratchBytes;

  double bare = measureHost(
      [](cudaStream_t on) { doNothing<<<1, 32, 0, on>>>(); }, stream);
  double whole = measureHost(
      [&](cudaStream_t) { histoRun(program.get(), arguments, 2, &call); },
      stream);
  if (call.status != HistoSuccess ||
      !matches(job, buffers, computeReference(job, buffers, /*asCub=*/false))) {
    std::fprintf(stderr, "error: %s\n",
                 call.status ? call.message : "wrong counts");
    return false;
  }
  std::printf("| %ld | %ld | %.2f | %.2f | %.2f | %s", job.elements, job.bins,
              whole, bare, whole - bare, query.plan);
  return true;
}

bool bench::printCallCosts() {
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  std::puts("| elements | bins | histoRun us | bare launch us | more | plan\n"
            "|--:|--:|--:|--:|--:|---");
  bool isRight = true;
  for (auto [elements, bins] : {std::pair(1 << 10, 256),
                                {1 << 15, 256},
                                {1 << 20, 256},
                                {1 << 24, 256},
                                {1 << 24, 1 << 20}})
    isRight &=
        printCallCost({SampleType::I32, Binning::Id, bins, elements}, stream);
  check(cudaStreamDestroy(stream));
  return isRight;
}
