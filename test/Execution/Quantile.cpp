//===- Quantile.cpp - Quantiles, and their reference ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Quantile.h"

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

static bool locates(const QuantileForm &form) {
  return form.method == "rank locate";
}

static Type getResult(const QuantileForm &form) {
  if (locates(form))
    return kI64;
  bool mayBeEmpty = form.hasMask || form.hasIds;
  return form.method == "mean" || mayBeEmpty ? kF64 : form.type;
}

static std::string getSource(const QuantileForm &form) {
  std::string arguments, clauses;
  for (auto [isThere, name, type] :
       {std::tuple(form.hasWeights, "weights", "f64"),
        {form.hasMask, "mask", "i1"},
        {form.hasIds, "ids", "i32"}}) {
    if (!isThere)
      continue;
    arguments += formatv("%{0}: memref<?x?x{1}>, ", name, type);
    clauses += formatv("{0}(%{0} : memref<?x?x{1}>) ", name, type);
  }
  return formatv(
      R"(
    func.func @f(%x: memref<?x?x{0}>, {1}%q: memref<?xf64>, %out: memref<?x?x{2}{3}>) {{
      histo.quantile {4} ins(%x : memref<?x?x{0}>) {5}axes [{6}] at(%q : memref<?xf64>) nans {7}
          outs(%out : memref<?x?x{2}{3}>) {8}
      return
    })",
      form.type.name, arguments, form.hasIds ? "?x" : "", getResult(form).name,
      form.method, clauses, form.axis, form.nans,
      llvm::is_contained(form.plan, '=') ? "" : getPlanClause(form.plan));
}

Quantile::Quantile(const QuantileForm &form)
    : form(form), result(getResult(form)), source(getSource(form)),
      function(source, llvm::is_contained(form.plan, '=') ? form.plan : "",
               form.scratchLimit) {}

std::vector<Data> Quantile::getArguments(QuantileCall call) const {
  int64_t size = call.samples.size(), length = size / call.entries;
  mlir::histo::Shape shape{length, call.entries}, results{call.entries};
  if (form.axis == 1)
    std::swap(shape[0], shape[1]);
  std::vector<Data> arguments{{form.type, call.samples, shape}};
  Dice dice(size);
  auto add = [&](Type type, Values &values,
                 llvm::function_ref<Number(int64_t i)> make) {
    for (int64_t i = values.size(); i < size; ++i)
      values.push_back(make(i));
    arguments.emplace_back(type, values, shape);
  };
  // An entry's first sample is kept, and has weight.
  auto isFirst = [&](int64_t i) {
    return (form.axis ? i % length : i / call.entries) == 0;
  };
  if (form.hasWeights)
    add(kF64, call.weights,
        [&](int64_t i) { return 0.25 * (dice.below(9) + isFirst(i)); });
  if (form.hasMask)
    add(kBool, call.mask,
        [&](int64_t i) { return isFirst(i) || !dice.oneIn(3); });
  if (form.hasIds) {
    // A third of the samples share one bin, and a few have none.
    add(kI32, call.ids, [&](int64_t) {
      return dice.oneIn(3) ? call.bins / 2 : dice.below(call.bins + 2) - 1;
    });
    results.push_back(call.bins);
  }
  if (locates(form))
    for (Number &q : call.fractions)
      q = std::floor(q * (length - 1));
  arguments.emplace_back(kF64, call.fractions);
  results.push_back(call.fractions.size());
  arguments.emplace_back(
      result, Values(call.entries * call.bins * call.fractions.size(), 1),
      results);
  return arguments;
}

namespace {
struct Sample {
  Number value, weight;
  int64_t place;
};
} // namespace

