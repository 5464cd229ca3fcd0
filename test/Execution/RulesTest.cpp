//===- RulesTest.cpp - Every rule on every type, at the edges -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include <cfloat>

using namespace test;

namespace {
struct Range {
  Number lo, hi;
  int64_t bins;
};
} // namespace

/// Checks each range, with bounds and bin counts that are run-time values.
static void checkRanges(const Histogram &histogram,
                        const std::vector<Range> &ranges,
                        Form::Bounds bounds = Form::Scalar) {
  NamedOp op(histogram, {bounds, /*dynamicBins=*/true});
  for (Range range : ranges) {
    op.histogram.lo = range.lo;
    op.histogram.hi = range.hi;
    op.histogram.bins = range.bins;
    op.check(getHardSamples(op.histogram));
  }
}

static const std::vector<Range> kOrdinaryRanges = {
    {-4, 4, 100},    {0, 1, 1},      {0, 10, 7},        {0.1, 0.7, 1000},
    {-1e-3, 255, 3}, {-4, 4, 12000}, {1000, 1001, 999}, {-3, 5, 1000003}};

TEST(Rules, BincountOnEveryIntegerType) {
  for (Type type : kIntegerTypes)
    checkRanges({type, 1}, {{0, 0, 1}, {0, 0, 200}, {0, 0, 70000}});
}

TEST(Rules, ExactOnEveryIntegerType) {
  for (Type type : kIntegerTypes) {
    Number lo = type.lowest(), hi = type.highest();
    for (bool open : {false, true})
      checkRanges({type, 1, "exact", lo, hi, open, /*clamp=*/open},
                  {{lo, hi, 1},
                   {lo, hi, 1000},
                   {lo, hi, 999983},
                   {hi - 1, hi, 7},
                   {lo, type.round(lo + 100), 33}});
  }
}

TEST(Rules, ExactWithBoundsWiderThanTheSamples) {
  for (Type type : {kU8, kI16, kU32}) {
    Histogram histogram{type, 1, "exact", kI64.lowest(), kI64.highest(), true};
    checkRanges(histogram, {{-5, type.highest() + 1, 64},
                            {kI64.lowest(), kI64.highest(), 1001}});
  }
}

/// Up to 2^21 bins in a range under 2^31 wide, an estimate in f32 finds the
/// bin.
TEST(Rules, ExactAroundTheLimitsOfItsEstimate) {
  std::vector<Range> ranges;
  for (int64_t bins : {3, 1 << 21, (1 << 21) + 1})
    for (Number width : {0x1p21L + 3, 0x1p31L - 1, 0x1p31L})
      ranges.push_back({-0x1p30L, width - 0x1p30L, bins});
  for (Type type : {kI32, kI64})
    checkRanges({type, 1, "exact", 0, 1}, ranges);
}

TEST(Rules, ExactWithConstantBounds) {
  for (const Histogram &histogram : std::vector<Histogram>{
           {kU8, 256, "exact", 0, 256, true},
           {kI32, 1000, "exact", -70000, 70001},
           {kU32, 50001, "exact", 3, kU32.highest()},
           {kI64, 77, "exact", -1e15L, 1e15L, false, true},
           {kI64, 77, "exact", kI64.lowest(), kI64.highest()}})
    NamedOp(histogram).check(getHardSamples(histogram));
}

class FloatRule : public testing::TestWithParam<const char *> {};
INSTANTIATE_TEST_SUITE_P(Rules, FloatRule,
                         testing::Values("edges", "histc", "scale"),
                         [](const auto &info) {
                           return std::string(info.param);
                         });

TEST_P(FloatRule, OnEveryFloatType) {
  for (Type type : kFloatTypes)
    checkRanges({type, 1, GetParam()}, kOrdinaryRanges);
}

TEST_P(FloatRule, OnIntegers) {
  for (Type type : {kBool, kI8, kU16, kI32, kU64})
    checkRanges({type, 1, GetParam()}, {{-0.5, 99.5, 10}, {0, 1e19L, 333}});
}

