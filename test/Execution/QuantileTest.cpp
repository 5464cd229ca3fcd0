//===- QuantileTest.cpp - Exact selection ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Quantile.h"

#include "histo/Planning/CacheHash.h"

#include <cmath>

using namespace test;

static const std::string kGridOfColumns = "tier=grid_select,mapping=columns",
                         kSort = "tier=sort_select";
/// With about the most samples that each takes in a simulator's good time.
static const std::vector<std::pair<std::string, int>> kPlans = {
    {"thread", 150},
    {"warp", 150},
    {"block", 1100},
    {"grid", 5000},
    {kGridOfColumns, 2000},
    {"tier=network,mapping=thread", 29},
    {"tier=network,mapping=block", 1100},
    {"tier=network,mapping=columns", 150}};

TEST(Quantile, EveryPlanOnEverySpread) {
  for (const auto &[plan, length] : kPlans) {
    Quantile quantile({kF32, "mean", "omit", plan});
    for (Spread spread : kSpreads)
      quantile.check({draw(kF32, spread, 3 * length), 3});
  }
}

TEST(Quantile, EveryWidthOfKey) {
  for (const char *plan : {"", "thread", "warp", "block", "grid"}) {
    for (Type type : {kI8, kBF16, kU64, kF64}) {
      Quantile quantile({type, "mean", "omit", plan, /*axis=*/0});
      quantile.check({draw(type, Spread::AnyBits, 200)});
      quantile.check({draw(type, Spread::Neighbours, 2 * 100), 2});
      quantile.check({draw(type, Spread::Clusters, 300)});
    }
  }
}

TEST(Quantile, NansAndPlaces) {
  Values samples{3, NAN, -INFINITY, 3,   INFINITY, 3,   2,  1,
                 4, 1,   NAN,       NAN, NAN,      NAN, NAN};
  for (const std::string &plan : llvm::make_first_range(kPlans)) {
    Quantile({kF32, "higher", "propagate", plan}).check({samples, 3});
    Quantile({kF32, "lower", "omit", plan}).check({samples, 3});
    for (const char *nans : {"last", "propagate"})
      Quantile({kF32, "rank locate", nans, plan}).check({samples, 3});
  }
}

TEST(Quantile, EveryLengthOfNetwork) {
  Quantile quantile({kF32, "mean", "omit", "", /*axis=*/0});
  for (int length : {1, 2, 16, 17, 33, 48, 49, 64, 65, 129, 1025, 8192})
    quantile.check(
        {draw(kF32, Spread::AnyBits, 3 * length), 3, drawFractions(40)});
}

TEST(Quantile, ManyFractions) {
  Quantile quantile({kF32, "mean", "omit", "grid"});
  for (Spread spread : kSpreads)
    quantile.check({draw(kF32, spread, 20000), 1, drawFractions(300)});
}

/// From this length on, a single quantile is looked for in a bracket.
static constexpr int64_t kBracketed = 140000;

TEST(Quantile, OneInABracket) {
  Quantile quantile({});
  for (auto [spread, q] : {std::pair(Spread::Bell, 0.5),
                           {Spread::AnyBits, 1},
                           {Spread::Ties, 0.01}})
    quantile.check({draw(kF32, spread, kBracketed), 1, {q}});
  // Some warps have only keys in the bracket, and more than their stash holds.
  Values sorted(kBracketed);
  std::iota(sorted.begin(), sorted.end(), 0);
  quantile.check({sorted, 1, {0.3}});
}

/// The places that the kernel samples hold outliers.
TEST(Quantile, OneOutsideItsBracket) {
  using mlir::histo::kProbeMultipliers;
  constexpr uint64_t strata = 2048;
  for (Number offset : {-1e6, 1e6}) {
    Values samples = draw(kF32, Spread::Bell, kBracketed);
    for (uint32_t stratum = 0; stratum < strata; ++stratum) {
      uint32_t hash = (stratum + 1) * kProbeMultipliers[0];
      hash = (hash ^ hash >> 15) * kProbeMultipliers[1];
      samples[((uint64_t{stratum} << 32 | hash) * kBracketed >> 32) / strata] =
          offset + stratum;
    }
    Quantile({}).check({samples, 1, {0.4}});
  }
}

