//===- DispatchTest.cpp - Which variant runs on which device --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

using namespace test;
using testing::IsSubstring;

using Dispatch = SimulatorTest;

constexpr int64_t kManyBins = 100000, kManySamples = 600000;
/// Too little shared memory for even a small cache.
constexpr int kNoRoom = 1024;

/// Checks the counts, on no input too, and returns what the call explained.
static Outcome dispatch(int64_t bins, Form form = {}, int64_t samples = 30000) {
  NamedOp op({kI32, bins}, std::move(form));
  std::vector<Number> ids = getRandomIds(samples, bins);
  op.check({});
  std::vector<Data> arguments = op.getArguments({kI32, ids});
  Outcome outcome = op.function.tryRun(arguments);
  EXPECT_EQ(arguments.back().counts(), op.histogram.count(ids));
  EXPECT_EQ(countSimulatedAllocations(), 0);
  return outcome;
}

TEST_F(Dispatch, BinsThatFitAreSharedAndOthersSliced) {
  for (bool dynamicBins : {false, true}) {
    Form form{Form::Constant, dynamicBins};
    EXPECT_PRED_FORMAT2(IsSubstring, "tier=shared",
                        dispatch(58000, form, kManySamples).variant);
    Outcome outcome = dispatch(58112, form, kManySamples);
    EXPECT_PRED_FORMAT2(IsSubstring, "tier=sliced,launch=cooperative",
                        outcome.variant);
    EXPECT_EQ(outcome.scratchNeeded, 0);
  }
}

TEST_F(Dispatch, FewSamplesInManyBins) {
  for (bool dynamicBins : {false, true}) {
    Form form{Form::Constant, dynamicBins};
    for (int64_t bins : {int64_t{20000}, kManyBins}) {
      EXPECT_PRED_FORMAT2(IsSubstring, "tier=sliced,launch=single_block",
                          dispatch(bins, form, 16384).variant);
      EXPECT_PRED_FORMAT2(IsSubstring, "tier=cached,launch=plain",
                          dispatch(bins, form, 16385).variant);
    }
  }
}

TEST_F(Dispatch, WithoutCooperativeLaunch) {
  getSimulator()->cooperativeLaunch = false;
  EXPECT_PRED_FORMAT2(IsSubstring, "tier=shared,launch=plain",
                      dispatch(100).variant);
  Outcome outcome = dispatch(kManyBins, {}, kManySamples);
  EXPECT_PRED_FORMAT2(IsSubstring, "no cooperative launch", outcome.skipped);
  EXPECT_PRED_FORMAT2(IsSubstring, "tier=sliced,launch=plain", outcome.variant);
  EXPECT_EQ(outcome.scratchNeeded, 0);
}

TEST_F(Dispatch, WithLessSharedMemoryThanTheChip) {
  getSimulator()->sharedBytes = 128 * 1024;
  EXPECT_PRED_FORMAT2(IsSubstring, "tier=cached",
                      dispatch(40000, {}, kManySamples).variant);
  getSimulator()->sharedBytes = kNoRoom;
  Outcome outcome = dispatch(40000);
  EXPECT_PRED_FORMAT2(IsSubstring, "no room for a block", outcome.skipped);
  EXPECT_PRED_FORMAT2(IsSubstring, "tier=private", outcome.variant);
}

TEST_F(Dispatch, WhereNoBlockCanReside) {
  getSimulator()->threadsPerSM = 128;
  NamedOp op({kI32, kManyBins});
  std::vector<Data> arguments = op.getArguments({kI32, {1}});
  Outcome outcome = op.function.tryRun(arguments);
  EXPECT_EQ(outcome.status, HistoUnsupported);
  EXPECT_PRED_FORMAT2(IsSubstring, "cannot run tier=global", outcome.message);
}

TEST_F(Dispatch, AroundTheScratchLimit) {
  getSimulator()->sharedBytes = kNoRoom;
  Form form;
  form.scratchLimit = 3 * kManyBins * 4;
  EXPECT_PRED_FORMAT2(IsSubstring, "tier=private",
                      dispatch(kManyBins, form).variant);

  *form.scratchLimit -= 1;
  Outcome outcome = dispatch(kManyBins, form);
  EXPECT_PRED_FORMAT2(IsSubstring, "scratch limit of 1199999 bytes",
                      outcome.skipped);
  EXPECT_PRED_FORMAT2(IsSubstring, "tier=global", outcome.variant);
  EXPECT_EQ(outcome.scratchNeeded, 0);
}

