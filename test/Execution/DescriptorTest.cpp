//===- DescriptorTest.cpp - Histograms without IR -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "histo/Histo.h"

#include <numeric>

using namespace test;
using testing::IsSubstring;

static HistoDescriptor describe(HistoBinning binning, HistoType sampleType) {
  HistoDescriptor descriptor{};
  descriptor.binning = binning;
  descriptor.sampleType = sampleType;
  descriptor.totalType = HistoI32;
  descriptor.boundType = HistoF64;
  return descriptor;
}

static histo::Status compile(const HistoDescriptor &descriptor,
                             histo::Program &program) {
  HistoOptions options{};
  options.chip = "cpu";
  options.cacheDirectory = "";
  return program.compile(descriptor, options);
}

/// Runs the descriptor's IR on the device under test, and gives the last
/// output.
static Values run(const HistoDescriptor &descriptor,
                  std::vector<Data> arguments) {
  histo::Program program;
  histo::Status status = compile(descriptor, program);
  EXPECT_TRUE(status) << status.message;
  return status ? Function(histoGetSource(program.get()))
                      .run(std::move(arguments))
                      .values()
                : Values();
}

static Data ones(size_t size) { return {kI32, Values(size, 1)}; }
static Data bound(Number value) { return Data::scalar(kF64, value); }

TEST(Descriptor, IdsWithWeightsAndAMask) {
  HistoDescriptor descriptor = describe(HistoIds, HistoU8);
  descriptor.weightType = descriptor.totalType = HistoF32;
  descriptor.masked = descriptor.accumulate = true;
  descriptor.bins = 3;
  EXPECT_EQ(run(descriptor, {{kU8, {0, 2, 2, 255}},
                             {kF32, {0.5, 2, 4, 8}},
                             {kBool, {1, 1, 0, 1}},
                             {kF32, {1, 1, 1}}}),
            (Values{1.5, 1, 3}));
}

TEST(Descriptor, EvenBinsWithEachKindOfBounds) {
  HistoDescriptor descriptor = describe(HistoEven, HistoF32);
  Data samples(kF32, {-2, 0, 1, 2, 2});
  EXPECT_EQ(run(descriptor, {samples, bound(0), bound(2), ones(2)}),
            (Values{1, 3}));
  descriptor.bounds = HistoAutoBounds;
  EXPECT_EQ(run(descriptor, {samples, ones(2)}), (Values{1, 4}));
  descriptor.bounds = HistoArrayBounds;
  descriptor.upperOpen = true;
  descriptor.outliers = HistoFlow;
  EXPECT_EQ(run(descriptor, {samples, bound(0), bound(2), ones(5)}),
            (Values{1, 1, 1, 2, 0}));
}

TEST(Descriptor, Pieces) {
  HistoDescriptor descriptor = describe(HistoIds, HistoU8);
  descriptor.inPieces = true;
  descriptor.rank = 2;
  descriptor.batchAxes = 1;
  descriptor.layout = HistoPaddedRows;
  for (int64_t longest : {5, 70, 9001}) {
    Values memory(2 * longest + 3, 1), numbers(longest);
    std::iota(numbers.begin(), numbers.end(), 0);
    memory[3] = 0;
    memory.back() = 200;
    Data positions(kI32, numbers, {3, longest});
    positions.strides = {0, 1};
    Number length = longest, end = memory.size();
    EXPECT_EQ(run(descriptor, {positions,
                               {kU8, memory},
                               {kI64, {end - length, 1, 2}},
                               {kI64, {end, 1, 5}},
                               {kI32, Values(6, 7), {3, 2}}}),
              (Values{0, length - 1, 0, 0, 1, 2}));
  }
}

TEST(Descriptor, Rules) {
  HistoDescriptor descriptor = describe(HistoEven, HistoF32);
  for (const auto &[rule, counts] : {std::pair(HistoRuleEdges, Values{0, 1}),
                                     {HistoRuleScale, Values{1, 0}}}) {
    descriptor.rule = rule;
    EXPECT_EQ(run(descriptor, {{kF32, {41}}, bound(0), bound(82), ones(2)}),
              counts);
  }
}

TEST(Descriptor, EdgesOfAStridedArray) {
  HistoDescriptor descriptor = describe(HistoEdges, HistoI16);
  descriptor.layout = HistoStrided;
  descriptor.outliers = HistoClamp;
  Data samples(kI16, {-5, 9, 1, 9, 3, 9}, {3});
  samples.strides = {2};
  EXPECT_EQ(run(descriptor, {samples, {kF64, {0, 1.5, 4}}, ones(2)}),
            (Values{2, 1}));
}