TEST(Quantile, Sorting) {
  for (auto [type, axis] :
       {std::pair(kF32, 1), {kI8, 0}, {kBF16, 1}, {kU64, 0}}) {
    Quantile quantile({type, "mean", "omit", kSort, axis});
    quantile.check({draw(type, Spread::AnyBits, 300), 2, drawFractions(150)});
    quantile.check({draw(type, Spread::Clusters, 9000), 1, drawFractions(99)});
  }
  Values samples{3, NAN, -INFINITY, 2, INFINITY, 1, NAN, NAN, NAN};
  for (const char *nans : {"propagate", "omit", "last"})
    Quantile({kF32, "higher", nans, kSort}).check({samples, 3});
  Quantile({kI32, "lower", "propagate", kSort})
      .check({{INT32_MAX, INT32_MIN, INT32_MAX, 0}, 1, drawFractions(4)});
}

TEST(Quantile, Masks) {
  for (const auto &[plan, length] : kPlans) {
    QuantileForm form{kF32, "mean", "propagate", plan};
    form.hasMask = true;
    QuantileCall call{draw(kF32, Spread::Bell, 3 * length), 3};
    // The first entry has no samples, and its NaN does not count.
    call.mask.assign(length, 0);
    call.mask.push_back(0);
    call.samples[length] = NAN;
    Quantile(form).check(call);
  }
}

static QuantileForm getWeighted(Type type, const std::string &plan,
                                const std::string &nans = "omit") {
  QuantileForm form{type, "inverted_cdf", nans, plan};
  form.hasWeights = true;
  return form;
}

TEST(Quantile, Weights) {
  for (const auto &[plan, length] : llvm::ArrayRef(kPlans).take_front(5)) {
    Quantile quantile(getWeighted(kF32, plan));
    for (Spread spread : {Spread::AnyBits, Spread::Ties})
      quantile.check({draw(kF32, spread, 2 * length), 2, {0, 0.3, 0.5, 1}});
    // Each fraction is just what some samples weigh.
    for (Number weight : Values{1, 0x1p-1074, 0x1p1000})
      quantile.check({draw(kF32, Spread::Bell, 10),
                      1,
                      {0.1, 0.3, 0.7, 0.9},
                      1,
                      Values(10, weight)});
  }
}

TEST(Quantile, ManyLightSamplesDoNotOutweighTheirSum) {
  Values samples(3000), weights(3000, 1e-30);
  std::iota(samples.begin(), samples.end(), 0);
  weights[2000] = weights[2500] = 1;
  for (const char *plan : {"block", "grid"})
    Quantile(getWeighted(kF32, plan))
        .check({samples, 1, {0, 1e-12, 0.5 - 1e-12, 0.5 + 1e-12}, 1, weights});
}

TEST(Quantile, BadWeightsFailTheCall) {
  for (const char *plan : {"thread", "block", "grid"}) {
    Quantile quantile(getWeighted(kF32, plan));
    for (const Values &weights : {Values{1, -1, 1},
                                  {0, 0, 0},
                                  {1, NAN, 1},
                                  {1, INFINITY, 1},
                                  {1e308, 1e308, 1e308}}) {
      std::vector<Data> arguments =
          quantile.getArguments({{1, 2, 3}, 1, {0.5}, 1, weights});
      EXPECT_EQ(quantile.function.tryRun(arguments).status,
                HistoInvalidArgument);
    }
  }
}

TEST(Quantile, Bins) {
  for (auto [type, axis] : {std::pair(kF32, 1), {kF64, 0}, {kI16, 1}}) {
    QuantileForm form{type, "mean", "propagate", "", axis};
    form.hasIds = true;
    form.hasMask = axis == 0;
    Quantile quantile(form);
    for (auto [samples, bins] : {std::pair(0, 3), {400, 1}, {3000, 700}})
      quantile.check(
          {draw(type, Spread::AnyBits, samples), 2, {0.5, 0.9}, bins});
    quantile.check({draw(type, Spread::Bell, 20000), 1, drawFractions(9), 1});
    quantile.check({draw(type, Spread::Ties, 20000), 1, {0.5, 0.9}, 3});
  }
}

