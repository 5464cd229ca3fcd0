//===- WholeOpTest.cpp - Batches, groups and combiners --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

using namespace test;

TEST(WholeOp, BatchOfColumnsWithBoundsOfTheirOwn) {
  Function function(R"(
    func.func @f(%x: memref<?x?xf32>, %his: memref<?xf32>, %out: memref<?x2xi32>) {
      %lo = arith.constant 0.0 : f32
      %two = arith.constant 2 : index
      %one = arith.constant 1 : i32
      histo.generic overwrite
          maps [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>]
          groups [#histo.group<(i, j) -> (j), add>]
          ins(%x, %his : memref<?x?xf32>, memref<?xf32>)
          outs(%out : memref<?x2xi32>) {
      ^bb0(%sample: f32, %hi: f32):
        %bin, %keep = histo.even_bin %sample range(%lo, %hi) bins(%two) : f32, f32
        histo.yield bin[%bin] if %keep with(%one : i32)
      }
      return
    })");
  Data samples(kF32, {1, 1, 3, 3, 9, 9}, {3, 2}),
      out(kI32, {7, 7, 7, 7}, {2, 2});
  EXPECT_EQ(function.run({samples, {kF32, {4, 10}}, out}).values(),
            (Values{1, 1, 2, 1}));

  std::vector<Data> badBound{samples, {kF32, {4, -1}}, out};
  EXPECT_EQ(function.tryRun(badBound).status, HistoInvalidArgument);

  std::vector<Data> mismatched{samples, {kF32, {4}}, out};
  EXPECT_EQ(function.tryRun(mismatched).message,
            "the operands disagree on the size of d1");
  EXPECT_EQ(mismatched.back().bytes, out.bytes);
}

TEST(WholeOp, TwoBinnedDimensionsDropEachOnItsOwn) {
  Function function(R"(
    func.func @f(%a: memref<?xi64>, %b: memref<?xi64>, %out: memref<2x2xi64>) {
      %true = arith.constant true
      %one = arith.constant 1 : i64
      histo.generic overwrite
          maps [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]
          groups [#histo.group<(i) -> (), add>]
          ins(%a, %b : memref<?xi64>, memref<?xi64>) outs(%out : memref<2x2xi64>) {
      ^bb0(%row: i64, %column: i64):
        %i = arith.index_cast %row : i64 to index
        %j = arith.index_cast %column : i64 to index
        histo.yield bin[%i, %j] if %true with(%one : i64)
      }
      return
    })");
  EXPECT_EQ(function
                .run({{kI64, {0, 1, 1, 0, 1}},
                      {kI64, {1, 0, 0, 2, -1}},
                      {kI64, {7, 7, 7, 7}, {2, 2}}})
                .values(),
            (Values{0, 1, 2, 0}));
}

TEST(WholeOp, GroupsOfSeveralCombiners) {
  Function function(R"(
    func.func @f(%ids: memref<?xui8>, %weights: memref<?xf32>,
                 %sum: memref<3xf32>, %least: memref<3xf32>,
                 %most: memref<3xi32>, %leastId: memref<ui8>) {
      %true = arith.constant true
      histo.generic overwrite
          maps [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]
          groups [#histo.group<(i) -> (), add, min, max>,
                  #histo.group<(i) -> (), min>]
          ins(%ids, %weights : memref<?xui8>, memref<?xf32>)
          outs(%sum, %least, %most, %leastId
               : memref<3xf32>, memref<3xf32>, memref<3xi32>, memref<ui8>) {
      ^bb0(%id: i8, %weight: f32):
        %bin = arith.index_castui %id : i8 to index
        %signed = arith.extsi %id : i8 to i32
        histo.yield bin[%bin] if %true with(%weight, %weight, %signed : f32, f32, i32),
                    bin[] if %true with(%id : i8)
      }
      return
    })");
  Data floats(kF32, {7, 7, 7});
  std::vector<Data> arguments{
      {kU8, {1, 1, 2, 2, 200}}, {kF32, {0.5, -2, NAN, 1, 9}}, floats, floats,
      {kI32, {7, 7, 7}},        Data::scalar(kU8, 0)};
  ASSERT_EQ(function.tryRun(arguments).status, HistoSuccess);
  Values sum = arguments[2].values(), least = arguments[3].values();
  EXPECT_EQ((Values{sum[0], sum[1], least[0], least[1]}),
            (Values{0, -1.5, INFINITY, -2}));
  EXPECT_TRUE(std::isnan(sum[2]) && std::isnan(least[2]));
  EXPECT_EQ(arguments[4].values(), (Values{kI32.lowest(), 1, 2}));
  EXPECT_EQ(arguments[5].values(), Values{1});
}

TEST(WholeOp, EvenEdgesAndIdsAsThreeDimensions) {
  Function function(R"(
    func.func @f(%x: memref<?xf32>, %ids: memref<?xui8>, %edges: memref<3xf32>,
                 %out: memref<?x?x?xi32>) {
      %lo = arith.constant 0.0 : f32
      %hi = arith.constant 4.0 : f32
      %two = arith.constant 2 : index
      %one = arith.constant 1 : i32
      histo.generic overwrite maps [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]
          groups [#histo.group<(i) -> (), add>] ins(%x, %ids : memref<?xf32>, memref<?xui8>)
          params(%edges : memref<3xf32>) outs(%out : memref<?x?x?xi32>) {
      ^bb0(%sample: f32, %id: i8, %e: memref<3xf32>):
        %i, %isEven = histo.even_bin %sample range(%lo, %hi) bins(%two) : f32, f32
        %j, %isBetween = histo.range_bin %sample edges(%e) : f32, memref<3xf32>
        %k = arith.index_castui %id : i8 to index
        %keep = arith.andi %isEven, %isBetween : i1
        histo.yield bin[%i, %j, %k] if %keep with(%one : i32)
      }
      return
    })");
  std::vector<Data> arguments{{kF32, {0.5, 1.5, 1.5, 3, 4.5, 3}},
                              {kU8, {1, 0, 0, 1, 0, 2}},
                              {kF32, {0, 1, 5}},
                              {kI32, Values(8, 7), {2, 2, 2}}};
  EXPECT_EQ(function.run(arguments).values(), (Values{0, 1, 2, 0, 0, 0, 0, 1}));
  for (int64_t size : {1 << 16, 1 << 30}) {
    arguments.back().shape = {size, size, 16};
    EXPECT_EQ(function.tryRun(arguments).message,
              "an output needs from 1 to 2147483647 bins");
  }
}

TEST(WholeOp, FusedProducersAndSiblings) {
  Function function(R"(
    func.func @f(%x: tensor<2x3xbf16>, %scales: tensor<2xf32>) -> (tensor<3x2xi32>, tensor<3xi32>) {
      %zero = arith.constant 0 : i32
      %lo = arith.constant 0.0 : f32
      %hi = arith.constant 8.0 : f32
      %sizes = math.absf %x : tensor<2x3xbf16>
      %wide = arith.extf %sizes : tensor<2x3xbf16> to tensor<2x3xf32>
      %matrix = tensor.empty() : tensor<2x3xf32>
      %rows = linalg.broadcast ins(%scales : tensor<2xf32>) outs(%matrix : tensor<2x3xf32>) dimensions = [1]
      %scaled = linalg.mul ins(%wide, %rows : tensor<2x3xf32>, tensor<2x3xf32>)
          outs(%matrix : tensor<2x3xf32>) -> tensor<2x3xf32>
      %bins = tensor.empty() : tensor<3x2xi32>
      %zeros = linalg.fill ins(%zero : i32) outs(%bins : tensor<3x2xi32>) -> tensor<3x2xi32>
      %counts = histo.even ins(%scaled : tensor<2x3xf32>) axes [0] range(%lo, %hi : f32)
          outs(%zeros : tensor<3x2xi32>) -> tensor<3x2xi32>
      %init = tensor.empty() : tensor<3xi32>
      %nonzero = histo.count_nonzero overwrite ins(%x : tensor<2x3xbf16>) axes [0]
          outs(%init : tensor<3xi32>) -> tensor<3xi32>
      return %counts, %nonzero : tensor<3x2xi32>, tensor<3xi32>
    })");
  std::vector<Data> arguments{{kBF16, {-1, 0, 5, -3, 0, 9}, {2, 3}},
                              {kF32, {1, 2}},
                              {kI32, Values(6, 7), {3, 2}},
                              {kI32, {7, 7, 7}}};
  ASSERT_EQ(function.tryRun(arguments).status, HistoSuccess);
  EXPECT_EQ(arguments[2].values(), (Values{1, 1, 2, 0, 0, 1}));
  EXPECT_EQ(arguments[3].values(), (Values{2, 0, 2}));
}

TEST(WholeOp, HistogramOfAHistogram) {
  Function function(R"(
    func.func @f(%x: tensor<?xui8>) -> tensor<3xi32> {
      %bytes = tensor.empty() : tensor<4xi32>
      %counts = histo.bincount overwrite ins(%x : tensor<?xui8>)
          outs(%bytes : tensor<4xi32>) -> tensor<4xi32>
      %init = tensor.empty() : tensor<3xi32>
      %sizes = histo.bincount overwrite ins(%counts : tensor<4xi32>)
          outs(%init : tensor<3xi32>) -> tensor<3xi32>
      return %sizes : tensor<3xi32>
    })");
  EXPECT_EQ(function.run({{kU8, {0, 0, 1, 1, 3}}, {kI32, {7, 7, 7}}}).values(),
            (Values{1, 1, 2}));
}
