//===- WeightsTest.cpp - Weights, masks and combiners ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"
#include "llvm/Support/FormatVariadic.h"

using namespace test;
using llvm::formatv;

static std::string getWeightedSource(Type id, Type weight, Type total,
                                     const std::string &bins = "?") {
  return formatv(R"(
    func.func @f(%ids: memref<?x{0}>, %w: memref<?x{1}>, %mask: memref<?xi1>, %out: memref<{3}x{2}>) {{
      histo.bincount overwrite ins(%ids : memref<?x{0}>) weights(%w : memref<?x{1}>)
          mask(%mask : memref<?xi1>) outs(%out : memref<{3}x{2}>)
      return
    })",
                 id.name, weight.name, total.name, bins);
}

/// The weights are small integers times `unit`, so that any order is exact.
static void checkWeights(Type id, Type weight, Type total,
                         const std::string &plan = "", Number unit = 1,
                         const Tier &tier = {}) {
  int64_t bins = tier.fit(101);
  Function function(getWeightedSource(id, weight, total, tier.spell(bins)),
                    plan);
  for (auto [length, offset] : {std::pair(0, 0), {20011, 0}, {1000, 1}}) {
    std::mt19937_64 random(length);
    Values drawn, mask, expected(bins);
    for (int i = 0; i < length; ++i) {
      drawn.push_back((static_cast<Number>(random() % 200) - 90) * unit);
      mask.push_back(random() % 8 != 0);
    }
    Data ids(id, getRandomIds(length, bins)), weights(weight, drawn);
    weights.misalignment = offset;
    for (auto [bin, value, keep] :
         llvm::zip(ids.values(), weights.values(), mask))
      if (keep != 0 && bin >= 0 && bin < bins)
        expected[static_cast<size_t>(bin)] += value;
    EXPECT_EQ(
        function
            .run({ids, weights, {kBool, mask}, Data::filled(total, bins, 0x5a)})
            .values(),
        expected)
        << length << ' ' << weight.name << " into " << total.name << ", plan "
        << plan;
  }
}

TEST(Weights, OfEveryType) {
  for (Type weight : kIntegerTypes)
    checkWeights(kI32, weight, kI64);
  for (Type weight : kFloatTypes)
    checkWeights(kU8, weight, weight.bits == 64 ? kF64 : kF32);
  checkWeights(kI64, kI8, kF32);
  checkWeights(kI16, kF32, kF64);
}

TEST(Weights, NarrowOnesDoNotWrap) {
  Function function(getWeightedSource(kI32, kU16, kI64));
  EXPECT_EQ(function
                .run({{kI32, {0, 0, 1}},
                      {kU16, {65535, 3, 7}},
                      {kBool, {1, 1, 1}},
                      {kI64, {9, 9}}})
                .values(),
            (Values{65538, 7}));
}

/// A block copies a table only if that fits, and it has enough samples.
TEST(Weights, FromALookupTableOfAnySize) {
  Function function(R"(
    func.func @f(%ids: memref<?xi32>, %table: memref<?xi32>, %sums: memref<5xi64>,
                 %least: memref<5xui32>, %most: memref<5xi32>) {
      %true = arith.constant true
      %five = arith.constant 5 : index
      histo.generic overwrite maps [affine_map<(i) -> (i)>]
          groups [#histo.group<(i) -> (), add, min, max>]
          ins(%ids : memref<?xi32>) params(%table : memref<?xi32>)
          outs(%sums, %least, %most : memref<5xi64>, memref<5xui32>, memref<5xi32>) {
      ^bb0(%id: i32, %entries: memref<?xi32>):
        %index = arith.index_cast %id : i32 to index
        %entry = memref.load %entries[%index] : memref<?xi32>
        %wide = arith.extsi %entry : i32 to i64
        %bin = arith.remui %index, %five : index
        histo.yield bin[%bin] if %true with(%wide, %entry, %entry : i64, i32, i32)
      }
      return
    })",
                    "tier=shared,launch=single_block");
  for (auto [length, entries] :
       {std::pair(9001, 700), {100, 30000}, {70001, 65000}}) {
    std::mt19937_64 random(length);
    Values table, ids, sums(5), least(5, kU32.highest()),
        most(5, kI32.lowest());
    for (int i = 0; i < entries; ++i)
      table.push_back(static_cast<int32_t>(random()));
    for (int i = 0; i < length; ++i) {
      size_t id = i / 2000 % 2 ? 3 : random() % entries, bin = id % 5;
      ids.push_back(id);
      sums[bin] += table[id];
      least[bin] =
          std::min(least[bin], table[id] + (table[id] < 0 ? 0x1p32L : 0));
      most[bin] = std::max(most[bin], table[id]);
    }
    std::vector<Data> arguments{{kI32, ids},
                                {kI32, table},
                                Data::filled(kI64, 5, 0x5a),
                                Data::filled(kU32, 5, 0x5a),
                                Data::filled(kI32, 5, 0x5a)};
    ASSERT_EQ(function.tryRun(arguments).status, HistoSuccess);
    EXPECT_EQ(arguments[2].values(), sums);
    EXPECT_EQ(arguments[3].values(), least);
    EXPECT_EQ(arguments[4].values(), most);
  }
}

TEST(Weights, SizesThatDisagree) {
  Function function(getWeightedSource(kI32, kF32, kF32));
  std::vector<Data> arguments{
      {kI32, {0, 0}}, {kF32, {1}}, {kBool, {1, 1}}, {kF32, {9}}};
  EXPECT_EQ(function.tryRun(arguments).message,
            "the operands disagree on the size of d0");
  EXPECT_EQ(arguments.back().values(), Values{9});
}

