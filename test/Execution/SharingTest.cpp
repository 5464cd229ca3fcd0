//===- SharingTest.cpp - Beside another stream's kernel -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

using namespace test;
using testing::IsSubstring;

namespace {
/// Another kernel holds a quarter of the SMs, and never ends.
class Sharing : public SimulatorTest {
protected:
  static void hold(int threadsPerBlock) {
    getSimulator()->multiprocessors = 8;
    getSimulator()->heldMultiprocessors = 2;
    // Otherwise a second block would fit on the free SMs.
    getSimulator()->threadsPerSM = threadsPerBlock;
  }
};
} // namespace

static Outcome count(const NamedOp &op, const Values &ids) {
  std::vector<Data> arguments = op.getArguments({kI32, ids});
  Outcome outcome = op.function.tryRun(arguments);
  if (outcome.status == HistoSuccess)
    EXPECT_EQ(arguments.back().counts(), op.histogram.count(ids));
  return outcome;
}

TEST_F(Sharing, TheDefaultDoesNotWait) {
  hold(1024);
  NamedOp op({kI32, 1}, {Form::Constant, /*dynamicBins=*/true});
  for (int64_t bins : {100, 20000, 150000, 5000000}) {
    op.histogram.bins = bins;
    Outcome outcome = count(op, getRandomIds(40000, bins));
    EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
  }

  // Only with more samples do many bins take a launch whose blocks wait.
  for (int64_t bins : {20000, 150000}) {
    op.histogram.bins = bins;
    Outcome outcome = count(op, getRandomIds(400000, bins));
    EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
    EXPECT_PRED_FORMAT2(IsSubstring, "launch=cooperative", outcome.variant);
  }
}

TEST_F(Sharing, EveryTierLeavesRoom) {
  hold(256);
  for (const Tier &tier : getTiers()) {
    Type type = tier.fit(kI32);
    NamedOp({type, tier.fit(13)},
            {Form::Constant, false, true, kI32, tier.plan + ",threads=256"})
        .check(getRandomIds(40000, 13));
  }
}

TEST_F(Sharing, ARollCallFallsBack) {
  hold(64);
  for (std::string tier : {"exchange", "partitioned"}) {
    NamedOp op({kI32, 3001}, {Form::Constant, false, true, kI32,
                              "launch=roll_call,threads=64,tier=" + tier});
    Outcome outcome = count(op, getRandomIds(20000, 3001));
    EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
  }
}

TEST_F(Sharing, AForcedLaunchTakesTheWholeCard) {
  hold(1024);
  NamedOp op({kI32, 100},
             {Form::Constant, false, true, kI32, "launch=cooperative"});
  EXPECT_PRED_FORMAT2(IsSubstring,
                      "waits for the SMs that another kernel holds",
                      count(op, getRandomIds(80000, 100)).message);
}