TEST(Quantile, NoSamples) {
  Quantile({kF32, "lower", "propagate"}).check({{}, 2});
  Quantile ofIntegers({kI32, "lower", "propagate"});
  std::vector<Data> arguments = ofIntegers.getArguments({});
  EXPECT_EQ(ofIntegers.function.tryRun(arguments).message,
            "there are no samples to pick from");

  QuantileForm form{kI32, "rank locate", "last"};
  form.hasMask = true;
  Quantile masked(form);
  arguments = masked.getArguments({{1, 2}, 1, {0}, 1, {}, {0, 0}});
  EXPECT_EQ(masked.function.tryRun(arguments).status, HistoInvalidArgument);
}

TEST(Quantile, ABadFractionFailsTheCall) {
  for (const char *plan : {"", "block", "grid"}) {
    Quantile quantile({kF32, "lower", "propagate", plan});
    for (Number fraction : Values{-0.1, 1.5, NAN}) {
      std::vector<Data> arguments =
          quantile.getArguments({Values(50, 1), 1, {0.5, fraction}});
      EXPECT_EQ(quantile.function.tryRun(arguments).status,
                HistoInvalidArgument);
    }
  }
}

TEST(Quantile, InterpolationNeitherOverflowsNorMakesNaN) {
  auto find = [](const std::string &method, const Values &samples,
                 Number q = 0.5) {
    Quantile quantile({kF32, method, "propagate"});
    return quantile.function.run(quantile.getArguments({samples, 1, {q}}))
        .values()
        .front();
  };
  constexpr Number huge = 0x1.8p127;
  EXPECT_EQ(find("linear", {8, INFINITY, 2}), 8);
  EXPECT_EQ(find("linear", {8, INFINITY}), INFINITY);
  EXPECT_EQ(find("linear", {-huge, huge}), 0);
  EXPECT_EQ(find("mean", {huge, huge}), huge);
  EXPECT_EQ(find("mean", {0x1p127, huge}, 0.25), 0x1.4p127);
}

TEST(Large, QuantilesOfEachShape) {
  for (int axis : {0, 1}) {
    Quantile quantile({kF32, "mean", "omit", "", axis});
    for (Spread spread : kSpreads) {
      Values samples = draw(kF32, spread, 600000);
      for (int64_t entries : {1, 2, 20, 100, 1000, 30000})
        quantile.check(
            {samples, entries, drawFractions(entries <= 100 ? 500 : 2)});
    }
  }
}

TEST(Large, OneQuantileInABracket) {
  for (Type type : {kF32, kI32, kF64}) {
    for (const char *method : {"mean", "rank locate"}) {
      QuantileForm form{type, method, "last"};
      form.hasMask = type.bits == 32;
      Quantile quantile(form);
      for (Spread spread : kSpreads)
        for (Number q : {0.5, spread < Spread::Neighbours ? 0 : 0.99})
          quantile.check({draw(type, spread, 2 * kBracketed + 2), 2, {q}});
    }
  }
}

TEST(Large, QuantilesBySorting) {
  for (auto [type, axis] : {std::pair(kF32, 0), {kF64, 1}}) {
    Quantile quantile({type, "mean", "omit", "", axis});
    for (Spread spread : kSpreads)
      for (int64_t entries : {1, 3, 50})
        quantile.check(
            {draw(type, spread, 900000), entries, drawFractions(9000)});
  }
}

TEST(Large, QuantilesOfLongBins) {
  QuantileForm form;
  form.hasIds = true;
  Quantile quantile(form);
  for (Spread spread : kSpreads)
    for (int bins : {2, 40, 1000, 300000})
      quantile.check({draw(kF32, spread, 1000000), 1,
                      drawFractions(bins < 1000 ? 100 : 2), bins});
}

using QuantilePlans = GpuTest;

