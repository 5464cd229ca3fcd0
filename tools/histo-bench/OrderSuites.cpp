//===- OrderSuites.cpp - The suites of sorts, rows and quantiles ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OrderSuites.h"

#include "HistoCall.h"
#include "OrderPeers.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace bench;
using llvm::formatv;
using mlir::histo::Argument;

static constexpr const char *kOrder = R"(
func.func @order(%ids: memref<?xi32>, %bins: index, %counts: memref<?xi32>, %offsets: memref<?xi32>,
                 %order: memref<?xi32>) {
  histo.sort_by_bin ins(%ids : memref<?xi32>) bins(%bins) counts(%counts : memref<?xi32>)
      offsets(%offsets : memref<?xi32>) order(%order : memref<?xi32>)
  return
})";

static constexpr const char *kRows = R"(
func.func @rows(%rows: memref<?x?xf32>, %ids: memref<?xi32>, %sums: memref<?x?xf32>) {
  histo.segment add overwrite ins(%rows : memref<?x?xf32>) ids(%ids : memref<?xi32>)
      outs(%sums : memref<?x?xf32>)
  return
})";

static constexpr const char *kQuantile = R"(
func.func @quantile(%x: memref<?x?xf32>, %q: f64, %out: memref<?x1xf32>) {
  histo.quantile linear ins(%x : memref<?x?xf32>) axes [1] at(%q : f64) outs(%out : memref<?x1xf32>)
  return
})";

static constexpr Shape kShapes[] = {Shape::Uniform, Shape::Zipf, Shape::Hot90};

static Memory allocateWords(int64_t count) {
  Memory memory = allocate(4 * count);
  check(cudaMemset(memory.get(), 0xa5, 4 * count));
  return memory;
}

static Memory makeIds(int64_t count, int64_t bins, Shape shape) {
  Job job{SampleType::I32, Binning::Id, bins, count};
  job.shape = shape;
  Buffers buffers = makeBuffers(job);
  fillInput(job, {}, buffers);
  return buffers.input;
}

/// One float from each of `count` stretches.
static std::vector<float> download(const float *first, int64_t stride,
                                   int64_t count) {
  std::vector<float> values(count);
  check(cudaMemcpy2D(values.data(), 4, first, 4 * stride, 4, count,
                     cudaMemcpyDeviceToHost));
  return values;
}

namespace {
struct Runner {
  /// Starts a result for a job of that size.
  Result &time(const char *source, const std::vector<Argument> &arguments,
               const Case &cell) {
    std::optional<PreparedHisto> histo =
        programs.prepare(source, blank.forced, /*raises=*/false, arguments);
    if (!histo)
      std::exit(EXIT_FAILURE);
    check(cudaDeviceSynchronize());
    Result &result = results.emplace_back(blank);
    result.cell = cell;
    result.plan = histo->variant;
    result.scratchBytes = histo->scratchBytes;
    result.histo = measure(histo->work, cell.fromGraph);
    result.read = measureRead(Memory(Memory(), arguments.front().data),
                              getInputBytes(cell.job), cell.fromGraph);
    return result;
  }
  /// Prints the latest result.
  void print(llvm::ArrayRef<double> figures) {
    const Result &result = results.back();
    table << "| " << result.cell.name;
    for (double figure : figures)
      table << formatv(figure < 10 ? " | {0:f2}" : " | {0:f1}", figure);
    table << " | " << llvm::StringRef(result.plan).split(",launch").first
          << (result.correct ? "" : ", WRONG") << " |\n";
    table.flush();
  }

  void runOrder(int64_t samples, int64_t bins, Shape shape);
  void runRows(int64_t count, int64_t width, int64_t bins, Shape shape);
  void runQuantile(int64_t entries, int64_t length, Spread spread);

  HistoPrograms &programs;
  Result blank;
  const llvm::Regex &filter;
  llvm::raw_ostream &table;
  std::vector<Result> results = {};
};
} // namespace

