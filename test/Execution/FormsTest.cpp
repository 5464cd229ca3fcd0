//===- FormsTest.cpp - Lengths, alignments, tensors and bad calls ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"
#include "Tiers.h"

using namespace test;
using testing::IsSubstring;

TEST(Forms, AnyLengthAtAnyAlignment) {
  for (Type type : {kU8, kI16, kI32, kI64}) {
    NamedOp op({type, 100});
    for (int64_t length : {0, 1, 2, 15, 16, 17, 31, 33, 1023, 16400})
      for (int offset : {0, 1, 16 / type.bytes() - 1})
        op.check(getRandomIds(length, 100), offset);
  }
}

TEST(Forms, AccumulatesIntoTheOutput) {
  for (Type countType : {kI32, kI64}) {
    Form form{Form::Constant, false, /*overwrite=*/false, countType};
    EXPECT_EQ(NamedOp({kI32, 3}, form)
                  .function.run({{kI32, {2, 0, 2}}, {countType, {10, 20, 30}}})
                  .values(),
              (std::vector<Number>{11, 20, 32}));
  }
}

TEST(Forms, TensorOfAnyRankWithARunTimeBinCount) {
  Function function(R"(
    func.func @f(%x: tensor<2x?xi32>, %n: index) -> tensor<?xi64> {
      %init = tensor.empty(%n) : tensor<?xi64>
      %counts = histo.bincount overwrite ins(%x : tensor<2x?xi32>)
          outs(%init : tensor<?xi64>) -> tensor<?xi64>
      return %counts : tensor<?xi64>
    })");
  Data ids(kI32, {0, 1, 1, 2, 2, 2}, {2, 3});
  EXPECT_EQ(function.run({ids, Data::scalar(kI64, 2), {kI64, {9, 9}}}).values(),
            (std::vector<Number>{1, 2}));

  std::vector<Data> wrongSize{ids, Data::scalar(kI64, 3), {kI64, {9, 9}}};
  EXPECT_EQ(function.tryRun(wrongSize).status, HistoInvalidArgument);
}

TEST(Forms, SliceIntoAStridedOutput) {
  Function function(R"(
    func.func @f(%x: memref<6xi16>, %out: memref<6xi32>) {
      %ids = memref.subview %x[1][4][1]
          : memref<6xi16> to memref<4xi16, strided<[1], offset: 1>>
      %odd = memref.subview %out[1][3][2]
          : memref<6xi32> to memref<3xi32, strided<[2], offset: 1>>
      histo.bincount overwrite ins(%ids : memref<4xi16, strided<[1], offset: 1>>)
          outs(%odd : memref<3xi32, strided<[2], offset: 1>>)
      return
    })");
  EXPECT_EQ(
      function.run({{kI16, {0, 2, 2, 1, 2, 0}}, {kI32, {7, 7, 7, 7, 7, 7}}})
          .values(),
      (std::vector<Number>{7, 0, 7, 1, 7, 3}));
}