TEST_F(QuantilePlans, SuitTheShape) {
  Quantile quantile({});
  for (auto [entries, fractions, plan] :
       {std::tuple(1, 3, "tier=grid_select,mapping=block"),
        {1, 2000, "tier=sort_select,mapping=block"},
        {100, 1, "tier=select,mapping=block"},
        {100, 9, "tier=network,mapping=block"},
        {1000, 1, "tier=select,mapping=warp"},
        {30000, 3, "tier=network,mapping=thread"}})
    EXPECT_EQ(
        getTierAndMapping(quantile.function.query(
            {{entries, 600000 / entries}, {fractions}, {entries, fractions}})),
        plan);
}

TEST_F(QuantilePlans, SmallScratchIsATenthOfTheInput) {
  Quantile quantile({kF32, "rank locate", "last", "scratch=small"});
  for (int64_t entries : {1, 50})
    for (int64_t length : {1 << 17, 1 << 20, 1 << 24}) {
      Outcome outcome =
          quantile.function.query({{entries, length}, {1}, {entries, 1}});
      EXPECT_EQ(getTierAndMapping(outcome), "tier=grid_select,mapping=block");
      EXPECT_LT(outcome.scratchNeeded, entries * length * 4 / 10);
    }
  for (Spread spread : kSpreads)
    quantile.check({draw(kF32, spread, 40000), 1, {0.25}});
}

TEST_F(QuantilePlans, CellsThatDoNotFitTakeRounds) {
  QuantileForm form{kF32, "mean", "omit", "grid"};
  form.scratchLimit = 48000;
  Quantile(form).check(
      {draw(kF32, Spread::Bell, 16000), 1, drawFractions(200)});
}

/// So little scratch memory keeps only small cells, and the others are found in
/// the input. Data that defeat the sample take the same way.
TEST_F(QuantilePlans, ACellThatIsTooLargeIsSelectedInPlace) {
  for (QuantileForm form : {QuantileForm{kF64, "mean", "omit", "grid"},
                            getWeighted(kF32, "grid")}) {
    form.scratchLimit = 5000;
    Quantile(form).check({draw(form.type, Spread::Bell, 12000)});
  }
}

TEST(Differential, RandomQuantilesMatchTheReference) {
  for (uint64_t seed : getSeeds(getSimulator() ? 4 : 16)) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    QuantileForm form{dice.among(dice.oneIn(2) ? kFloatTypes : kIntegerTypes)};
    form.method = dice.among<std::string>(
        {"lower", "higher", "mean", "mean", "rank locate", "inverted_cdf"});
    form.nans = dice.among<std::string>({"propagate", "omit", "last"});
    form.plan =
        dice.among<std::string>({"", "", "", "warp", "block", "grid", "grid"});
    form.axis = dice.below(2);
    form.hasWeights = form.method == "inverted_cdf";
    form.hasMask = dice.oneIn(3);
    // The first sample may be all that has weight, so its NaN must count.
    if (form.method == "rank locate" ||
        (form.hasWeights && form.nans == "omit"))
      form.nans = "last";
    form.hasIds = form.plan.empty() && form.method != "rank locate" &&
                  !form.hasWeights && dice.oneIn(2);
    if (form.plan == "grid" && form.method != "rank locate" &&
        !form.hasWeights && !form.hasMask && dice.oneIn(2))
      form.plan = kSort;
    Quantile quantile(form);
    for (int call = 0; call < (getSimulator() ? 3 : 12); ++call) {
      int64_t entries = 1 + dice.below(getSimulator() ? 2 : 11),
              length = 1 + dice.nearBoundary(
                               (getSimulator() ? 1 << 12 : 1 << 19) / entries);
      quantile.check(
          {draw(form.type, dice.among(kSpreads), entries * length), entries,
           dice.oneIn(3)
               ? Values{dice.below(101) / 100.0}
               : drawFractions(1 + dice.nearBoundary(getSimulator() ? 4 : 64)),
           form.hasIds ? 1 + dice.nearBoundary(1000) : 1});
    }
  }
}
