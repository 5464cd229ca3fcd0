//===- DeterministicTest.cpp - Float sums in any order --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/FormatVariadic.h"

#include <cfloat>

using namespace test;
using llvm::APInt;
using llvm::formatv;

static std::string getSource(Type type, bool overwrite = true,
                             const std::string &bins = "?") {
  return formatv(R"(
    func.func @f(%ids: memref<?xi32>, %w: memref<?x{0}>, %out: memref<{2}x{0}>) {{
      histo.bincount {1} deterministic ins(%ids : memref<?xi32>)
          weights(%w : memref<?x{0}>) outs(%out : memref<{2}x{0}>)
      return
    })",
                 type.name, overwrite ? "overwrite" : "", bins);
}

/// Sums each list of weights in a bin of its own, in a shuffled order.
static Data sum(const Function &function, Type type,
                const std::vector<Values> &bins, uint64_t seed = 0) {
  std::vector<std::pair<Number, Number>> samples;
  for (auto [bin, weights] : llvm::enumerate(bins))
    for (Number weight : weights)
      samples.emplace_back(bin, weight);
  std::shuffle(samples.begin(), samples.end(), std::mt19937_64(seed));
  auto ids = llvm::make_first_range(samples);
  auto weights = llvm::make_second_range(samples);
  return function.run({{kI32, Values(ids.begin(), ids.end())},
                       {type, Values(weights.begin(), weights.end())},
                       Data::filled(type, bins.size(), 0x5a)});
}

/// Short and long sums, of every size and spread, some of which cancel.
static std::vector<Values> getHardSums(Type type) {
  std::mt19937_64 random(type.bits);
  std::normal_distribution<double> normal;
  int reach = type.bits == 32 ? 140 : 1060;
  std::vector<Values> bins(300);
  for (auto [bin, weights] : llvm::enumerate(bins)) {
    int top = static_cast<int>(random() % (2 * reach - 60)) - reach;
    uint64_t spread = 1 + random() % 80;
    for (size_t count = bin % 3 == 0 ? random() % 200 : bin % 4; count > 0;
         --count)
      weights.push_back(type.round(std::ldexp(
          Number{normal(random)}, top - static_cast<int>(random() % spread))));
    if (bin % 5 == 0 && !weights.empty())
      weights.push_back(-weights.front());
  }
  return bins;
}

/// `value` in units of the least f64.
static APInt toExact(Number value) {
  int exponent;
  auto digits =
      static_cast<int64_t>(std::ldexp(std::frexp(value, &exponent), 53));
  APInt exact(2400, digits, /*isSigned=*/true);
  return exact.relativeAShl(exponent - 53 + 1074);
}

TEST(Deterministic, WithinTheBoundOfASequentialSum) {
  for (Type type : {kF32, kF64}) {
    std::vector<Values> bins = getHardSums(type);
    Values sums = sum(Function(getSource(type)), type, bins).values();
    for (auto [weights, actual] : llvm::zip(bins, sums)) {
      APInt error = toExact(actual), sizes = toExact(0);
      for (Number weight : weights) {
        error -= toExact(weight);
        sizes += toExact(std::abs(weight));
      }
      // The error over the unit roundoff, against n - 1 times the sizes.
      uint64_t additions = std::max<size_t>(weights.size(), 1) - 1;
      EXPECT_TRUE(
          error.abs().shl(type.bits == 32 ? 24 : 53).ule(sizes * additions))
          << actual << " for " << testing::PrintToString(weights);
    }
  }
}

TEST(Deterministic, RoundsOnce) {
  Values many(5000, 0x1p-30);
  many.push_back(1);
  EXPECT_EQ(sum(Function(getSource(kF32)), kF32,
                {many, {1, 0x1p-24 + 0x1p-47}, {FLT_MAX, FLT_MAX, -FLT_MAX}})
                .values(),
            (Values{kF32.round(1 + 5000 * 0x1p-30), 1 + 0x1p-23, FLT_MAX}));
  EXPECT_EQ(sum(Function(getSource(kF64)), kF64,
                {{1, 0x1p-53 + 0x1p-105},
                 {-1, -0x1p-53},
                 {1, 1e-300, 1e-300, 1e-300}})
                .values(),
            (Values{1 + 0x1p-52L, -1, 1}));
}

TEST(Deterministic, ASmallBinBesideALargeOne) {
  for (const char *mode : {"", "deterministic"}) {
    Function function(formatv(R"(
      func.func @f(%x: memref<2xf32>, %w: memref<2xf32>, %e: memref<3xf32>, %out: memref<2xf32>) {{
        histo.range overwrite {0} ins(%x : memref<2xf32>) weights(%w : memref<2xf32>)
            edges(%e : memref<3xf32>) outs(%out : memref<2xf32>)
        return
      })",
                              mode));
    EXPECT_EQ(function
                  .run({{kF32, {0.2, 0.8}},
                        {kF32, {1, 1e-10}},
                        {kF32, {0, 0.5, 1}},
                        {kF32, {7, 7}}})
                  .values(),
              (Values{1, kF32.round(1e-10)}));
  }
}

