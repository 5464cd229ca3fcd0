//===- QuantileTest.cpp - Exact selection ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dice.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace test;
using llvm::formatv;

static bool isBefore(Number a, Number b) {
  return !std::isnan(a) && (std::isnan(b) || a < b);
}

/// NaN is equal to itself.
static std::vector<std::string> spell(const Values &values) {
  std::vector<std::string> words;
  for (Number value : values) {
    std::ostringstream word;
    word << std::setprecision(21) << (std::isnan(value) ? NAN : value + 0);
    words.push_back(word.str());
  }
  return words;
}

namespace {
/// Three quantiles along one axis of a matrix. NumPy is the reference for the
/// other methods.
struct Quantile {
  Quantile(Type type, const std::string &method, const std::string &nans,
           const std::string &plan, int axis = 1)
      : type(type), method(method), nans(nans), axis(axis),
        result(method == "rank locate" ? kI64
               : method == "mean"      ? kF64
                                       : type),
        source(formatv(R"(
    func.func @f(%x: memref<?x?x{0}>, %q: memref<?xf64>, %out: memref<?x?x{1}>) {{
      histo.quantile {2} ins(%x : memref<?x?x{0}>) axes [{3}] at(%q : memref<?xf64>) nans {4}
          outs(%out : memref<?x?x{1}>) {5}
      return
    })",
                       type.name, result.name, method, axis, nans,
                       getPlanClause(plan))),
        function(source) {}

  Number select(const Values &samples, double q) const {
    Values sorted = samples;
    llvm::sort(sorted, isBefore);
    if (nans == "omit")
      llvm::erase_if(sorted, [](Number x) { return std::isnan(x); });
    if (sorted.empty() || (nans == "propagate" && std::isnan(sorted.back())))
      return NAN;
    if (method == "rank locate")
      return llvm::find_if(samples,
                           [&](Number x) {
                             return !isBefore(x, sorted[q]) &&
                                    !isBefore(sorted[q], x);
                           }) -
             samples.begin();
    double between = (sorted.size() - 1) * q;
    Number lower = sorted[std::floor(between)],
           upper = sorted[std::ceil(between)];
    if (method != "mean")
      return method == "lower" ? lower : upper;
    return std::floor(between) == between
               ? static_cast<double>(lower)
               : (static_cast<double>(lower) + static_cast<double>(upper)) / 2;
  }

  /// Returns the plan that ran.
  std::string check(const Values &given, int64_t entries) const {
    int64_t length = given.size() / entries;
    SCOPED_TRACE(
        formatv("{0} entries of {1}\n{2}", entries, length, source).str());
    Data input(type, given, {axis ? entries : length, axis ? length : entries});
    Values elements = input.values(), fractions{0.5, 1, 0.0625}, expected;
    if (method == "rank locate")
      for (Number &q : fractions)
        q = std::floor(q * (length - 1));
    for (int64_t entry = 0; entry < entries; ++entry) {
      Values samples;
      for (int64_t i = 0; i < length; ++i)
        samples.push_back(
            elements[axis ? entry * length + i : i * entries + entry]);
      for (Number q : fractions)
        expected.push_back(select(samples, q));
    }
    std::vector<Data> arguments{input,
                                {kF64, fractions},
                                {result, Values(entries * 3, 1), {entries, 3}}};
    Outcome outcome = function.tryRun(arguments);
    EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
    EXPECT_EQ(spell(arguments.back().values()), spell(expected));
    return getTierAndMapping(outcome);
  }

  Type type;
  std::string method, nans;
  int axis;
  Type result;
  std::string source;
  Function function;
};

/// What decides how many passes the samples need.
enum class Spread : uint8_t { AnyBits, Bell, Ties, Neighbours, Constant };
} // namespace

static const std::vector<Spread> kSpreads = {Spread::AnyBits, Spread::Bell,
                                             Spread::Ties, Spread::Neighbours,
                                             Spread::Constant};
static const std::vector<std::string> kPlans = {"thread", "warp", "block",
                                                "grid"};

static Values draw(Type type, Spread spread, int64_t count) {
  std::mt19937_64 random(count);
  uint64_t one = toBits(type, 1);
  Values samples(count, 1);
  for (Number &sample : samples) {
    if (spread == Spread::AnyBits)
      sample = fromBits(type, random() & llvm::maxUIntN(type.bits));
    else if (spread == Spread::Bell)
      sample = std::normal_distribution(0.0, 30.0)(random);
    else if (spread == Spread::Ties)
      sample = 0.1 * static_cast<int>(random() % 41) - 2;
    else if (spread == Spread::Neighbours)
      sample = fromBits(type, (one + random() % (type.bits > 16 ? 3000 : 100)) &
                                  llvm::maxUIntN(type.bits));
    // The two zeros have different places.
    sample = type.round(sample) + 0;
  }
  return samples;
}

