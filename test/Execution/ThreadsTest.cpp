//===- ThreadsTest.cpp - The CPU's threads and counters -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/Support/FormatVariadic.h"

using namespace test;
using llvm::formatv;

namespace {
class Threads : public testing::TestWithParam<int64_t> {
protected:
  /// Gives the last argument, and expects the call to have taken `path`.
  Data run(const Function &function, std::vector<Data> arguments,
           const std::string &path = "threads") {
    HistoCall call{};
    call.threads = GetParam();
    Outcome outcome = function.tryRun(arguments, call);
    EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
    EXPECT_EQ(outcome.variant, path);
    return arguments.back();
  }

private:
  void SetUp() override {
    if (getGpu())
      GTEST_SKIP() << "is for the CPU";
  }
};
} // namespace

INSTANTIATE_TEST_SUITE_P(Each, Threads, testing::Values(1, 2, 7));

static constexpr int64_t kSamples = 2 * 3 * 5 * 7 * 10007;

TEST_P(Threads, CountWithEachNumberOfReplicas) {
  NamedOp op({kI32, 1}, {Form::Constant, /*dynamicBins=*/true});
  for (int64_t bins : {1, 300, 3000, 20000, 300000, 3000000}) {
    op.histogram.bins = bins;
    std::vector<Number> ids = getRandomIds(kSamples, bins);
    Data counts = run(op.function, op.getArguments({kI32, ids}),
                      bins <= kSamples ? "threads" : "loops");
    EXPECT_EQ(counts.counts(), op.histogram.count(ids)) << bins << " bins";
  }
}

TEST_P(Threads, SplitEitherDimensionOfABatch) {
  constexpr int64_t bins = 3;
  std::vector<Number> ids = getRandomIds(kSamples, bins);
  for (int axis : {0, 1}) {
    Function function(formatv(R"(
      func.func @f(%x: memref<?x?xi32>, %out: memref<?x3xi64>) {{
        histo.bincount ins(%x : memref<?x?xi32>) axes [{0}]
            outs(%out : memref<?x3xi64>)
        return
      })",
                              axis));
    for (int64_t rows : {int64_t{3}, int64_t{210}, kSamples / 5}) {
      int64_t columns = kSamples / rows, entries = axis ? rows : columns;
      std::vector<Number> expected(entries * bins, 5);
      Data out(kI64, expected, {entries, bins});
      for (int64_t i = 0; i < kSamples; ++i)
        if (ids[i] >= 0 && ids[i] < bins)
          ++expected[(axis ? i / columns : i % columns) * bins + ids[i]];
      EXPECT_EQ(run(function, {{kI32, ids, {rows, columns}}, out}).values(),
                expected)
          << rows << " rows, axis " << axis;
    }
  }
}

TEST_P(Threads, FindExtremesAndEitherNaN) {
  Function function(R"(
    func.func @f(%x: memref<?xf32>, %lo: memref<f32>, %hi: memref<f32>) {
      histo.minmax overwrite ins(%x : memref<?xf32>)
          outs(%lo, %hi : memref<f32>, memref<f32>)
      return
    })");
  HistoCall call{};
  call.threads = GetParam();
  for (Number odd : {Number{-3}, Number{INFINITY}, Number{NAN}, Number{-NAN}}) {
    std::vector<Number> samples(kSamples, -2);
    samples[kSamples - 100] = odd;
    std::vector<Data> arguments{
        {kF32, samples}, Data::scalar(kF32, 9), Data::scalar(kF32, 9)};
    ASSERT_EQ(function.tryRun(arguments, call).status, HistoSuccess);
    Number lo = arguments[1].values()[0], hi = arguments[2].values()[0];
    if (std::isnan(odd))
      EXPECT_TRUE(std::isnan(lo) && std::isnan(hi));
    else
      EXPECT_EQ(std::pair(lo, hi),
                (std::pair<Number, Number>(std::minmax(odd, samples.front()))));
  }
}

TEST_P(Threads, AFaultInOneTaskWritesNothing) {
  Function function(R"(
    func.func @f(%x: memref<?x?xf32>, %lo: memref<?xf32>, %hi: memref<?xf32>,
                 %out: memref<?x4xi32>) {
      histo.even overwrite ins(%x : memref<?x?xf32>) axes [1]
          range(%lo, %hi : memref<?xf32>) outs(%out : memref<?x4xi32>)
      return
    })");
  constexpr int64_t rows = 210;
  std::vector<Number> lo(rows, 0), hi(rows, 1), out(rows * 4, 9);
  hi.back() = 0;
  std::vector<Data> arguments{
      {kF32, std::vector<Number>(kSamples), {rows, kSamples / rows}},
      {kF32, lo},
      {kF32, hi},
      {kI32, out, {rows, 4}}};
  HistoCall call{};
  call.threads = GetParam();
  EXPECT_EQ(function.tryRun(arguments, call).status, HistoInvalidArgument);
  EXPECT_EQ(arguments.back().values(), out);
}
