//===- WindowTest.cpp - Ids that come in order ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"
#include "llvm/Support/FormatVariadic.h"

using namespace test;
using llvm::formatv;
using testing::IsSubstring;
using Window = GpuTest;

static constexpr int64_t kBins = 3001;

/// Each tier that can start with a window, with one that is much smaller than
/// the bins, and blocks so small that each has many rounds.
static std::vector<std::string> getPlans() {
  std::vector<std::string> plans;
  for (const char *tier :
       {"cached,slots=64,launch=plain", "sliced,slice=1501,launch=roll_call",
        "exchange,slots=32,slice=1501,launch=cooperative"})
    plans.push_back(
        formatv("tier={0},threads=64,blocks_per_sm=2,follow=128", tier));
  return plans;
}

/// A block has a stretch of these that is long enough to try a window on.
static int64_t getLength() { return getSimulator() ? 40001 : 2000001; }

/// Orders that a window can follow, and orders that make it move, miss or stop.
static std::vector<Values> getOrders() {
  int64_t length = getLength();
  std::mt19937_64 random(1);
  std::vector<Values> orders(9);
  for (int64_t i = 0; i < length; ++i) {
    int64_t ramp = i * kBins / length;
    int64_t any = static_cast<int64_t>(random() % (kBins + 2)) - 1;
    int64_t ids[] = {ramp, kBins - 1 - ramp, ramp + any % 61 - 30,
                     any % 100 == 0 ? any : ramp, any % 50 == 0 ? 7 : ramp,
                     i / 5000 * 977 % kBins,
                     // Some blocks give up, at once or after a few rounds.
                     i < length / 2 ? ramp : any, i / 7000 % 2 ? any : ramp,
                     i / 9000 % 2 ? -1 : ramp};
    for (auto [order, id] : llvm::zip(orders, ids))
      order.push_back(id);
  }
  return orders;
}

TEST_F(Window, CountsInEveryOrder) {
  std::vector<Values> orders = getOrders();
  bool overwrite = false;
  for (const std::string &plan : getPlans()) {
    overwrite = !overwrite;
    NamedOp op({kI32, kBins},
               {Form::Constant, /*dynamicBins=*/true, overwrite, kI64, plan});
    for (const Values &ids : orders)
      op.check(ids, /*misalignment=*/1);
    // With no head or tail, nothing at all is left for the tier.
    op.check(Values(orders[0].begin(), orders[0].end() - 1));
    op.check({});
    op.check({5, 6, 7});
  }
}

/// The weights are small integers, so that any order is exact.
TEST_F(Window, EachGroupHasItsOwn) {
  std::vector<Values> orders = getOrders();
  Values weights;
  for (int64_t i = 0; i < getLength(); ++i)
    weights.push_back(i % 7 - 2);
  for (const std::string &plan : getPlans()) {
    Function function(R"(
      func.func @f(%a: memref<?xi32>, %b: memref<?xi32>, %w: memref<?xf32>,
                   %sums: memref<?xf32>, %most: memref<?xf32>) {
        %true = arith.constant true
        histo.generic overwrite
            maps [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]
            groups [#histo.group<(i) -> (), add>, #histo.group<(i) -> (), max>]
            ins(%a, %b, %w : memref<?xi32>, memref<?xi32>, memref<?xf32>)
            outs(%sums, %most : memref<?xf32>, memref<?xf32>) {
        ^bb0(%x: i32, %y: i32, %weight: f32):
          %first = arith.index_cast %x : i32 to index
          %second = arith.index_cast %y : i32 to index
          histo.yield bin[%first] if %true with(%weight : f32),
                      bin[%second] if %true with(%weight : f32)
        }
        return
      })",
                      plan);
    for (auto [a, b] : {std::pair(0, 1), {2, 4}, {3, 5}, {7, 8}}) {
      Values sums(kBins, 0), most(kBins, -INFINITY);
      for (auto [x, y, weight] : llvm::zip(orders[a], orders[b], weights)) {
        if (x >= 0 && x < kBins)
          sums[static_cast<size_t>(x)] += weight;
        if (y >= 0 && y < kBins)
          most[static_cast<size_t>(y)] =
              std::max(most[static_cast<size_t>(y)], weight);
      }
      std::vector<Data> arguments{{kI32, orders[a]},
                                  {kI32, orders[b]},
                                  {kF32, weights},
                                  Data::filled(kF32, kBins, 0x5a),
                                  Data::filled(kF32, kBins, 0x5a)};
      Outcome outcome = function.tryRun(arguments);
      ASSERT_EQ(outcome.status, HistoSuccess) << outcome.message;
      EXPECT_PRED_FORMAT2(IsSubstring, "follow=128", outcome.variant);
      EXPECT_TRUE(arguments[3].values() == sums) << plan << ", order " << a;
      EXPECT_TRUE(arguments[4].values() == most) << plan << ", order " << b;
    }
  }
}
