//===- FaultsTest.cpp - A driver whose calls fail -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

using namespace test;
using mlir::histo::Argument;
using testing::IsSubstring;

using Faults = SimulatorTest;

/// Fails each call of the driver in turn, in a first call of a program, which
/// loads its kernels and allocates.
static void failEachCall(const std::string &plan) {
  simulator::Device &device = *getSimulator();
  NamedOp op({kI32, 300});
  Values ids = getRandomIds(200, 300);
  std::vector<Data> data = op.getArguments({kI32, ids});

  for (int64_t spared = 0;; ++spared) {
    SCOPED_TRACE(plan + ", call " + std::to_string(spared));
    HistoCall transfers{}, first{}, second{};
    GuardedCopy in(data[0], /*onHost=*/false, transfers);
    GuardedCopy out(data[1], /*onHost=*/false, transfers);
    std::vector<Argument> arguments{{in.get(), data[0].shape},
                                    {out.get(), data[1].shape}};
    int64_t allocations = countSimulatedAllocations();
    simulator::Device before = device;
    {
      Function function(op.source, plan + ",threads=32");
      device.callsBeforeFault = spared;
      function.program->run(arguments, first);
      if (std::exchange(device.callsBeforeFault, -1) >= 0) {
        EXPECT_EQ(first.status, HistoSuccess) << first.message;
        EXPECT_GT(spared, 20);
        return;
      }
      EXPECT_EQ(first.status, HistoDriverError);
      EXPECT_PRED_FORMAT2(IsSubstring, "injected fault in cu", first.message);
      EXPECT_EQ(function.program->run(arguments, second), HistoSuccess)
          << second.message;
    }
    Data counts = data[1];
    counts.bytes = out.read();
    EXPECT_EQ(counts.counts(), op.histogram.count(ids));
    EXPECT_EQ(countSimulatedAllocations(), allocations) << first.message;
    EXPECT_EQ(device.libraries, before.libraries) << first.message;
    EXPECT_EQ(device.contextDepth, before.contextDepth) << first.message;
    EXPECT_EQ(device.relaxedThreads, 0) << first.message;
  }
}

TEST_F(Faults, InACooperativeLaunch) {
  failEachCall("tier=shared,launch=cooperative");
}

TEST_F(Faults, InSeveralLaunchesWithScratch) {
  failEachCall("tier=private,launch=plain");
}

TEST_F(Faults, ANewContextLoadsTheKernelAgain) {
  NamedOp op({kI32, 300});
  for (int context = 0; context < 3; ++context) {
    ++getSimulator()->contextId;
    op.check(getRandomIds(200, 300));
  }
}