TEST(Forms, RegionWithMathAndALookUpTable) {
  Function function(R"(
    func.func @f(%x: tensor<?xf32>, %table: tensor<?xi32>, %skip: f32)
        -> tensor<3xi32> {
      %zeros = arith.constant dense<0> : tensor<3xi32>
      %one = arith.constant 1 : i32
      %counts = histo.generic maps [affine_map<(i) -> (i)>]
          groups [#histo.group<(i) -> (), add>] ins(%x : tensor<?xf32>)
          params(%table : tensor<?xi32>) outs(%zeros : tensor<3xi32>) {
      ^bb0(%sample: f32, %classes: tensor<?xi32>):
        %size = math.absf %sample : f32
        %whole = arith.fptosi %size : f32 to i32
        %row = arith.index_cast %whole : i32 to index
        %class = tensor.extract %classes[%row] : tensor<?xi32>
        %bin = arith.index_cast %class : i32 to index
        %keep = arith.cmpf one, %sample, %skip : f32
        histo.yield bin[%bin] if %keep with(%one : i32)
      } -> tensor<3xi32>
      return %counts : tensor<3xi32>
    })");
  EXPECT_EQ(function
                .run({{kF32, {-0.5, 1.5, -1.25, 2, 3.5, 0.25}},
                      {kI32, {2, 0, 99, 1}},
                      Data::scalar(kF32, 0.25),
                      {kI32, {9, 9, 9}}})
                .values(),
            (std::vector<Number>{2, 1, 1}));
}

/// A GPU would stop for good, so only the CPU gets a sample that fails it.
TEST(Forms, AnAssertionSeesOnlyTheSamples) {
  const std::string source = R"(
    func.func @f(%x: memref<?xi8>, %out: memref<3xi32>) {
      histo.generic overwrite maps [affine_map<(i) -> (i)>]
          groups [#histo.group<(i) -> (), add>]
          ins(%x : memref<?xi8>) outs(%out : memref<3xi32>) {
      ^bb0(%sample: i8):
        %one = arith.constant 1 : i32
        %first = arith.constant 5 : index
        %bins = arith.constant 3 : index
        %id = arith.index_cast %sample : i8 to index
        %bin = arith.subi %id, %first : index
        %inside = arith.cmpi ult, %bin, %bins : index
        cf.assert %inside, "no such bin" {histo.fatal}
        histo.yield bin[%bin] if %inside with(%one : i32)
      }
      return
    })";
  std::vector<Data> arguments{{kI8, Values(3001, 6)}, {kI32, {9, 9, 9}}};
  arguments.front().misalignment = 3;
  for (const Tier &tier : getTiers())
    if (!tier.takesOneNarrowInput)
      EXPECT_EQ(Function(source, tier.plan).run(arguments).values(),
                (Values{0, 3001, 0}))
          << tier.plan;

  arguments.front() = {kI8, {5, 8, 7}};
  EXPECT_EQ(Function::onCpu(source).tryRun(arguments).message, "no such bin");
}

TEST(Forms, BadBoundsLeaveTheOutputAlone) {
  for (const char *rule : {"edges", "histc", "scale"}) {
    NamedOp op({kF32, 4, rule}, {Form::Scalar});
    for (auto [lo, hi] : {std::pair<Number, Number>(1, 1),
                          {2, 1},
                          {NAN, 1},
                          {0, INFINITY},
                          {0, 1e300}}) {
      op.histogram.lo = lo;
      op.histogram.hi = hi;
      std::vector<Data> arguments = op.getArguments({kF32, {0.5, 1}});
      std::string before = arguments.back().bytes;
      Outcome outcome = op.function.tryRun(arguments);
      EXPECT_EQ(outcome.status, HistoInvalidArgument) << lo << ' ' << hi;
      EXPECT_PRED_FORMAT2(IsSubstring, "lo < hi", outcome.message);
      EXPECT_EQ(arguments.back().bytes, before);
    }
  }
}

TEST(Forms, BadBoundsInArraysCountNothing) {
  for (const Histogram &histogram :
       {Histogram{kF32, 4, "edges", 0, NAN, false, /*clamp=*/true},
        Histogram{kI32, 4, "exact", 5, 5}}) {
    NamedOp op(histogram, {Form::Array, false, /*overwrite=*/false});
    std::vector<Data> arguments = op.getArguments({histogram.type, {0, 5, 9}});
    EXPECT_EQ(op.function.tryRun(arguments).status, HistoInvalidArgument);
    EXPECT_EQ(arguments.back().counts(), Counts());
  }
}

TEST(Forms, ZeroBinsAtRunTime) {
  NamedOp op({kI32, 0}, {Form::Constant, /*dynamicBins=*/true});
  std::vector<Data> arguments = op.getArguments({kI32, {0}});
  Outcome outcome = op.function.tryRun(arguments);
  EXPECT_EQ(outcome.status, HistoInvalidArgument);
  EXPECT_PRED_FORMAT2(IsSubstring, "from 1 to", outcome.message);
}

TEST(Forms, ArgumentsThatContradictTheTypes) {
  NamedOp op({kI32, 4});
  alignas(int32_t) char memory[32];
  auto getMessage = [&](const std::vector<mlir::histo::Argument> &arguments) {
    HistoCall call{};
    EXPECT_EQ(op.function.program->run(arguments, call), HistoInvalidArgument);
    return std::string(call.message);
  };
  EXPECT_EQ(getMessage({{memory, {2}}}), "expected 2 arguments, not 1");
  EXPECT_EQ(getMessage({{nullptr, {2}}, {memory, {4}}}), "argument 0 is null");
  EXPECT_EQ(getMessage({{memory + 1, {2}}, {memory, {4}}}),
            "argument 0 is not aligned to its elements");
  EXPECT_EQ(getMessage({{memory, {2}}, {memory, {5}}}),
            "argument 1 does not have the shape of 4xi32");
  EXPECT_EQ(getMessage({{memory, {2}, {2}}, {memory, {4}}}),
            "argument 0 does not have the strides that its type states");
}
