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