static Case getCase(const std::string &label, SampleType type, int64_t bins,
                    int64_t elements, Shape shape) {
  Case cell{label, {type, Binning::Id, bins, elements}};
  cell.job.shape = shape;
  return cell;
}

void Runner::runOrder(int64_t samples, int64_t bins, Shape shape) {
  std::string label =
      formatv("order/{0}/{1}/{2}", bins, samples, getName(shape));
  if (!filter.match(label))
    return;
  Memory ids = makeIds(samples, bins, shape);
  auto makeOutputs = [&] {
    return Order{allocateWords(bins), allocateWords(bins + 1),
                 allocateWords(samples)};
  };
  Order ours = makeOutputs(), theirs = makeOutputs();
  Case cell = getCase(label, SampleType::I32, bins, samples, shape);
  cell.fromGraph = true;
  Result &result = time(kOrder,
                        {{ids.get(), {samples}},
                         {&bins},
                         {ours.counts.get(), {bins}},
                         {ours.offsets.get(), {bins + 1}},
                         {ours.order.get(), {samples}}},
                        cell);
  // CUB's histogram takes a copy of the bins for each block.
  bool counts = bins <= 1 << 16;
  double sort = measure(
      prepareCubOrder(ids, samples, bins, theirs, /*onlySorts=*/true), true);
  double all = counts ? measure(prepareCubOrder(ids, samples, bins, theirs,
                                                /*onlySorts=*/false),
                                true)
                      : NAN;
  result.peers.push_back({"cub", sort, /*correct=*/true});
  result.correct = areEqual(ours.order, theirs.order, samples) &&
                   (!counts || (areEqual(ours.counts, theirs.counts, bins) &&
                                areEqual(ours.offsets, theirs.offsets, bins)));
  print({result.histo, sort, all});
}

void Runner::runRows(int64_t count, int64_t width, int64_t bins, Shape shape) {
  std::string label =
      formatv("rows/{0}/{1}x{2}/{3}", bins, count, width, getName(shape));
  if (!filter.match(label))
    return;
  RowsJob job{allocateWords(count * width), makeIds(count, bins, shape),
              static_cast<int>(count), static_cast<int>(width),
              static_cast<int>(bins)};
  fillRows(job);
  Memory ours = allocateWords(bins * width),
         theirs = allocateWords(bins * width);
  Result &result =
      time(kRows,
           {{job.rows.get(), {count, width}},
            {job.ids.get(), {count}},
            {ours.get(), {bins, width}}},
           getCase(label, SampleType::F32, bins, count * width, shape));
  double cub = measure(prepareCubRows(job, theirs), false),
         atomic = measure(prepareAtomicRows(job, theirs), false);
  double kilobytes = 4e-3 * count * width;
  result.peers = {{"cub", cub, /*correct=*/true},
                  {"atomic", atomic, /*correct=*/true}};
  result.correct = areEqual(ours, theirs, bins * width);
  print({kilobytes / result.histo, kilobytes / cub, kilobytes / atomic});
}

void Runner::runQuantile(int64_t entries, int64_t length, Spread spread) {
  constexpr const char *spreads[] = {"normal", "const", "tied", "narrow"};
  std::string label = formatv("quantiles/{0}x{1}/{2}", entries, length,
                              spreads[static_cast<int>(spread)]);
  if (!filter.match(label))
    return;
  Job job{SampleType::F32, Binning::Edges, 1, entries * length};
  Buffers buffers = makeBuffers(job);
  fillFloats(buffers.input, job.elements, spread);
  Memory ours = allocateWords(entries), sorted = allocateWords(job.elements);
  double q = 0.99, between = (length - 1) * q,
         weight = between - std::floor(between);
  Result &result =
      time(kQuantile,
           {{buffers.input.get(), {entries, length}},
            {&q},
            {ours.get(), {entries, 1}}},
           getCase(label, job.type, job.bins, job.elements,
                   spread == Spread::Const ? Shape::Const : Shape::Normal));
  double cub =
      measure(prepareCubSort(buffers.input, entries, length, sorted), false);

  const float *lower = get<float>(sorted) + static_cast<int64_t>(between);
  result.peers.push_back({"cub", cub, /*correct=*/true});
  result.correct = true;
  for (auto [found, a, b] : llvm::zip(download(get<float>(ours), 1, entries),
                                      download(lower, length, entries),
                                      download(lower + 1, length, entries))) {
    // The product is rounded before the sum.
    volatile float step =
        (b - a) * static_cast<float>(weight < 0.5 ? weight : 1 - weight);
    result.correct &= found == (weight < 0.5 ? a + step : b - step);
  }
  print({result.histo, cub, result.read});
}