TEST(Descriptor, NonZerosOfPaddedRows) {
  HistoDescriptor descriptor = describe(HistoNonZero, HistoF16);
  descriptor.rank = 2;
  descriptor.layout = HistoPaddedRows;
  descriptor.batchAxes = 0b10;
  Data samples(kF16, {1, 0, 9, 1, 1, 9}, {2, 2});
  samples.strides = {3, 1};
  EXPECT_EQ(run(descriptor, {samples, ones(2)}), (Values{2, 1}));
}

TEST(Descriptor, Channels) {
  auto runChannels = [](HistoBinning binning, std::vector<Data> arguments) {
    HistoDescriptor descriptor = describe(binning, HistoU8);
    descriptor.channels = 3;
    descriptor.activeChannels = 2;
    arguments.insert(arguments.begin(),
                     Data(kU8, {0, 1, 9, 0, 200, 9, 0, 1, 9}, {3, 3}));
    arguments.insert(arguments.end(), {ones(5), ones(2)});
    return run(descriptor, arguments);
  };
  EXPECT_EQ(runChannels(HistoIds, {}), (Values{0, 2}));
  EXPECT_EQ(runChannels(HistoEven, {bound(0), bound(1), bound(0), bound(256)}),
            (Values{2, 1}));
  EXPECT_EQ(runChannels(HistoEdges,
                        {{kF64, {0, 1, 2, 3, 4, 5}}, {kF64, {-1, 0, 300}}}),
            (Values{0, 3}));
}

TEST(Descriptor, OnlyUnorderedFloatSumsAreNotDeterministic) {
  HistoDescriptor descriptor = describe(HistoIds, HistoI32);
  auto isDeterministic = [&] {
    histo::Program program;
    EXPECT_TRUE(compile(descriptor, program));
    return program.isDeterministic();
  };
  EXPECT_TRUE(isDeterministic());
  descriptor.weightType = descriptor.totalType = HistoF32;
  EXPECT_FALSE(isDeterministic());
  descriptor.deterministic = true;
  EXPECT_TRUE(isDeterministic());
}

TEST(Descriptor, TwoDimensionsWithStackedMaximaAndAMask) {
  HistoDescriptor first = describe(HistoIds, HistoI32),
                  second = describe(HistoEven, HistoF32);
  second.outliers = HistoClamp;
  first.next = &second;
  first.weightType = HistoI32;
  first.stackedWeights = 2;
  first.combiner = HistoMax;
  first.skipped = first.accumulate = true;
  Data two = Data::scalar(kI64, 2);
  EXPECT_EQ(run(first, {{kI32, {0, 1, 1, 1, 2}},
                        {kF32, {0.2, 9, 0.7, 0.1, 0}},
                        {kI32, {3, 4, 5, 6, 7}},
                        {kI32, {9, 8, 7, 6, 5}},
                        {kBool, {0, 0, 0, 1, 0}},
                        two,
                        Data::scalar(kF64, 0),
                        Data::scalar(kF64, 1),
                        two,
                        ones(8)}),
            (Values{3, 9, 1, 1, 1, 1, 5, 8}));
}

TEST(Descriptor, AFaultIsNamed) {
  auto expectFault = [](const char *text, auto spoil) {
    HistoDescriptor descriptor = describe(HistoEven, HistoF32);
    spoil(descriptor);
    histo::Program program;
    histo::Status status = compile(descriptor, program);
    EXPECT_FALSE(status);
    EXPECT_PRED_FORMAT2(IsSubstring, text, status.message);
  };
  expectFault("sampleType is 0", [](auto &d) { d.sampleType = HistoNoType; });
  expectFault("boundType is 0", [](auto &d) { d.boundType = HistoNoType; });
  expectFault("bins is -1", [](auto &d) { d.bins = -1; });
  expectFault("rank is 99", [](auto &d) { d.rank = 99; });
  expectFault("batchAxes is 2", [](auto &d) { d.batchAxes = 2; });
  expectFault("activeChannels is 0", [](auto &d) { d.channels = 4; });
  expectFault("combiner is 1", [](auto &d) { d.combiner = HistoMin; });
  expectFault("over 64 dimensions", [](auto &d) { d.next = &d; });
  expectFault("has float samples", [](auto &d) { d.rule = HistoRuleExact; });
}

TEST(Descriptor, IntegersBinnedInF32) {
  HistoDescriptor descriptor = describe(HistoEven, HistoU16);
  descriptor.rule = HistoRuleScale;
  std::vector<Data> arguments{{kU16, {5000}}, bound(0), bound(10000), ones(6)};
  EXPECT_EQ(run(descriptor, arguments), (Values{0, 0, 1, 0, 0, 0}));
  descriptor.narrow = true;
  EXPECT_EQ(run(descriptor, arguments), (Values{0, 0, 0, 1, 0, 0}));
}

