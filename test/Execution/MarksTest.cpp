//===- MarksTest.cpp - Faults that only a GPU can see ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace test;

using Marks = GpuTest;

static constexpr Number kMark = INT32_MIN;

/// Runs a call as it is by default, with no status word.
static std::vector<Data> run(const Function &function,
                             std::vector<Data> arguments) {
  Outcome outcome = function.tryRun(arguments, {}, /*hasStatusWord=*/false);
  EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
  return arguments;
}

static std::vector<bool> findNaNs(const Data &data) {
  std::vector<bool> found;
  for (Number value : data.values())
    found.push_back(std::isnan(value));
  return found;
}

TEST_F(Marks, ACallWithAStatusWordAsksForThem) {
  Function function(R"(
    func.func @f(%x: memref<?xf32>, %counts: memref<2xi32, strided<[2]>>) {
      histo.even overwrite ins(%x : memref<?xf32>) range(auto)
          outs(%counts : memref<2xi32, strided<[2]>>)
      return
    })");
  EXPECT_TRUE(function.program->mayFaultOnDevice());
  EXPECT_FALSE(NamedOp({kF32, 2, "edges", 0, 1}, {Form::Scalar})
                   .function.program->mayFaultOnDevice());
  auto count = [&](Number first, bool marks) {
    std::vector<Data> arguments{{kF32, {first, 1, 2}}, {kI32, {7, 7, 7}, {2}}};
    arguments[1].strides = {2};
    HistoCall call{};
    call.markFaults = marks;
    EXPECT_EQ(function.tryRun(arguments, call).status,
              std::isfinite(first) ? HistoSuccess : HistoInvalidArgument);
    return arguments[1].values();
  };
  for (Number fault : {NAN, INFINITY})
    EXPECT_EQ(count(fault, true), (Values{kMark, 7, kMark}));
  EXPECT_EQ(count(1, true), (Values{2, 7, 1}));
  EXPECT_EQ(count(NAN, false), (Values{0, 7, 0}));
}

TEST_F(Marks, OnlyTheFaultyEntriesGetThem) {
  Function function(R"(
    !x = memref<3x2xf32>
    func.func @f(%x: !x, %counts: memref<3x2xi32>, %sums: !x, %others: memref<i32>) {
      histo.even overwrite ins(%x : !x) axes [1] range(auto) outs(%counts : memref<3x2xi32>)
      histo.even overwrite deterministic ins(%x : !x) weights(%x : !x) axes [1]
          range(auto) outs(%sums : !x)
      histo.count_nonzero overwrite ins(%x : !x) outs(%others : memref<i32>)
      return
    })");
  std::vector<Data> after = run(function, {{kF32, {1, 2, NAN, 4, 5, 6}, {3, 2}},
                                           {kI32, Values(6, 7), {3, 2}},
                                           {kF32, Values(6, 7), {3, 2}},
                                           Data::scalar(kI32, 7)});
  EXPECT_EQ(after[1].values(), (Values{1, 1, kMark, kMark, 1, 1}));
  EXPECT_EQ(findNaNs(after[2]),
            (std::vector{false, false, true, true, false, false}));
  EXPECT_EQ(after[3].values(), Values{6});
}

TEST_F(Marks, ReachTheOpsThatReadAFaultyResult) {
  Function function(R"(
    func.func @f(%x: memref<?xf32>, %edges: memref<3xf32>, %counts: memref<2xi32>,
                 %sums: memref<2xi32>, %sorted: memref<2xi32>) {
      %bins = arith.constant 2 : index
      histo.range overwrite ins(%x : memref<?xf32>) edges(%edges : memref<3xf32>)
          outs(%counts : memref<2xi32>)
      histo.scan ins(%counts : memref<2xi32>) outs(%sums : memref<2xi32>)
      histo.sort_by_bin ins(%x : memref<?xf32>) edges(%edges : memref<3xf32>)
          bins(%bins) counts(%sorted : memref<2xi32>)
      return
    })");
  auto getOutputs = [&](const Values &edges) {
    Data blank(kI32, {7, 7});
    Values all;
    std::vector<Data> after =
        run(function, {{kF32, {0, 1, 2}}, {kF32, edges}, blank, blank, blank});
    for (const Data &output : llvm::drop_begin(after, 2))
      llvm::append_range(all, output.values());
    return all;
  };
  EXPECT_EQ(getOutputs({0, 1, 2}), (Values{1, 2, 1, 3, 1, 2}));
  EXPECT_EQ(getOutputs({0, 3, 2}), Values(6, kMark));
  EXPECT_EQ(getOutputs({0, NAN, 2}), Values(6, kMark));
}

TEST_F(Marks, OnlyTheBadFractionGetsThem) {
  Function function(R"(
    func.func @f(%x: memref<2x3xi32>, %q: memref<2xf64>, %out: memref<2x2xi32>) {
      histo.quantile lower ins(%x : memref<2x3xi32>) axes [1] at(%q : memref<2xf64>)
          outs(%out : memref<2x2xi32>)
      return
    })");
  EXPECT_EQ(run(function, {{kI32, {1, 2, 3, 4, 5, 6}, {2, 3}},
                           {kF64, {0.5, 1.5}},
                           {kI32, Values(4, 7), {2, 2}}})
                .back()
                .values(),
            (Values{2, kMark, 5, kMark}));
}

TEST_F(Marks, EachSampleMayHaveItsOwnBounds) {
  Function function(R"(
    #each = affine_map<(b, i) -> (b, i)>
    func.func @f(%x: memref<2x2xf32>, %out: memref<2x2xi32>) {
      histo.generic overwrite maps [#each] groups [#histo.group<(b, i) -> (b), add>]
          ins(%x : memref<2x2xf32>) outs(%out : memref<2x2xi32>) {
      ^bb0(%hi: f32):
        %zero = arith.constant 0.0 : f32
        %two = arith.constant 2 : index
        %one = arith.constant 1 : i32
        %bin, %keep = histo.even_bin %zero range(%zero, %hi) bins(%two) : f32, f32
        histo.yield bin[%bin] if %keep with(%one : i32)
      }
      return
    })");
  EXPECT_EQ(run(function,
                {{kF32, {1, 2, 3, -1}, {2, 2}}, {kI32, Values(4, 7), {2, 2}}})
                .back()
                .values(),
            (Values{2, 0, kMark, kMark}));
}