/// Appends the quantiles of the kept samples of one entry or bin.
static void select(const QuantileForm &form, std::vector<Sample> sorted,
                   const Values &fractions, Values &found) {
  auto isLower = [](const Sample &a, const Sample &b) {
    return isBefore(a.value, b.value);
  };
  llvm::sort(sorted, [&](const Sample &a, const Sample &b) {
    return isLower(a, b) || (!isLower(b, a) && a.place < b.place);
  });
  if (form.nans == "omit")
    llvm::erase_if(
        sorted, [](const Sample &sample) { return std::isnan(sample.value); });
  std::vector<double> sums;
  sums.reserve(sorted.size());
  for (const Sample &sample : sorted)
    sums.push_back((sums.empty() ? 0 : sums.back()) + sample.weight);
  auto find = [&](double q) -> Number {
    if (sorted.empty())
      return NAN;
    bool givesNaN = form.nans == "propagate" && std::isnan(sorted.back().value);
    if (locates(form)) {
      size_t last = sorted.size() - 1;
      return llvm::lower_bound(
                 sorted, sorted[givesNaN ? last : std::min<size_t>(q, last)],
                 isLower)
          ->place;
    }
    if (givesNaN)
      return NAN;
    if (form.method == "inverted_cdf") {
      auto isShort = [&](double sum) {
        return sum == 0 || sum / sums.back() < q;
      };
      return sorted[llvm::partition_point(sums, isShort) - sums.begin()].value;
    }
    double between = (sorted.size() - 1) * q;
    Number lower = sorted[std::floor(between)].value,
           upper = sorted[std::ceil(between)].value;
    if (form.method != "mean")
      return form.method == "lower" ? lower : upper;
    double a = lower, b = upper;
    if (std::floor(between) == between)
      return a;
    return std::isfinite((a + b) / 2) ? (a + b) / 2 : a / 2 + b / 2;
  };
  for (Number q : fractions)
    found.push_back(getResult(form).round(find(q)));
}

std::string Quantile::check(const QuantileCall &call) const {
  int64_t size = call.samples.size(), length = size / call.entries;
  SCOPED_TRACE(
      formatv("{0} entries of {1}, {2} bins, {3} fractions, plan '{4}'\n{5}",
              call.entries, length, call.bins, call.fractions.size(), form.plan,
              source)
          .str());
  std::vector<Data> arguments = getArguments(call);
  size_t next = 0;
  auto take = [&](bool isThere, Number otherwise) {
    return isThere ? arguments[next++].values() : Values(size, otherwise);
  };
  Values samples = take(true, 0), weights = take(form.hasWeights, 1),
         mask = take(form.hasMask, 1), ids = take(form.hasIds, 0),
         fractions = take(true, 0), expected;
  for (int64_t entry : llvm::seq(call.entries)) {
    std::vector<std::vector<Sample>> bins(call.bins);
    for (int64_t place : llvm::seq(length))
      if (int64_t i =
              form.axis ? entry * length + place : place * call.entries + entry;
          mask[i] != 0 && ids[i] >= 0 && ids[i] < call.bins)
        bins[static_cast<int64_t>(ids[i])].push_back(
            {samples[i], weights[i], place});
    for (const std::vector<Sample> &bin : bins)
      select(form, bin, fractions, expected);
  }
  Outcome outcome = function.tryRun(arguments);
  EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
  EXPECT_EQ(spell(arguments.back().values()), spell(expected));
  return getTierAndMapping(outcome);
}

Values test::draw(Type type, Spread spread, int64_t count) {
  std::mt19937_64 random(count);
  uint64_t one = toBits(type, 1);
  auto drawNear = [&](uint64_t bits, uint64_t width) {
    return fromBits(type,
                    (bits + random() % width) & llvm::maxUIntN(type.bits));
  };
  Values samples(count, 1);
  for (Number &sample : samples) {
    if (spread == Spread::AnyBits)
      sample = fromBits(type, random() & llvm::maxUIntN(type.bits));
    else if (spread == Spread::Bell)
      sample = std::normal_distribution(0.0, 30.0)(random);
    else if (spread == Spread::Ties)
      sample = 0.1 * static_cast<int>(random() % 41) - 2;
    else if (spread == Spread::Neighbours)
      sample = drawNear(one, type.bits > 16 ? 3000 : 100);
    else if (spread == Spread::Clusters)
      sample = drawNear(toBits(type, random() % 3 ? 100 : -7),
                        1 << random() % (type.bits / 3 + 1));
    // The two zeros have different places.
    sample = type.round(sample) + 0;
  }
  return samples;
}

Values test::drawFractions(int64_t count) {
  Values fractions;
  for (int64_t i : llvm::seq(count))
    fractions.push_back(static_cast<double>(i * 7919 % count) /
                        std::max<int64_t>(count - 1, 1));
  return fractions;
}
