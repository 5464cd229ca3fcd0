//===- PlansTest.cpp - Every plan gives the same counts -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include <thread>

using namespace test;
using testing::IsSubstring;
using Plans = GpuTest;

TEST_F(Plans, TheSizeOfTheInputPicksTheVariant) {
  NamedOp op({kU8, 256});
  for (auto [length, expected] : {std::pair(100, "launch=single_block"),
                                  {100000, "launch=cooperative"}}) {
    std::vector<Data> arguments = op.getArguments(Data::filled(kU8, length, 3));
    EXPECT_PRED_FORMAT2(IsSubstring, expected,
                        op.function.tryRun(arguments).variant);
    EXPECT_EQ(arguments.back().counts(), (Counts{{3, length}}));
  }
}

TEST_F(Plans, BinCountsAroundWhatSharedMemoryHolds) {
  NamedOp op({kI32, 1}, {Form::Constant, /*dynamicBins=*/true});
  for (int64_t kibibytes : {64, 99, 163, 227}) {
    for (int64_t bins : {kibibytes * 256 - 1, kibibytes * 256}) {
      op.histogram.bins = bins;
      std::vector<Number> ids = getRandomIds(20000, bins);
      ids.insert(ids.end(), {0.0L, bins - 1.0L, bins + 0.0L});
      op.check(ids);
    }
  }
}

TEST_F(Plans, AForcedPlanDoesNotFallBack) {
  NamedOp op({kI32, 100000}, {Form::Constant, true, true, kI32, "tier=shared"});
  std::vector<Data> arguments = op.getArguments({kI32, {1}});
  std::string before = arguments.back().bytes;
  Outcome outcome = op.function.tryRun(arguments);
  EXPECT_EQ(outcome.status, HistoUnsupported);
  EXPECT_PRED_FORMAT2(IsSubstring, "no room for a block", outcome.message);
  EXPECT_EQ(arguments.back().bytes, before);
}

TEST_F(Plans, ThreadsShareAProgram) {
  NamedOp op({kI32, 500});
  std::vector<std::thread> threads;
  for (int64_t length : {100, 200, 20000, 30000})
    threads.emplace_back([&, length] {
      HistoCall call{};
      ASSERT_TRUE(mlir::histo::Gpu::open(call)) << call.message;
      for (int repeat = 0; repeat < 3; ++repeat)
        op.check(getRandomIds(length + repeat, 500));
    });
  for (std::thread &thread : threads)
    thread.join();
}

TEST(Large, ManyTilesOnEveryBlock) {
  for (auto [type, bins] : {std::pair(kU8, 256), {kI32, 40000}, {kI32, 300000}})
    NamedOp({type, bins})
        .check(getRandomIds(9000001, bins), /*misalignment=*/3);
}