TEST_F(Dispatch, AForcedTierDoesNotFallBack) {
  getSimulator()->cooperativeLaunch = false;
  NamedOp op({kI32, kManyBins},
             {Form::Constant, false, true, kI32, "tier=exchange"});
  std::vector<Data> arguments = op.getArguments({kI32, {1}});
  EXPECT_EQ(op.function.tryRun(arguments).status, HistoUnsupported);
}

using Scratch = GpuTest;

TEST_F(Scratch, TheCallerAsksForItsSizeAndGivesIt) {
  NamedOp op({kI32, 1000}, {Form::Constant, false, true, kI32, "tier=private"});
  std::vector<Data> arguments = op.getArguments({kI32, {5, 5, 7}});
  std::string before = arguments.back().bytes;
  HistoCall call{};
  call.queryOnly = true;
  int64_t bytes = op.function.tryRun(arguments, call).scratchNeeded;
  EXPECT_EQ(bytes, 4000);
  EXPECT_EQ(arguments.back().bytes, before);

  call = {};
  mlir::histo::Gpu::Memory scratch = getGpu()->allocate(bytes, call);
  call.scratch = scratch.get();
  call.scratchBytes = bytes - 1;
  EXPECT_EQ(
      op.function.tryRun(arguments, call).message,
      "the call needs at least 4000 bytes of scratch memory, aligned to 16");
  EXPECT_EQ(arguments.back().bytes, before);

  call.scratchBytes = bytes;
  EXPECT_EQ(op.function.tryRun(arguments, call).status, HistoSuccess);
  EXPECT_EQ(arguments.back().counts(), (Counts{{5, 2}, {7, 1}}));
}

TEST_F(Scratch, ComesFromTheCallersAllocator) {
  NamedOp op({kI32, 1000}, {Form::Constant, false, true, kI32, "tier=private"});
  std::vector<Data> arguments = op.getArguments({kI32, {5, 5, 7}});
  std::string before = arguments.back().bytes;
  struct Allocator {
    void *memory = nullptr;
    std::vector<int64_t> requests;
  } allocator;
  HistoCall call{};
  call.allocateData = &allocator;
  call.allocate = [](void *data, int64_t bytes) {
    auto &own = *static_cast<Allocator *>(data);
    own.requests.push_back(bytes);
    return own.memory;
  };
  EXPECT_EQ(op.function.tryRun(arguments, call).status, HistoOutOfMemory);
  EXPECT_EQ(arguments.back().bytes, before);

  HistoCall setUp{};
  mlir::histo::Gpu::Memory scratch = getGpu()->allocate(4000, setUp);
  allocator.memory = scratch.get();
  EXPECT_EQ(op.function.tryRun(arguments, call).status, HistoSuccess);
  EXPECT_EQ(arguments.back().counts(), (Counts{{5, 2}, {7, 1}}));
  EXPECT_EQ(allocator.requests, (std::vector<int64_t>{4000, 4000}));
}

TEST_F(Dispatch, WithoutMemoryPools) {
  getSimulator()->memoryPools = false;
  auto sharedBytes = std::exchange(getSimulator()->sharedBytes, kNoRoom);
  Outcome outcome = dispatch(kManyBins);
  EXPECT_PRED_FORMAT2(IsSubstring, "no memory pools", outcome.skipped);
  EXPECT_PRED_FORMAT2(IsSubstring, "tier=global", outcome.variant);

  getSimulator()->sharedBytes = sharedBytes;
  for (const char *plan : {"tier=private", "tier=partitioned"}) {
    NamedOp op({kI32, 3}, {Form::Constant, false, true, kI32, plan});
    std::vector<Data> arguments{{kI32, {2, 0, 2}}, {kI32, {7, 7, 7}}};
    outcome = op.function.tryRun(arguments);
    EXPECT_EQ(outcome.status, HistoUnsupported);
    EXPECT_PRED_FORMAT2(IsSubstring, "pass scratch memory", outcome.message);
    EXPECT_EQ(arguments.back().values(), (Values{7, 7, 7}));

    HistoCall call{};
    call.scratchBytes = 1 << 20;
    mlir::histo::Gpu::Memory scratch =
        getGpu()->allocate(call.scratchBytes, call);
    call.scratch = scratch.get();
    EXPECT_EQ(op.function.tryRun(arguments, call).status, HistoSuccess);
    EXPECT_EQ(arguments.back().values(), (Values{1, 0, 2}));
  }
}

TEST_F(Dispatch, InAGreenContext) {
  getSimulator()->greenMultiprocessors = 1;
  EXPECT_PRED_FORMAT2(IsSubstring, "launch=cooperative", dispatch(100).variant);
  // Two slices cannot run at once on one SM.
  EXPECT_PRED_FORMAT2(IsSubstring, "tier=sliced,launch=plain",
                      dispatch(kManyBins, {}, kManySamples).variant);
}