TEST(Deterministic, NaNAndInfinities) {
  for (Type type : {kF32, kF64}) {
    Number most = type.highest(), least = type.neighbour(0, 1);
    std::string nan = encode(type.bits == 32 ? kI32 : kI64,
                             {std::ldexp(1.0L, type.bits - 1) - 1});
    EXPECT_EQ(
        sum(Function(getSource(type)), type,
            {{INFINITY, -INFINITY},
             {2, -NAN},
             {INFINITY, -most, INFINITY},
             {1, -INFINITY},
             {most, most},
             {least, least},
             {-0.0L},
             {}})
            .bytes,
        nan + nan +
            encode(type, {INFINITY, -INFINITY, INFINITY, 2 * least, 0, 0}));
  }
}

TEST(Deterministic, AddsToWhatTheOutputHolds) {
  EXPECT_EQ(Function(getSource(kF32, /*overwrite=*/false))
                .run({{kI32, {0, 0, 5}}, {kF32, {1, 2, 4}}, {kF32, {10, 20}}})
                .values(),
            (Values{13, 20}));
}

TEST(Deterministic, AFailureLeavesTheOutputAlone) {
  Function function(R"(
    func.func @f(%x: memref<1xf32>, %lo: f32, %out: memref<1xf32>) {
      histo.even overwrite deterministic ins(%x : memref<1xf32>) weights(%x : memref<1xf32>)
          range(%lo, %lo : f32) outs(%out : memref<1xf32>)
      return
    })");
  std::vector<Data> arguments{{kF32, {1}}, Data::scalar(kF32, 1), {kF32, {7}}};
  EXPECT_EQ(function.tryRun(arguments).status, HistoInvalidArgument);
  EXPECT_EQ(arguments.back().values(), Values{7});
}

