//===- SimulatorTest.cpp - The simulator catches broken kernels -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Regex.h"

using namespace test;
using testing::IsSubstring;

using Simulator = SimulatorTest;

/// Runs a plan whose main kernel has the first match of `pattern` replaced.
/// Returns the first fault of some schedules, "wrong counts", or nothing.
static std::string runBroken(const std::string &plan, const char *pattern,
                             const char *replacement = "") {
  NamedOp intact({kI32, 300});
  Function function(intact.source, plan + ",threads=64", std::nullopt,
                    [&](const std::string &kernel) {
                      llvm::Regex regex(pattern, llvm::Regex::Newline);
                      EXPECT_TRUE(regex.match(kernel))
                          << pattern << " is not in\n"
                          << kernel;
                      return regex.sub(replacement, kernel);
                    });

  std::vector<Number> ids = getRandomIds(5000, 300);
  for (int schedule = 0; schedule < 20; ++schedule) {
    std::vector<Data> arguments = intact.getArguments({kI32, ids});
    Outcome outcome = function.tryRun(arguments);
    if (outcome.status != HistoSuccess)
      return outcome.message;
    if (arguments.back().counts() != intact.histogram.count(ids))
      return "wrong counts";
  }
  return "";
}

TEST_F(Simulator, PassesAKernelThatIsIntact) {
  EXPECT_EQ(
      runBroken("tier=cached,spill=private", "gpu.barrier", "gpu.barrier"), "");
}

TEST_F(Simulator, CatchesAMissingBlockBarrier) {
  EXPECT_EQ(runBroken("tier=shared,launch=single_block", "gpu.barrier"),
            "wrong counts");
  EXPECT_EQ(runBroken("tier=sliced,launch=single_block", "gpu.barrier"),
            "wrong counts");
}

TEST_F(Simulator, CatchesAMissingGridBarrier) {
  // Before the first add to the output, and before the gather.
  for (const char *plan :
       {"tier=cached,spill=output", "tier=cached,spill=private"})
    EXPECT_EQ(runBroken(plan, "histo.grid_sync.*", "gpu.barrier"),
              "wrong counts")
        << plan;
}

TEST_F(Simulator, CatchesMemoryThatWasNotCleared) {
  EXPECT_EQ(runBroken("tier=shared,launch=single_block",
                      "memref.store %c0_i32.*workgroup.*"),
            "wrong counts");
}

TEST_F(Simulator, CatchesAnAccessOutOfBounds) {
  EXPECT_PRED_FORMAT2(IsSubstring, "index out of bounds",
                      runBroken("tier=global,launch=cooperative",
                                "constant 300 : index",
                                "constant 301 : index"));
}

TEST_F(Simulator, CatchesAWarpOpThatSomeLanesSkip) {
  EXPECT_PRED_FORMAT2(IsSubstring, "deadlock",
                      runBroken("tier=cached,cache=none,aggregate=warp",
                                "(warp_match .* among) .*", "\\1 %c-1_i32"));
}
