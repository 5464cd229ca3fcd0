//===- StressTest.cu - Many threads, streams and calls --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Histo.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <cuda_runtime.h>
#include <malloc.h>
#include <random>
#include <thread>

#define ASSERT_CUDA(call) ASSERT_EQ(call, cudaSuccess)

struct Plan {
  const char *text;
  int64_t bins;
};

static constexpr Plan kPlans[] = {{"", 256},
                                  {"", 300000},
                                  {"tier=register", 4},
                                  {"tier=shared,launch=plain", 4000},
                                  {"tier=sliced", 100000},
                                  {"tier=packed,bits=4", 100000},
                                  {"tier=partitioned", 1000000},
                                  {"tier=cached,spill=output", 100000},
                                  {"tier=cached,spill=private", 10000},
                                  {"tier=private", 10000},
                                  {"tier=global", 100000},
                                  {"tier=exchange", 1000000},
                                  {"tier=exchange,launch=roll_call", 1000000}};

static histo::Program compile(const Plan &plan, HistoType sampleType) {
  HistoDescriptor descriptor{};
  descriptor.sampleType = sampleType;
  descriptor.totalType = HistoI64;
  descriptor.bins = plan.bins;
  HistoOptions options{};
  options.plan = plan.text;
  histo::Program program;
  histo::Status status = program.compile(descriptor, options);
  EXPECT_TRUE(status) << status.message;
  return program;
}

template <typename T>
static std::shared_ptr<T> allocate(int64_t count) {
  T *data = nullptr;
  EXPECT_EQ(cudaMalloc(&data, count * sizeof(T)), cudaSuccess);
  return {data, cudaFree};
}

namespace {
/// A bincount with a stream and arrays of its own.
class Job {
public:
  Job(const Plan &plan, int64_t samples)
      : plan(plan), samples(samples), program(compile(plan, HistoI32)),
        ids(allocate<int32_t>(samples)), counts(allocate<int64_t>(plan.bins)) {
    EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking),
              cudaSuccess);
  }
  ~Job() { cudaStreamDestroy(stream); }

  void fill(uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<int32_t> host(samples);
    expected.assign(plan.bins, 0);
    for (int32_t &id : host)
      ++expected[id = random() % 4 == 0 ? 1 : random() % plan.bins];
    ASSERT_CUDA(cudaMemcpyAsync(ids.get(), host.data(),
                                samples * sizeof(int32_t), cudaMemcpyDefault,
                                stream));
    ASSERT_CUDA(cudaStreamSynchronize(stream));
  }

  void run(HistoCall call = {}) const {
    call.stream = stream;
    histo::Status status = program.run(getArguments(), call);
    ASSERT_TRUE(status) << plan.text << ": " << status.message;
  }

  /// Spoils the counts afterwards, so that the next check needs a new run.
  void check() const {
    std::vector<int64_t> host(plan.bins);
    size_t bytes = plan.bins * sizeof(int64_t);
    ASSERT_CUDA(cudaMemcpyAsync(host.data(), counts.get(), bytes,
                                cudaMemcpyDefault, stream));
    ASSERT_CUDA(cudaMemsetAsync(counts.get(), 1, bytes, stream));
    ASSERT_CUDA(cudaStreamSynchronize(stream));
    ASSERT_TRUE(host == expected) << plan.text << ", " << plan.bins << " bins";
  }

  std::vector<histo::Argument> getArguments() const {
    return {{ids.get(), {samples}}, {counts.get(), {plan.bins}}};
  }

  const Plan plan;
  const int64_t samples;
  const histo::Program program;
  cudaStream_t stream = nullptr;

private:
  std::shared_ptr<int32_t> ids;
  std::shared_ptr<int64_t> counts;
  std::vector<int64_t> expected;
};
} // namespace

static __global__ void spin(int64_t cycles) {
  for (int64_t start = clock64(); clock64() - start < cycles;) {
  }
}

/// A block takes all the shared memory of its SM, so no other joins it.
static __global__ void awaitFlag(volatile int *started,
                                 const volatile int *flag) {
  started[blockIdx.x] = 1;
  while (!*flag)
    __nanosleep(100000);
}

/// The bytes in use on the host and on the GPU.
static std::pair<int64_t, int64_t> measureMemory() {
  size_t free = 0, total = 0;
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
  return {mallinfo2().uordblks + mallinfo2().hblkhd, total - free};
}

TEST(Stress, SixteenThreadsBesideABusyKernel) {
  constexpr int threads = 16, calls = 100000 / threads, callsPerCheck = 125;
  std::vector<std::unique_ptr<Job>> jobs;
  jobs.reserve(threads);
  for (int i = 0; i < threads; ++i)
    jobs.push_back(
        std::make_unique<Job>(kPlans[i % std::size(kPlans)], 100000 + i));

  auto runAll = [&](int count) {
    std::atomic<int> running = threads;
    std::vector<std::thread> workers;
    workers.reserve(threads);
    for (int i = 0; i < threads; ++i)
      workers.emplace_back([&, i] {
        jobs[i]->fill(count + i);
        for (int call = 1; call <= count && !HasFailure(); ++call) {
          jobs[i]->run();
          if (call % callsPerCheck == 0)
            jobs[i]->check();
        }
        --running;
      });
    while (running != 0) {
      spin<<<40, 1024>>>(200000);
      EXPECT_EQ(cudaStreamSynchronize(nullptr), cudaSuccess);
    }
    for (std::thread &worker : workers)
      worker.join();
    return measureMemory();
  };
  // The driver's own pools grow in the first round.
  auto [host, device] = runAll(calls);
  auto [hostAfter, deviceAfter] = runAll(calls);
  std::cout << "growth: " << hostAfter - host << " bytes on the host, "
            << deviceAfter - device << " on the GPU\n";
  // Less than the smallest allocation for each call.
  EXPECT_LT(hostAfter - host, 16 * threads * calls);
  EXPECT_LE(deviceAfter, device);
}