TEST(Deterministic, InABatchBesideOtherOutputs) {
  Function function(R"(
    func.func @f(%w: memref<?x?xf64>, %sums: memref<?x2xf64>, %most: memref<?x2xf64>, %n: memref<?xi32>) {
      %true = arith.constant true
      %zero = arith.constant 0.0 : f64
      %one = arith.constant 1 : i32
      histo.generic deterministic maps [affine_map<(i, j) -> (i, j)>]
          groups [#histo.group<(i, j) -> (j), add, max>, #histo.group<(i, j) -> (j), add>]
          ins(%w : memref<?x?xf64>)
          outs(%sums, %most, %n : memref<?x2xf64>, memref<?x2xf64>, memref<?xi32>) {
      ^bb0(%x: f64):
        %positive = arith.cmpf ogt, %x, %zero : f64
        %bin = arith.index_castui %positive : i1 to index
        histo.yield bin[%bin] if %true with(%x, %x : f64, f64), bin[] if %true with(%one : i32)
      }
      return
    })");
  std::vector<Data> arguments{
      {kF64, {1, 0x1p-200, -2, 0x1p-199, 4, -0x1p300}, {3, 2}},
      {kF64, {1, 1, 0, 0}, {2, 2}},
      {kF64, {-9, 9, 0, 0}, {2, 2}},
      {kI32, {10, 20}}};
  ASSERT_EQ(function.tryRun(arguments).status, HistoSuccess);
  EXPECT_EQ(arguments[1].values(), (Values{-1, 6, -0x1p300, 0x3p-200}));
  EXPECT_EQ(arguments[2].values(), (Values{-2, 9, 0, 0x1p-199}));
  EXPECT_EQ(arguments[3].values(), (Values{13, 23}));
}

using DeterministicPlans = GpuTest;

TEST_F(DeterministicPlans, EveryTierAndOrderHasTheBitsOfTheCPU) {
  for (Type type : {kF32, kF64}) {
    std::vector<Values> bins = getHardSums(type);
    std::string expected =
        sum(Function::onCpu(getSource(type)), type, bins).bytes;
    uint64_t seed = 0;
    for (const Tier &tier : getWeightedTiers()) {
      int64_t count = tier.fit(bins.size(), /*totalsPerBin=*/2);
      Function function(getSource(type, true, tier.spell(count)),
                        tier.plan + ",threads=96");
      EXPECT_EQ(
          sum(function, type, {bins.begin(), bins.begin() + count}, ++seed)
              .bytes,
          expected.substr(0, count * type.bytes()))
          << tier.plan;
    }
  }
}

TEST_F(DeterministicPlans, TemporariesAreScratchMemory) {
  std::vector<Data> arguments{
      {kI32, {3}}, {kF32, {2}}, Data::filled(kF32, 4, 0x5a)};
  Function function(getSource(kF32), "tier=private");
  HistoCall call{};
  call.queryOnly = true;
  int64_t bytes = function.tryRun(arguments, call).scratchNeeded;
  // Exponents and digits, and a private copy of each.
  EXPECT_EQ(bytes, 2 * 4 * (4 + 16));

  call = {};
  mlir::histo::Gpu::Memory scratch = getGpu()->allocate(bytes, call);
  call.scratch = scratch.get();
  call.scratchBytes = bytes;
  EXPECT_EQ(function.tryRun(arguments, call).status, HistoSuccess);
  EXPECT_EQ(arguments.back().values(), (Values{0, 0, 0, 2}));
  EXPECT_EQ(Function(getSource(kF32), "", /*scratchLimit=*/39)
                .tryRun(arguments)
                .message,
            "temporary arrays would pass the scratch limit of 39 bytes");
}

/// Expects the CPU's bits under scratch limits that cut the outputs in each
/// way.
static void checkInBands(const std::string &source,
                         const std::vector<Data> &given,
                         const std::string &plan = "") {
  std::vector<Data> expected = given;
  ASSERT_EQ(Function::onCpu(source).tryRun(expected).status, HistoSuccess);
  for (int64_t limit : {330, 700, 1500}) {
    std::vector<Data> arguments = given;
    Outcome outcome = Function(source, plan, limit).tryRun(arguments);
    EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
    EXPECT_LE(outcome.scratchNeeded, limit);
    for (auto [actual, wanted] : llvm::zip(arguments, expected))
      EXPECT_TRUE(actual.bytes == wanted.bytes) << limit << " bytes\n"
                                                << source;
  }
}

static Data getWeights(const mlir::histo::Shape &shape) {
  std::mt19937_64 random(shape.back());
  std::normal_distribution<double> normal;
  Values weights(shape.size() == 1 ? shape[0] : shape[0] * shape[1]);
  for (Number &weight : weights)
    weight = normal(random);
  return {kF64, weights, shape};
}

TEST_F(DeterministicPlans, BinsThatOutgrowScratchMemory) {
  for (const char *bins : {"?", "101"})
    for (bool overwrite : {true, false})
      checkInBands(getSource(kF64, overwrite, bins),
                   {{kI32, getRandomIds(900, 101)},
                    getWeights({900}),
                    getWeights({101})},
                   "threads=64");
}

TEST_F(DeterministicPlans, ABatchThatOutgrowsScratchMemory) {
  checkInBands(R"(
    func.func @f(%x: memref<?x?xf64>, %out: memref<?x?xf64>) {
      histo.even overwrite deterministic ins(%x : memref<?x?xf64>) weights(%x : memref<?x?xf64>)
          axes [0] range(auto) outs(%out : memref<?x?xf64>)
      return
    })",
               {getWeights({70, 5}), getWeights({5, 19})}, "threads=64");
}

TEST_F(DeterministicPlans, GroupsThatOutgrowScratchMemory) {
  checkInBands(R"(
    func.func @f(%w: memref<?x?xf64>, %sums: memref<?x2x3xf64>, %most: memref<?x2x3xf64>, %all: memref<?xf64>) {
      %true = arith.constant true
      %three = arith.constant 3 : index
      %zero = arith.constant 0.0 : f64
      %ten = arith.constant 10.0 : f64
      histo.generic deterministic maps [affine_map<(i, j) -> (i, j)>]
          groups [#histo.group<(i, j) -> (i), add, max>, #histo.group<(i, j) -> (), add>]
          ins(%w : memref<?x?xf64>)
          outs(%sums, %most, %all : memref<?x2x3xf64>, memref<?x2x3xf64>, memref<?xf64>) {
      ^bb0(%x: f64):
        %positive = arith.cmpf ogt, %x, %zero : f64
        %sign = arith.index_castui %positive : i1 to index
        %row = histo.entry group 0
        %turn = arith.remui %row, %three : index
        %scaled = arith.mulf %x, %ten : f64
        %whole = arith.fptosi %scaled : f64 to i64
        %bin = arith.index_cast %whole : i64 to index
        histo.yield bin[%sign, %turn] if %true with(%x, %x : f64, f64), bin[%bin] if %true with(%x : f64)
      }
      return
    })",
               {getWeights({7, 40}),
                {kF64, Values(42, 1), {7, 2, 3}},
                {kF64, Values(42, 0), {7, 2, 3}},
                getWeights({25})},
               "threads=64");
}
