//===- OrderSuites.cpp - The suites of sorts, rows and quantiles ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OrderSuites.h"

#include "Dice.h"
#include "OrderRunner.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

using namespace bench;
using llvm::formatv;

static constexpr Shape kShapes[] = {Shape::Uniform, Shape::Zipf, Shape::Hot90};

static void runSorts(OrderRunner &runner) {
  for (Shape shape : kShapes) {
    for (int64_t samples :
         {128, 1 << 12, 1 << 15, 1 << 18, 1 << 20, 1 << 22, 1 << 26})
      runner.runSort(samples, 256, shape);
    for (int64_t bins : {1 << 12, 1 << 16, 1 << 18, 1 << 24})
      for (int64_t samples : {1 << 22, 1 << 26})
        runner.runSort(samples, bins, shape);
    for (bool hasTileBins : {false, true})
      for (int64_t align : {64, 128})
        for (int64_t tokens : {16, 512, 4096, 32768})
          runner.runRouting(tokens, align, hasTileBins, shape);
  }
}

static void runRows(OrderRunner &runner) {
  for (Shape shape : kShapes) {
    for (int64_t bins : {1 << 8, 1 << 14, 1 << 17, 1 << 20})
      runner.runRows(1 << 22, 64, bins, shape);
    for (int64_t width : {3, 8, 16, 4096})
      for (int64_t bins : {1 << 8, 1 << 16})
        runner.runRows(std::min<int64_t>(1 << 22, (1 << 28) / width), width,
                       bins, shape);
    runner.runMessages(2329600, 128, 169343, shape);
  }
  // There are 64 rows in each bin.
  for (int64_t width : {1, 2, 3, 4, 8, 16, 64, 1024})
    runner.runRows((1 << 27) / width, width, (1 << 21) / width, Shape::Sorted);
}

static void runQuantiles(OrderRunner &runner) {
  constexpr int samples = 1 << 26;
  for (Spread spread : {Spread::Normal, Spread::Uniform, Spread::Const,
                        Spread::Tied, Spread::Rounded, Spread::Narrow}) {
    for (int fractions : {1, 5, 99, 1000, 100000})
      runner.runQuantiles({1, samples, fractions, spread});
    for (SampleType type : {SampleType::BF16, SampleType::F64})
      runner.runQuantiles({1, samples, 1, spread, type});
    for (auto [entries, length] : {std::pair(1, 1 << 24),
                                   {1, 1 << 28},
                                   {64, 1 << 20},
                                   {4096, 4096},
                                   {1 << 18, 256}})
      runner.runQuantiles({entries, length, 1, spread});
    for (auto [columns, fractions] : {std::pair(32, 1), {4096, 1}, {32, 255}})
      runner.runQuantiles({columns, samples / columns, fractions, spread,
                           SampleType::F32,
                           /*hasColumns=*/true});
  }
  // A sorting network takes the same time on any data.
  for (int frames : {9, 16, 17, 33, 49, 64})
    runner.runQuantiles({samples / frames, frames, 1, Spread::Normal,
                         SampleType::F32,
                         /*hasColumns=*/true, /*onlyFraction=*/0.5});
  for (Shape shape : kShapes)
    for (int bins : {10, 1000, 100000, 1000000})
      runner.runQuantiles({1, 1 << 24, 1, Spread::Normal, SampleType::F32,
                           /*hasColumns=*/false, /*onlyFraction=*/0.5, bins,
                           shape});
}

static QuantileJob drawQuantiles(Dice &dice, int elements, Shape shape) {
  QuantileJob job{1, elements};
  job.spread =
      dice.pick({Spread::Normal, Spread::Normal, Spread::Uniform, Spread::Const,
                 Spread::Tied, Spread::Rounded, Spread::Narrow});
  job.onlyFraction = dice.pick({0.5, 0.99});
  if (dice.oneIn(5)) {
    job.bins = dice.between(2, elements / 4);
    job.shape = shape;
  } else {
    job.type = dice.pick(
        {SampleType::BF16, SampleType::F32, SampleType::F32, SampleType::F64});
    job.length = dice.oneIn(4) ? elements : dice.between(2, elements / 2);
    job.entries = elements / job.length;
    job.hasColumns = job.entries > 1 && dice.oneIn(2);
  }
  // There are no more results than samples.
  int most = std::min(elements / std::max(job.bins, job.entries), 1 << 16);
  job.fractions = dice.oneIn(3) ? 1 : dice.between(1, most);
  return job;
}

