//===- KnownCasesTest.cpp - Inputs that other libraries get wrong ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

using namespace test;

/// Checks the reference too, which the other tests rely on.
static void expectCounts(const Histogram &histogram,
                         const std::vector<Number> &samples,
                         const Counts &expected) {
  EXPECT_EQ(histogram.count(samples), expected) << "the reference is wrong";
  for (Form::Bounds bounds : {Form::Constant, Form::Scalar}) {
    NamedOp op(histogram, {bounds});
    EXPECT_EQ(op.count({histogram.type, samples}), expected) << op.source;
    if (histogram.rule.empty())
      break;
  }
}

TEST(KnownCases, BinsThatDoNotDivideTheRange) {
  expectCounts({kI32, 5, "exact", 0, 13, /*open=*/true},
               {1, 3, 5, 8, 9, 12, 13, 400}, {{0, 1}, {1, 2}, {3, 2}, {4, 1}});
}

TEST(KnownCases, RangeWiderThanTheSampleType) {
  expectCounts({kI16, 50, "exact", -32768, 32767, /*open=*/true},
               {-32768, -1, 0, 32766}, {{0, 1}, {24, 1}, {25, 1}, {49, 1}});
}

TEST(KnownCases, NegativeBytes) {
  expectCounts({kI8, 4, "exact", -100, 100, /*open=*/true}, {-100, -3, 20, 99},
               {{0, 1}, {1, 1}, {2, 1}, {3, 1}});
}

TEST(KnownCases, FullRangeOfU64) {
  expectCounts({kU64, 1000, "exact", 0, kU64.highest(), /*open=*/true},
               {0, kI64.highest(), kI64.highest() + 1, kU64.highest() - 1},
               {{0, 1}, {499, 1}, {500, 1}, {999, 1}});
}

TEST(KnownCases, NoRoundedReciprocal) {
  expectCounts({kI32, 100, "exact", 0, 4900, /*open=*/true}, {48, 49, 98},
               {{0, 1}, {1, 1}, {2, 1}});
}

TEST(KnownCases, ClampedOutliers) {
  expectCounts({kI64, 10, "exact", 1, 101, /*open=*/true, /*clamp=*/true},
               {-5, 1, 10, 11, 100, 101, 500}, {{0, 3}, {1, 1}, {9, 3}});
}

TEST(KnownCases, ClosedTopOfExact) {
  expectCounts({kI32, 5, "exact", 0, 10}, {0, 9, 10, 11}, {{0, 1}, {4, 2}});
}

TEST(KnownCases, MoreBinsThanBF16CanNumber) {
  expectCounts({kBF16, 602, "edges", 0, 2}, {1, 1.5}, {{301, 1}, {451, 1}});
}

TEST(KnownCases, NaNAndInfinities) {
  expectCounts({kF32, 2, "edges", 0, 1}, {NAN, INFINITY, -INFINITY, 0.5, 1},
               {{1, 2}});
}

TEST(KnownCases, TinyNegativeSample) {
  expectCounts({kF32, 2, "edges", -1, 1}, {-1e-9}, {{0, 1}});
}

TEST(KnownCases, RulesDifferNearAnEdge) {
  expectCounts({kF32, 100, "edges", 0, 10}, {2.1}, {{21, 1}});
  expectCounts({kF32, 100, "histc", 0, 10}, {2.1}, {{20, 1}});
  expectCounts({kF32, 100, "scale", 0, 10}, {2.1}, {{21, 1}});
  expectCounts({kF32, 2, "edges", 0, 82}, {41}, {{1, 1}});
  expectCounts({kF32, 2, "histc", 0, 82}, {41}, {{1, 1}});
  expectCounts({kF32, 2, "scale", 0, 82}, {41}, {{0, 1}});
  for (const char *rule : {"edges", "histc", "scale"})
    expectCounts({kF32, 10, rule, -1, 1}, {0.99999994}, {{9, 1}});
}

TEST(KnownCases, IdsOutOfRange) {
  expectCounts({kI32, 8}, {-1, 3, 8, 11, 259, kI32.lowest()}, {{3, 1}});
  expectCounts({kI64, 4}, {4294967297, 1, kI64.highest()}, {{1, 1}});
}

TEST(KnownCases, EmptyInputStillClears) { expectCounts({kU8, 256}, {}, {}); }

TEST(Large, FewSamplesInManyBins) {
  expectCounts({kI64, 30000000}, {0, 15000000, 29999999},
               {{0, 1}, {15000000, 1}, {29999999, 1}});
}

TEST(Large, CountsPastTwoToThe24) {
  constexpr int64_t size = (1 << 25) + 1;
  EXPECT_EQ(
      NamedOp({kF32, 2048, "histc", 0, 1}).count(Data::filled(kF32, size, 0)),
      (Counts{{0, size}}));
}

TEST(Large, CountsPastTwoToThe32) {
  constexpr int64_t size = (int64_t{1} << 32) + 5;
  Form form;
  form.countType = kI64;
  for (const char *plan : {"", "tier=cached,spill=output",
                           "cache=none,aggregate=run,spill=private"}) {
    form.plan = plan;
    EXPECT_EQ(NamedOp({kU8, 256}, form).count(Data::filled(kU8, size, 9)),
              (Counts{{9, size}}))
        << plan;
    if (!getGpu())
      break;
  }
}