TEST_P(FloatRule, OpenAndClamped) {
  for (auto [open, clamp] :
       {std::pair(true, false), {false, true}, {true, true}})
    checkRanges({kF32, 1, GetParam(), 0, 1, open, clamp}, kOrdinaryRanges);
}

TEST_P(FloatRule, WidenedToF64) {
  checkRanges({kF32, 1, GetParam(), 0, 1, false, false, /*widenToF64=*/true},
              kOrdinaryRanges);
}

TEST_P(FloatRule, WithConstantBounds) {
  for (Range range : {Range{-4, 4, 100}, {1e6, 1e6 + 1, 5000}}) {
    Histogram histogram{kF32, range.bins, GetParam(), range.lo, range.hi};
    NamedOp(histogram).check(getHardSamples(histogram));
  }
}

TEST_P(FloatRule, WithBoundsInArrays) {
  checkRanges({kF32, 1, GetParam()}, kOrdinaryRanges, Form::Array);
}

TEST_P(FloatRule, OnExtremeRanges) {
  checkRanges({kF32, 1, GetParam()}, {{1e6, 1e6 + 1, 5000},
                                      {1, 1 + FLT_EPSILON, 100},
                                      {0, 1e-42, 300},
                                      {-1e38, 2e38, 1000}});
  checkRanges({kF64, 1, GetParam()}, {{1e15, 1e15 + 8, 5000},
                                      {0, 3 * DBL_TRUE_MIN, 5},
                                      {0, 1e-310, 300},
                                      {-8e307, 8e307, 3}});
}

TEST(Rules, EdgesOnARangeWiderThanF32Holds) {
  checkRanges({kF32, 1, "edges"}, {{-FLT_MAX, FLT_MAX, 1001}});
}

TEST(Rules, EdgesOnRandomRanges) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> unit(0, 1);
  for (Type type : {kF32, kF64}) {
    std::vector<Range> ranges;
    // From bins that are many floats wide to many bins between two floats.
    for (int i = 0; i < 60; ++i) {
      double lo = std::ldexp(unit(random) - 0.5, i - 30);
      double width =
          std::abs(lo) * std::pow(type.bits == 32 ? 1e-6 : 1e-15, unit(random));
      ranges.push_back(
          {lo, lo + width, 1 + static_cast<int64_t>(random() % 20000)});
    }
    checkRanges({type, 1, "edges"}, ranges);
  }
}

TEST(Rules, NarrowEdges) {
  std::mt19937_64 random(2);
  std::uniform_real_distribution<float> unit(0, 1);
  std::vector<Range> ranges{
      {0, 1e-42F, 300}, {0, 1e-36F, 5000}, {-1e38F, 2e38F, 1000}};
  // From bins that are many floats wide to many bins between two floats.
  for (int i = 0; i < 40; ++i) {
    float lo = std::ldexp(unit(random) - 0.5F, i - 20),
          hi = lo + std::abs(lo) * 9 * std::pow(1e-7F, unit(random));
    ranges.push_back({lo, hi, 1 + static_cast<int64_t>(random() % 20000)});
  }
  for (Type type : {kF32, kF64, kI32})
    checkRanges({type, 1, "narrow_edges"}, ranges);
}

TEST(Rules, EveryHalfPrecisionValue) {
  for (Type type : {kF16, kBF16}) {
    Values all;
    for (uint64_t bits = 0; bits <= UINT16_MAX; ++bits)
      all.push_back(fromBits(type, bits));
    for (const char *plan : {"", "tier=values"}) {
      Form form;
      form.plan = plan;
      for (const char *rule : {"edges", "histc", "scale"})
        NamedOp({type, 1001, rule, -3.3, 700}, form).check(all);
      Histogram histogram{type, 1};
      histogram.setEdges(kF64, {-INFINITY, -1e-7, 0, 0, 0.1, 1, 65504});
      NamedOp(histogram, form).check(all);
    }
  }
}