/// As a collective can, the other kernel waits for what follows the call.
TEST(Stress, NoCallWaitsForAQuarterOfTheSMs) {
  cudaDeviceProp device;
  ASSERT_CUDA(cudaGetDeviceProperties(&device, 0));
  int held = device.multiProcessorCount / 4, *flags;
  ASSERT_CUDA(cudaMallocHost(&flags, (held + 1) * sizeof(int)));
  ASSERT_CUDA(cudaFuncSetAttribute(awaitFlag,
                                   cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   device.sharedMemPerBlockOptin));
  cudaStream_t other;
  ASSERT_CUDA(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  volatile int *started = flags, &flag = flags[held];

  for (int64_t bins : {256, 16384, 131072, 1000000, 8000000}) {
    for (int64_t samples : {100000, 4000000, 20000000}) {
      Job job({"", bins}, samples);
      job.fill(0);
      // The driver may wait for the device while it loads a kernel.
      job.run();
      job.check();

      std::fill_n(flags, held + 1, 0);
      awaitFlag<<<held, 1, device.sharedMemPerBlockOptin, other>>>(started,
                                                                   &flag);
      while (std::count(started, started + held, 1) != held) {
      }
      job.run();
      using Clock = std::chrono::steady_clock;
      Clock::time_point patience = Clock::now() + std::chrono::seconds(5);
      while (cudaStreamQuery(job.stream) == cudaErrorNotReady &&
             Clock::now() < patience) {
      }
      EXPECT_EQ(cudaStreamQuery(job.stream), cudaSuccess)
          << samples << " samples, " << bins << " bins";
      flag = 1;
      ASSERT_CUDA(cudaStreamSynchronize(other));
      job.check();
    }
  }
  ASSERT_CUDA(cudaStreamDestroy(other));
  ASSERT_CUDA(cudaFreeHost(flags));
}

TEST(Stress, GraphsReplayOnNewData) {
  for (const Plan &plan : kPlans) {
    Job job(plan, 1000003);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    ASSERT_CUDA(
        cudaStreamBeginCapture(job.stream, cudaStreamCaptureModeGlobal));
    job.run();
    ASSERT_CUDA(cudaStreamEndCapture(job.stream, &graph));
    ASSERT_CUDA(cudaGraphInstantiate(&executable, graph));
    for (int seed = 0; seed < 3; ++seed) {
      job.fill(seed);
      ASSERT_CUDA(cudaGraphLaunch(executable, job.stream));
      job.check();
    }
    ASSERT_CUDA(cudaGraphExecDestroy(executable));
    ASSERT_CUDA(cudaGraphDestroy(graph));
  }
}

TEST(Stress, ScratchStaysBetweenItsGuards) {
  constexpr int64_t guard = 4096;
  for (const Plan &plan : kPlans) {
    Job job(plan, 1000003);
    HistoQuery query;
    ASSERT_TRUE(job.program.query(job.getArguments(), query));
    std::string guarded(guard + query.scratchBytes + guard, 'g');
    auto memory = allocate<char>(guarded.size());
    ASSERT_CUDA(cudaMemset(memory.get(), 'g', guarded.size()));
    ASSERT_CUDA(cudaDeviceSynchronize());
    HistoCall call{};
    call.scratch = memory.get() + guard;
    call.scratchBytes = query.scratchBytes;
    job.fill(0);
    job.run(call);
    job.check();
    ASSERT_CUDA(cudaMemcpy(guarded.data(), memory.get(), guarded.size(),
                           cudaMemcpyDefault));
    EXPECT_EQ(guarded.erase(guard, query.scratchBytes),
              std::string(2 * guard, 'g'))
        << plan.text;
  }
}

TEST(Stress, EachTierCountsPastTwoToThe32InOneBin) {
  constexpr int64_t samples = (int64_t{1} << 32) + 5;
  auto bytes = allocate<uint8_t>(samples);
  ASSERT_CUDA(cudaMemset(bytes.get(), 3, samples));
  auto check = [&](const Plan &plan) {
    auto counts = allocate<int64_t>(plan.bins);
    histo::Status status =
        compile(plan, HistoU8)
            .run({{bytes.get(), {samples}}, {counts.get(), {plan.bins}}});
    ASSERT_TRUE(status) << plan.text << ": " << status.message;
    std::vector<int64_t> host(plan.bins), expected(plan.bins);
    expected[3] = samples;
    ASSERT_CUDA(cudaMemcpy(host.data(), counts.get(),
                           plan.bins * sizeof(int64_t), cudaMemcpyDefault));
    EXPECT_TRUE(host == expected) << plan.text << " counts " << host[3];
  };
  for (const Plan &plan : kPlans)
    check(plan);
  check({"tier=values", 256});
}

TEST(Stress, AProgramOutlivesItsContext) {
  for (int round = 0; round < 3; ++round) {
    for (const Plan &plan : {kPlans[0], kPlans[6]}) {
      Job job(plan, 100000);
      job.fill(round);
      job.run();
      job.check();
    }
    ASSERT_CUDA(cudaDeviceReset());
    ASSERT_CUDA(cudaSetDevice(0));
  }
}
