//===- BoolsTest.cpp - Any byte but zero is true --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

using namespace test;

/// Bools whose true bytes take each value from 1 to 255 in turn.
static Data getBools(const Values &truths) {
  Data bools(kBool, truths);
  int turn = 0;
  for (char &byte : bools.bytes)
    byte = static_cast<char>(byte ? 255 - turn++ % 255 : 0);
  return bools;
}

/// One in three is false.
static Data getManyBools() {
  Values truths;
  for (int i = 0; i < 3000; ++i)
    truths.push_back(i % 3 != 0);
  Data bools = getBools(truths);
  bools.misalignment = 3;
  return bools;
}

TEST(Bools, AsIdsSamplesWeightsAndMasks) {
  Function function(R"(
    func.func @f(%b: memref<?xi1>, %ids: memref<2xi32>, %even: memref<2xi32>,
                 %nonzero: memref<i32>, %weighted: memref<2xf32>) {
      %lo = arith.constant 0.0 : f64
      %hi = arith.constant 2.0 : f64
      histo.bincount overwrite ins(%b : memref<?xi1>) outs(%ids : memref<2xi32>)
      histo.even overwrite ins(%b : memref<?xi1>) mask(%b : memref<?xi1>)
          range(%lo, %hi : f64) outs(%even : memref<2xi32>)
      histo.count_nonzero overwrite ins(%b : memref<?xi1>) outs(%nonzero : memref<i32>)
      histo.bincount overwrite ins(%b : memref<?xi1>) weights(%b : memref<?xi1>)
          outs(%weighted : memref<2xf32>)
      return
    })");
  std::vector<Data> arguments{getManyBools(),
                              {kI32, {7, 7}},
                              {kI32, {7, 7}},
                              Data::scalar(kI32, 7),
                              {kF32, {7, 7}}};
  ASSERT_EQ(function.tryRun(arguments).status, HistoSuccess);
  EXPECT_EQ(arguments[1].values(), (Values{1000, 2000}));
  EXPECT_EQ(arguments[2].values(), (Values{0, 2000}));
  EXPECT_EQ(arguments[3].values(), Values{2000});
  EXPECT_EQ(arguments[4].values(), (Values{0, 2000}));
}

TEST(Bools, WithAStrideAndInParameters) {
  Function function(R"(
    func.func @f(%b: memref<?xi1, strided<[2]>>, %table: memref<?xi1>, %edges: memref<3xi1>,
                 %out: memref<2xi32>) {
      %one = arith.constant 1 : i32
      histo.generic overwrite maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
          ins(%b : memref<?xi1, strided<[2]>>) params(%table, %edges : memref<?xi1>, memref<3xi1>)
          outs(%out : memref<2xi32>) {
      ^bb0(%x: i1, %t: memref<?xi1>, %e: memref<3xi1>):
        %at = arith.index_castui %x : i1 to index
        %found = memref.load %t[%at] : memref<?xi1>
        %bin, %keep = histo.range_bin %found edges(%e) : i1, memref<3xi1>
        histo.yield bin[%bin] if %keep with(%one : i32)
      }
      return
    })");
  Data everyOther = getManyBools(), table(kBool, {1, 0});
  everyOther.shape = {1500};
  everyOther.strides = {2};
  table.bytes.front() = 2;
  EXPECT_EQ(
      function.run({everyOther, table, getBools({0, 1, 1}), {kI32, {7, 7}}})
          .values(),
      (Values{1000, 500}));
}

TEST(Bools, InAnOpThatDoesNotFuse) {
  Function function = Function::onCpu(R"(
    func.func @f(%b: tensor<?xi1>) -> tensor<?xi32> {
      %wide = arith.extui %b : tensor<?xi1> to tensor<?xi32>
      return %wide : tensor<?xi32>
    })");
  EXPECT_EQ(function.run({getBools({1, 0, 1}), {kI32, {7, 7, 7}}}).values(),
            (Values{1, 0, 1}));
}

using BoolPlans = GpuTest;

TEST_F(BoolPlans, OnEveryTier) {
  for (const Tier &tier : getTiers())
    EXPECT_EQ(
        NamedOp({kBool, 2}, {Form::Constant, false, true, kI32, tier.plan})
            .count(getManyBools()),
        (Counts{{0, 1000}, {1, 2000}}))
        << tier.plan;
}
