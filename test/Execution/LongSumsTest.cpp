//===- LongSumsTest.cpp - Float sums that would stall in their own type ---===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/Support/FormatVariadic.h"

using namespace test;
using llvm::formatv;

static constexpr int64_t kAddends = 3000000;
static constexpr Number kTenth = 0.1F;

static void expectNear(Number sum, Number exact) {
  EXPECT_NEAR(sum / exact, 1, 1e-5) << static_cast<double>(sum);
}

/// With more bins than addends too, where a CPU keeps no private counters.
static constexpr int64_t kBins[] = {1, kAddends + 1};

TEST(Large, LongSumsOfRows) {
  Function function(R"(
    func.func @f(%rows: memref<?x1xf32>, %ids: memref<?xi32>, %out: memref<?x1xf32>) {
      histo.segment add ins(%rows : memref<?x1xf32>) ids(%ids : memref<?xi32>)
          outs(%out : memref<?x1xf32>)
      return
    })");
  for (int64_t bins : kBins)
    expectNear(function
                   .run({{kF32, Values(kAddends, kTenth), {kAddends, 1}},
                         {kI32, Values(kAddends, 0)},
                         {kF32, Values(bins, 8), {bins, 1}}})
                   .values()
                   .front(),
               8 + kAddends * kTenth);
}

TEST(Large, LongSumsOfWeights) {
  Function function(R"(
    func.func @f(%x: memref<?xf32>, %ids: memref<?xi32>, %out: memref<?xf32>) {
      histo.bincount ins(%ids : memref<?xi32>) weights(%x : memref<?xf32>)
          outs(%out : memref<?xf32>)
      return
    })");
  for (int64_t bins : kBins)
    expectNear(function
                   .run({{kF32, Values(kAddends, kTenth)},
                         {kI32, Values(kAddends, 0)},
                         {kF32, Values(bins, 8)}})
                   .values()
                   .front(),
               8 + kAddends * kTenth);
}

TEST(Large, LongRunningSums) {
  Function function(R"(
    func.func @f(%x: memref<?xf32>, %out: memref<?xf32>) {
      histo.scan ins(%x : memref<?xf32>) outs(%out : memref<?xf32>)
      return
    })");
  Data tenths(kF32, Values(kAddends, kTenth));
  expectNear(function.run({tenths, tenths}).values().back(), kAddends * kTenth);
}

TEST(Large, LongReductions) {
  for (auto [type, count] :
       {std::pair(kF32, kAddends), {kBF16, 4096}, {kF16, 32768}}) {
    Function function(formatv(R"(
      func.func @f(%x: tensor<?x{0}>) -> tensor<{0}> {{
        %zero = arith.constant dense<0.0> : tensor<{0}>
        %sum = linalg.reduce {{ arith.addf } ins(%x : tensor<?x{0}>)
            outs(%zero : tensor<{0}>) dimensions = [0]
        return %sum : tensor<{0}>
      })",
                              type.name));
    Number addend = type.bits == 32 ? kTenth : 1;
    expectNear(
        function.run({{type, Values(count, addend)}, Data::scalar(type, 7)})
            .values()
            .front(),
        count * addend);
  }
}

TEST(Large, ALongMatmul) {
  mlir::histo::CompileOptions options = getOptions();
  // It gets a remark that it is not tuned.
  options.diagnose = [](auto, const std::string &) {};
  Function function(R"(
    func.func @f(%a: tensor<1x?xf32>, %b: tensor<?x1xf32>) -> tensor<1x1xf32> {
      %zero = arith.constant dense<0.0> : tensor<1x1xf32>
      %c = linalg.matmul ins(%a, %b : tensor<1x?xf32>, tensor<?x1xf32>)
          outs(%zero : tensor<1x1xf32>) -> tensor<1x1xf32>
      return %c : tensor<1x1xf32>
    })",
                    options);
  expectNear(function
                 .run({{kF32, Values(kAddends, kTenth), {1, kAddends}},
                       {kF32, Values(kAddends, 1), {kAddends, 1}},
                       {kF32, {7}, {1, 1}}})
                 .values()
                 .front(),
             kAddends * kTenth);
}

/// Any sum of these in f32 but the exact one loses the last bit of the addends.
static constexpr Number kJustOverOne = 1 + 0x1p-23;

using WideSums = GpuTest;