TEST(Descriptor, BoundsOfAnotherSign) {
  auto count = [](HistoType sampleType, const Data &samples,
                  HistoType boundType, Type bound, Number lo, Number hi,
                  HistoOutliers outliers) {
    HistoDescriptor descriptor = describe(HistoEven, sampleType);
    descriptor.boundType = boundType;
    descriptor.typedBounds = true;
    descriptor.outliers = outliers;
    return run(descriptor,
               {samples, Data::scalar(bound, lo), Data::scalar(bound, hi),
                ones(outliers == HistoFlow ? 5 : 2)});
  };
  for (auto [u, s, unsignedType, signedType] :
       {std::tuple(HistoU8, HistoI8, kU8, kI8),
        {HistoU32, HistoI32, kU32, kI32},
        {HistoU64, HistoI64, kU64, kI64}}) {
    // The last of each has the bits of a number that is in range.
    Number most = unsignedType.highest();
    Data large(unsignedType, {0, 5, 9, most - 3}),
        negative(signedType, {0, 5, -4});
    EXPECT_EQ(count(u, large, s, signedType, -10, 10, HistoDrop),
              (Values{0, 3}));
    EXPECT_EQ(count(u, large, s, signedType, -10, 10, HistoClamp),
              (Values{0, 4}));
    EXPECT_EQ(count(u, large, s, signedType, -10, 10, HistoFlow),
              (Values{0, 0, 3, 1, 0}));
    EXPECT_EQ(count(s, negative, u, unsignedType, 0, most, HistoDrop),
              (Values{2, 0}));
    EXPECT_EQ(count(s, negative, u, unsignedType, 0, most, HistoClamp),
              (Values{3, 0}));
    EXPECT_EQ(count(s, negative, HistoU64, kU64, 1, kU64.highest(), HistoFlow),
              (Values{2, 1, 0, 0, 0}));
  }
}

TEST(Descriptor, FloatCountsOfChannels) {
  HistoDescriptor descriptor = describe(HistoIds, HistoU8);
  descriptor.totalType = HistoF32;
  descriptor.channels = descriptor.activeChannels = 2;
  std::vector<Data> arguments{
      {kU8, {0, 1, 0, 1, 1, 0}, {3, 2}}, {kF32, {7, 7}}, {kF32, {0.5, 0x1p24}}};
  EXPECT_EQ(run(descriptor, arguments), (Values{1, 2}));
  descriptor.accumulate = true;
  EXPECT_EQ(run(descriptor, arguments), (Values{1.5, 0x1p24 + 2}));
}

TEST(Descriptor, HistcOfALargeConstant) {
  HistoDescriptor descriptor = describe(HistoEven, HistoF32);
  descriptor.rule = HistoRuleHistc;
  descriptor.bounds = HistoAutoBounds;
  // PyTorch's bins. Floats are twice as far apart above a power of two.
  for (auto [value, bin] : {std::pair<Number, int>(-1e9, 6),
                            {0x1p30, 4},
                            {-0x1p30, 8},
                            {0x1p24, 4},
                            {kF32.highest(), 11}}) {
    Values expected(12);
    expected[bin] = 5;
    EXPECT_EQ(run(descriptor, {{kF32, Values(5, value)}, ones(12)}), expected)
        << value;
  }
}

TEST(Descriptor, AProducerMakesTheSamples) {
  HistoDescriptor descriptor = describe(HistoIds, HistoI32);
  descriptor.producer = R"(
  func.func @difference(%a: i32, %b: i8) -> i32 {
    %wide = arith.extsi %b : i8 to i32
    %id = arith.subi %a, %wide : i32
    return %id : i32
  })";
  EXPECT_EQ(run(descriptor, {{kI32, {3, 0, 0}}, {kI8, {2, -1, 1}}, ones(2)}),
            (Values{0, 2}));
}

TEST(Descriptor, AWrongProducerIsRefused) {
  HistoDescriptor descriptor = describe(HistoIds, HistoI32);
  for (auto [producer, fault] :
       {std::pair("(", "expected operation"),
        {"", "one func.func"},
        {"func.func private @f(i32) -> i32", "one block"},
        {"func.func @f(%a: i64) -> i64 { return %a : i64 }", "the sampleType"},
        {"func.func @f(%a: i32, %b: index) -> i32 { return %a : i32 }",
         "signed integers"},
        {"func.func @f(%a: i32) -> i32 { %b = call @f(%a) : (i32) -> i32 "
         "return %b : i32 }",
         "func.call"}}) {
    descriptor.producer = producer;
    histo::Program program;
    EXPECT_PRED_FORMAT2(IsSubstring, fault,
                        compile(descriptor, program).message);
  }
}