static void runCombination(OrderRunner &runner, int64_t seed) {
  Dice dice(seed);
  runner.prefix = formatv("{0}:", seed);
  int64_t elements = dice.between(1 << 18, 1 << 26);
  Shape shape = dice.pick({Shape::Uniform, Shape::Uniform, Shape::Zipf,
                           Shape::Hot90, Shape::Sorted});
  enum Op { Quantiles, Sort, Rows };
  Op op = dice.pick({Quantiles, Quantiles, Quantiles, Sort, Rows});
  if (op == Quantiles)
    return runner.runQuantiles(drawQuantiles(dice, elements, shape));
  if (op == Sort)
    return runner.runSort(elements, dice.between(2, elements), shape);
  int64_t width = dice.between(1, 4096), count = elements / width;
  runner.runRows(count, width, dice.between(2, count), shape);
}

static double getFastestPeer(const Result &result) {
  double fastest = NAN;
  for (const PeerResult &peer : result.peers)
    fastest = std::fmin(fastest, peer.microseconds);
  return fastest;
}

static void printTable(llvm::raw_ostream &table,
                       llvm::ArrayRef<Result> results) {
  table << "\n| case | histo, us | the fastest peer | a read | plan "
           "|\n|---|--:|--:|--:|---|\n";
  for (const Result &result : results)
    table << formatv("| {0} | {1:f1} | {2:f1} | {3:f1} | {4}{5} |\n",
                     result.cell.name, result.histo, getFastestPeer(result),
                     result.read,
                     llvm::StringRef(result.plan).split(",launch").first,
                     result.correct ? "" : ", WRONG");
}

std::optional<double> bench::timeOrderTier(HistoPrograms &programs,
                                           const mlir::histo::TierTraits &tier,
                                           const std::string &plan,
                                           int64_t samples, Shape shape) {
  constexpr int64_t width = 16, bins = 1 << 16;
  llvm::Regex any(".");
  OrderRunner runner(programs, {"", {}, "", plan, ""}, any);
  if (tier.takesOnlyRows)
    runner.runRows(samples / width, width, bins, shape);
  else if (tier.work == mlir::histo::Work::Sort)
    runner.runSort(samples, 256, shape);
  else
    runner.runQuantiles(
        {1, static_cast<int>(samples), 1,
         shape == Shape::Uniform ? Spread::Normal : Spread::Tied});
  const Result &result = runner.results.front();
  return result.correct ? std::optional(result.histo) : std::nullopt;
}

std::vector<Result>
bench::runOrderSuite(const Result &blank, const Seeds &seeds,
                     const mlir::histo::CompileOptions &options,
                     const llvm::Regex &filter, llvm::raw_ostream &table) {
  mlir::histo::CompileOptions roomy = options;
  roomy.scratchLimit = options.scratchLimit.value_or(uint64_t{4} << 30);
  HistoPrograms programs(roomy);
  OrderRunner runner(programs, blank, filter);
  if (blank.suite == "order") {
    runSorts(runner);
  } else if (blank.suite == "rows") {
    runRows(runner);
  } else if (blank.suite == "quantiles") {
    runQuantiles(runner);
  } else {
    for (int64_t seed :
         llvm::seq<int64_t>(seeds.first, seeds.first + seeds.combinations))
      runCombination(runner, seed);
    llvm::sort(runner.results, [](const Result &a, const Result &b) {
      return a.histo / getFastestPeer(a) > b.histo / getFastestPeer(b);
    });
  }
  if (!runner.results.empty())
    printTable(table, runner.results);
  return runner.results;
}