static const char *const kCombiners = R"(
  !sums = memref<{0}xf32>
  !least = memref<{0}xf64>
  !most = memref<{0}xi64>
  !bytes = memref<{0}xui8>
  !counts = memref<{0}xf32>
  func.func @f(%ids: memref<?xi32>, %w: memref<?xf32>, %sums: !sums, %least: !least,
               %most: !most, %bytes: !bytes, %counts: !counts) {{
    %true = arith.constant true
    %one = arith.constant 1.0 : f32
    histo.generic overwrite maps [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]
        groups [#histo.group<(i) -> (), add, min, max, max, add>]
        ins(%ids, %w : memref<?xi32>, memref<?xf32>)
        outs(%sums, %least, %most, %bytes, %counts : !sums, !least, !most, !bytes, !counts) {{
    ^bb0(%id: i32, %weight: f32):
      %bin = arith.index_cast %id : i32 to index
      %wide = arith.extf %weight : f32 to f64
      %whole = arith.fptosi %weight : f32 to i64
      %byte = arith.trunci %whole : i64 to i8
      histo.yield bin[%bin] if %true
          with(%weight, %wide, %whole, %byte, %one : f32, f64, i64, i8, f32)
    }
    return
  })";

static void checkCombiners(int64_t bins, const std::string &plan) {
  std::mt19937_64 random(bins);
  Values ids = getRandomIds(9001, bins - 1), weights;
  std::vector<Values> expected{Values(bins), Values(bins, INFINITY),
                               Values(bins, kI64.lowest()), Values(bins),
                               Values(bins)};
  for (Number &id : ids) {
    // The last bin stays empty.
    id = id == bins - 1 ? bins : id;
    int64_t weight = static_cast<int64_t>(random() % 1000) - 700;
    weights.push_back(weight);
    if (id < 0 || id >= bins)
      continue;
    auto at = [&](int output) -> Number & {
      return expected[output][static_cast<size_t>(id)];
    };
    at(0) += weight;
    at(1) = std::min<Number>(at(1), weight);
    at(2) = std::max<Number>(at(2), weight);
    at(3) = std::max<Number>(at(3), weight & 0xff);
    at(4) += 1;
  }

  std::vector<Data> arguments{{kI32, ids}, {kF32, weights}};
  for (Type type : {kF32, kF64, kI64, kU8, kF32})
    arguments.push_back(Data::filled(type, bins, 0x5a));
  Outcome outcome = Function(formatv(kCombiners, bins), plan).tryRun(arguments);
  ASSERT_EQ(outcome.status, HistoSuccess) << outcome.message;
  for (auto [output, values] : llvm::enumerate(expected))
    EXPECT_EQ(arguments[2 + output].values(), values)
        << "output " << output << ", " << outcome.variant;
}

TEST(Weights, SeveralCombinersInOnePass) {
  checkCombiners(50, "");
  checkCombiners(30000, "");
}

using WeightPlans = GpuTest;

TEST_F(WeightPlans, CombinersOnEveryTier) {
  for (const Tier &tier : getWeightedTiers())
    for (const char *hold : {"", ",hold=none", ",hold=hot"})
      // These have no such field.
      if (!*hold == (tier.name == "register" || tier.name == "exchange"))
        checkCombiners(tier.fit(301, 5), tier.plan + hold + ",threads=64");
  for (const char *aggregate : {"none", "run", "warp"})
    checkCombiners(301,
                   formatv("cache=none,aggregate={0},threads=64", aggregate));
}

TEST_F(WeightPlans, CarriesOnEveryTier) {
  for (const Tier &tier : getWeightedTiers())
    checkWeights(kI32, kI64, kI64, tier.plan + ",threads=64",
                 /*unit=*/0x7654321, tier);
}

TEST_F(WeightPlans, SubnormalsOnEveryTier) {
  for (const Tier &tier : getWeightedTiers())
    checkWeights(kI32, kF32, kF32, tier.plan + ",threads=64", /*unit=*/0x1p-140,
                 tier);
}

TEST(Weights, BroadcastOverAFeatureBatch) {
  Function function(R"(
    func.func @f(%x: memref<?x?xui8>, %w: memref<?xf32>, %out: memref<?x16xf32>) {
      %true = arith.constant true
      histo.generic overwrite maps [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]
          groups [#histo.group<(i, j) -> (j), add>]
          ins(%x, %w : memref<?x?xui8>, memref<?xf32>) outs(%out : memref<?x16xf32>) {
      ^bb0(%id: i8, %weight: f32):
        %bin = arith.index_castui %id : i8 to index
        histo.yield bin[%bin] if %true with(%weight : f32)
      }
      return
    })");
  constexpr int64_t rows = 501;
  for (int64_t features : {1, 3, 28, 70}) {
    Data ids(kU8, getRandomIds(rows * features, 16), {rows, features});
    Values weights = getRandomIds(rows, 99), expected(features * 16);
    for (auto [i, id] : llvm::enumerate(ids.values()))
      if (id < 16)
        expected[i % features * 16 + static_cast<size_t>(id)] +=
            weights[i / features];
    EXPECT_EQ(function
                  .run({ids,
                        {kF32, weights},
                        {kF32, Values(features * 16, 7), {features, 16}}})
                  .values(),
              expected)
        << features;
  }
}
