//===- TiersTest.cpp - Every combination of a plan's fields ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace test;
using llvm::formatv;
using testing::Combine;

namespace {
using Policy =
    std::tuple<const char *, const char *, const char *, const char *>;
class CachedTier : public GpuTest,
                   public testing::WithParamInterface<Policy> {};
} // namespace

// Few slots make most bins miss, and few threads make each take many tiles.
INSTANTIATE_TEST_SUITE_P(
    Tiers, CachedTier,
    Combine(testing::Values("cache=none", "cache=single,slots=32,replicas=1",
                            "cache=single,slots=256,replicas=4",
                            "cache=cuckoo,slots=128,replicas=1",
                            "cache=cuckoo,slots=32,replicas=32"),
            testing::Values("none", "run", "warp"),
            testing::Values("output", "private"),
            testing::Values("threads=64,items=4,blocks_per_sm=2",
                            "threads=96,items=8,blocks_per_sm=1")));

TEST_P(CachedTier, CountsAsTheReferenceDoes) {
  auto [cache, aggregate, spill, tiling] = GetParam();
  std::string plan = formatv("tier=cached,{0},aggregate={1},spill={2},{3}",
                             cache, aggregate, spill, tiling);
  for (Type countType : {kI32, kI64})
    checkPlan(plan, kI32, 3001, countType);
}

using EveryTier = GpuTest;
using SharedTier = GpuTest;

TEST_F(EveryTier, WithEachLaunch) {
  for (const Tier &tier : getTiers())
    for (std::string launch :
         {"single_block", "cooperative", "plain", "roll_call"})
      for (bool overwrite : {true, false})
        if (launch != tier.lacksLaunch)
          checkPlan(llvm::join_items(",launch=", tier.plan, launch),
                    tier.fit(kI32), tier.takesDynamicSizes() ? 3001 : 13,
                    overwrite ? kI64 : kI32, overwrite);
}

TEST_F(EveryTier, AddsToWhatTheOutputHolds) {
  for (const Tier &tier : getTiers()) {
    Form form{Form::Constant, false, /*overwrite=*/false, kI64, tier.plan};
    Type type = tier.fit(kI32);
    EXPECT_EQ(
        NamedOp({type, 3}, form)
            .function.run({{type, {2, 0, 2}}, {kI64, {10, 20, UINT32_MAX}}})
            .values(),
        (std::vector<Number>{11, 20, UINT32_MAX + 2.0L}))
        << tier.plan;
  }
}

TEST_F(EveryTier, WithARunTimeBinCountAndEvenBins) {
  for (const Tier &tier : getTiers()) {
    NamedOp op({tier.fit(kF64), tier.fit(77), "edges", -1, 3},
               {Form::Array, tier.takesDynamicSizes(), true, kI32, tier.plan});
    for (int64_t bins : {1, 77, 40000}) {
      if (op.form.dynamicBins)
        op.histogram.bins = bins;
      op.check(getHardSamples(op.histogram), /*misalignment=*/1);
    }
  }
}

TEST_F(SharedTier, WithReplicasAndTilings) {
  for (const char *plan :
       {"replicas=2,threads=32", "replicas=32,threads=96,items=16",
        "replicas=8,threads=512,blocks_per_sm=2,items=128"})
    checkPlan(plan, kU8, 201, kI32);
}