TEST(Quantile, EveryPlanOnEverySpread) {
  for (const std::string &plan : kPlans) {
    Quantile quantile(kF32, "mean", "omit", plan);
    for (Spread spread : kSpreads)
      quantile.check(draw(kF32, spread,
                          plan == "grid"    ? 2 * 9000
                          : plan == "block" ? 2 * 1100
                                            : 3 * 150),
                     plan == "grid" || plan == "block" ? 2 : 3);
  }
}

TEST(Quantile, EveryWidthOfKey) {
  for (const std::string &plan : kPlans)
    for (Type type : {kI8, kBF16, kU64, kF64}) {
      Quantile quantile(type, "mean", "omit", plan, /*axis=*/0);
      quantile.check(draw(type, Spread::AnyBits, 200), 1);
      quantile.check(draw(type, Spread::Neighbours, 2 * 100), 2);
    }
}

TEST(Quantile, NansAndPlaces) {
  Values samples{3, NAN, -INFINITY, 3,   INFINITY, 3,   2,  1,
                 4, 1,   NAN,       NAN, NAN,      NAN, NAN};
  for (const std::string &plan : kPlans) {
    Quantile(kF32, "higher", "propagate", plan).check(samples, 3);
    Quantile(kF32, "lower", "omit", plan).check(samples, 3);
    Quantile(kF32, "rank locate", "last", plan).check(samples, 3);
  }
}

TEST(Quantile, NoSamples) {
  Quantile(kF32, "lower", "propagate", "").check({}, 2);
  std::vector<Data> arguments{
      {kI32, {}, {1, 0}}, {kF64, Values{0.5}}, {kI32, {7}, {1, 1}}};
  EXPECT_EQ(Quantile(kI32, "lower", "propagate", "")
                .function.tryRun(arguments)
                .message,
            "there are no samples to pick from");
}

TEST(Quantile, ABadFractionFailsTheCall) {
  Quantile quantile(kF32, "lower", "propagate", "");
  for (Number fraction : Values{-0.1, 1.5, NAN}) {
    std::vector<Data> arguments{{kF32, Values(50, 1), {1, 50}},
                                {kF64, Values{0.5, fraction}},
                                {kF32, {7, 7}, {1, 2}}};
    EXPECT_EQ(quantile.function.tryRun(arguments).status, HistoInvalidArgument);
  }
}

TEST(Large, QuantilesOfEachShape) {
  Quantile quantile(kF32, "mean", "omit", "");
  for (Spread spread : kSpreads) {
    Values samples = draw(kF32, spread, 600000);
    for (int64_t entries : {1, 100, 1000, 30000})
      quantile.check(samples, entries);
  }
}

using QuantilePlans = GpuTest;

TEST_F(QuantilePlans, SuitTheShape) {
  Quantile quantile(kF32, "mean", "omit", "");
  for (auto [entries, plan] : {std::pair(1, "tier=grid_select,mapping=block"),
                               {100, "tier=select,mapping=block"},
                               {1000, "tier=select,mapping=warp"},
                               {30000, "tier=select,mapping=thread"}})
    EXPECT_EQ(getTierAndMapping(quantile.function.query(
                  {{entries, 600000 / entries}, {3}, {entries, 3}})),
              plan);
}

TEST(Quantile, InterpolationNeitherOverflowsNorMakesNaN) {
  auto find = [](const std::string &method, const Values &samples) {
    Quantile quantile(kF32, method, "propagate", "");
    return quantile.function
        .run({{kF32, samples, {1, static_cast<int64_t>(samples.size())}},
              {kF64, Values{0.5}},
              {quantile.result, {7}, {1, 1}}})
        .values()
        .front();
  };
  constexpr Number huge = 0x1.8p127;
  EXPECT_EQ(find("linear", {8, INFINITY, 2}), 8);
  EXPECT_EQ(find("linear", {8, INFINITY}), INFINITY);
  EXPECT_EQ(find("linear", {-huge, huge}), 0);
  EXPECT_EQ(find("mean", {huge, huge}), huge);
}

TEST(Differential, RandomQuantilesMatchTheReference) {
  for (uint64_t seed : getSeeds(getSimulator() ? 3 : 8)) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Type type = dice.among(dice.oneIn(2) ? kFloatTypes : kIntegerTypes);
    auto method = dice.among<std::string>(
        {"lower", "higher", "mean", "mean", "rank locate"});
    auto nans = dice.among<std::string>({"propagate", "omit", "last"});
    auto plan = dice.among<std::string>({"", "warp", "block", "grid", "grid"});
    Quantile quantile(type, method, method == "rank locate" ? "last" : nans,
                      plan, dice.below(2));
    for (int call = 0; call < (getSimulator() ? 3 : 20); ++call) {
      int64_t entries = 1 + dice.below(getSimulator() ? 2 : 11),
              length = 1 + dice.nearBoundary(
                               (getSimulator() ? 1 << 12 : 1 << 17) / entries);
      quantile.check(draw(type, dice.among(kSpreads), entries * length),
                     entries);
    }
  }
}