TEST_F(WideSums, OfWeightsAreRoundedOnce) {
  auto check = [](const std::string &plan, int64_t bins, int64_t used,
                  int64_t each, const std::string &expected) {
    Function function(R"(
      func.func @f(%x: memref<?xf32>, %ids: memref<?xi32>, %out: memref<?xf32>) {
        histo.bincount overwrite ins(%ids : memref<?xi32>) weights(%x : memref<?xf32>)
            outs(%out : memref<?xf32>)
        return
      })",
                      plan);
    Values ids(used * each), sums(bins, 0);
    for (size_t i = 0; i < ids.size(); ++i)
      sums[static_cast<size_t>(ids[i] = i % used)] += kJustOverOne;
    std::vector<Data> arguments{{kF32, Values(ids.size(), kJustOverOne)},
                                {kI32, ids},
                                {kF32, Values(bins, 8)}};
    Outcome outcome = function.tryRun(arguments);
    EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
    EXPECT_NE(outcome.variant.find(expected), std::string::npos)
        << outcome.variant;
    EXPECT_EQ(arguments.back().values(), sums);
  };
  check("", 1000, 3, 512, "single_block");
  check("sums=wide,spill=wide,slots=32", 100, 97, 256, "spill=wide");
}

TEST_F(WideSums, TakeACopyOfManyBinsIfThatPays) {
  auto getVariant = [](int64_t samples, std::optional<uint64_t> scratchLimit) {
    Function function(R"(
      func.func @f(%x: memref<?xf32>, %ids: memref<?xi32>, %out: memref<?xf32>) {
        histo.bincount ins(%ids : memref<?xi32>) weights(%x : memref<?xf32>)
            outs(%out : memref<?xf32>)
        return
      })",
                      "", scratchLimit);
    return function.query({{samples}, {samples}, {1 << 20}}).variant;
  };
  for (const auto &[variant, expected] :
       {std::pair(getVariant(1 << 22, std::nullopt), "spill=wide,sums=wide"),
        {getVariant((1 << 22) - 1, std::nullopt), "spill=output,sums=wide"},
        {getVariant(1 << 22, 1 << 20), "spill=output,sums=wide"}})
    EXPECT_NE(variant.find(expected), std::string::npos) << variant;
}

TEST_F(WideSums, LeaveOtherTotalsInTheirOutputs) {
  Function function(R"(
    func.func @f(%x: memref<?xf32>, %ids: memref<?xi32>, %sums: memref<?xf32>, %most: memref<?xf32>) {
      histo.generic maps [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]
          groups [#histo.group<(i) -> (), add, max>] ins(%x, %ids : memref<?xf32>, memref<?xi32>)
          outs(%sums, %most : memref<?xf32>, memref<?xf32>) {
      ^bb0(%element: f32, %id: i32):
        %bin = arith.index_cast %id : i32 to index
        %always = arith.constant true
        histo.yield bin[%bin] if %always with(%element, %element : f32, f32)
      }
      return
    })",
                    "spill=wide,sums=wide");
  std::vector<Data> arguments{{kF32, {1, 2, 4, 8}},
                              {kI32, {0, 0, 2, 5}},
                              {kF32, {3, 3, 3}},
                              {kF32, {3, 3, 3}}};
  EXPECT_EQ(function.tryRun(arguments).status, HistoSuccess);
  EXPECT_EQ(arguments[2].values(), (Values{6, 3, 7}));
  EXPECT_EQ(arguments[3].values(), (Values{3, 3, 4}));
}

TEST_F(WideSums, OfNarrowRowsAreRoundedOnce) {
  constexpr int64_t bins = 2048, each = 16, width = 8;
  Function function(R"(
    func.func @f(%rows: memref<?x?xf32>, %ids: memref<?xi32>, %out: memref<?x?xf32>) {
      histo.segment add overwrite ins(%rows : memref<?x?xf32>) ids(%ids : memref<?xi32>)
          outs(%out : memref<?x?xf32>)
      return
    })");
  Values ids(bins * each);
  for (size_t row = 0; row < ids.size(); ++row)
    ids[row] = row % bins;
  Data rows(kF32, Values(ids.size() * width, kJustOverOne),
            {bins * each, width});
  EXPECT_EQ(function
                .run({rows,
                      {kI32, ids},
                      {kF32, Values(bins * width, 8), {bins, width}}})
                .values(),
            Values(bins * width, each * kJustOverOne));
}

TEST_F(WideSums, KeepBatchEntriesApart) {
  Function function(R"(
    func.func @f(%x: memref<?x?xf32>, %ids: memref<?x?xi32>, %out: memref<?x?xf32>) {
      histo.bincount ins(%ids : memref<?x?xi32>) weights(%x : memref<?x?xf32>) axes [1]
          outs(%out : memref<?x?xf32>)
      return
    })",
                    "spill=wide,sums=wide");
  EXPECT_EQ(function
                .run({{kF32, {1, 2, 4, 8, 16, 32}, {2, 3}},
                      {kI32, {0, 0, 2, 1, 0, 1}, {2, 3}},
                      {kF32, {1, 1, 1, 1}, {2, 2}}})
                .values(),
            (Values{4, 1, 17, 41}));
}