std::optional<double> bench::timeOrderTier(HistoPrograms &programs,
                                           const mlir::histo::TierTraits &tier,
                                           const std::string &plan,
                                           int64_t samples, Shape shape) {
  constexpr int64_t width = 16, bins = 1 << 16;
  llvm::Regex any(".");
  Runner runner{programs, {"", {}, "", plan, ""}, any, llvm::nulls()};
  if (tier.takesOnlyRows)
    runner.runRows(samples / width, width, bins, shape);
  else if (tier.work == mlir::histo::Work::Sort)
    runner.runOrder(samples, 256, shape);
  else
    runner.runQuantile(1, samples,
                       shape == Shape::Uniform ? Spread::Normal : Spread::Tied);
  const Result &result = runner.results.front();
  return result.correct ? std::optional(result.histo) : std::nullopt;
}

std::vector<Result>
bench::runOrderSuite(const Result &blank,
                     const mlir::histo::CompileOptions &options,
                     const llvm::Regex &filter, llvm::raw_ostream &table) {
  mlir::histo::CompileOptions roomy = options;
  roomy.scratchLimit = options.scratchLimit.value_or(uint64_t{4} << 30);
  HistoPrograms programs(roomy);
  Runner runner{programs, blank, filter, table};
  auto printHead = [&](const char *columns) {
    table << "\n| " << columns << " | plan |\n|---|--:|--:|--:|---|\n";
  };
  if (blank.suite == "order") {
    printHead("suite/bins/ids/shape, us | histo | CUB's sort | and its "
              "histogram and scan");
    for (Shape shape : kShapes) {
      for (int64_t samples :
           {128, 1 << 12, 1 << 15, 1 << 18, 1 << 20, 1 << 22, 1 << 26})
        runner.runOrder(samples, 256, shape);
      for (int64_t bins : {1 << 12, 1 << 16, 1 << 18, 1 << 24})
        for (int64_t samples : {1 << 22, 1 << 26})
          runner.runOrder(samples, bins, shape);
    }
  } else if (blank.suite == "rows") {
    printHead("suite/bins/rows/shape, GB/s | histo | CUB's sort, then sums | "
              "atomics");
    for (Shape shape : kShapes) {
      for (int64_t bins : {1 << 8, 1 << 14, 1 << 17, 1 << 20})
        runner.runRows(1 << 22, 64, bins, shape);
      for (int64_t width : {3, 8, 16, 4096})
        for (int64_t bins : {1 << 8, 1 << 16})
          runner.runRows(std::min<int64_t>(1 << 22, (1 << 28) / width), width,
                         bins, shape);
    }
  } else {
    printHead("suite/samples/spread, us | histo | CUB's sort | one read");
    for (Spread spread :
         {Spread::Normal, Spread::Const, Spread::Tied, Spread::Narrow})
      for (auto [entries, length] : {std::pair(1, 1 << 24),
                                     {1, 1 << 28},
                                     {64, 1 << 20},
                                     {4096, 4096},
                                     {1 << 18, 256}})
        runner.runQuantile(entries, length, spread);
  }
  return runner.results;
}
