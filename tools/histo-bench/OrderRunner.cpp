//===- OrderRunner.cpp - Times a sort, rows or quantiles ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OrderRunner.h"

#include "OrderPeers.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

using namespace bench;
using llvm::formatv;
using mlir::histo::Argument;

static constexpr const char *kSort = R"(
func.func @order(%ids: memref<?xi32>, %bins: index, %counts: memref<?xi32>, %offsets: memref<?xi32>,
                 %order: memref<?xi32>) {
  histo.sort_by_bin ins(%ids : memref<?xi32>) bins(%bins) counts(%counts : memref<?xi32>)
      offsets(%offsets : memref<?xi32>) order(%order : memref<?xi32>)
  return
})";

static constexpr const char *kRouting = R"(
func.func @route(%ids: memref<?xi32>, %bins: index, %align: index, %counts: memref<?xi32>,
                 %offsets: memref<?xi32>, %order: memref<?xi32>, %tiles: memref<?xi32>) {{
  histo.sort_by_bin ins(%ids : memref<?xi32>) bins(%bins) align(%align) counts(%counts : memref<?xi32>)
      offsets(%offsets : memref<?xi32>) order(%order : memref<?xi32>) {0}
  return
})";

static constexpr const char *kRows = R"(
func.func @rows(%rows: memref<?x?xf32>, %ids: memref<?xi32>, %sums: memref<?x?xf32>) {
  histo.segment add overwrite ins(%rows : memref<?x?xf32>) ids(%ids : memref<?xi32>)
      outs(%sums : memref<?x?xf32>)
  return
})";

static constexpr const char *kMessages = R"(
func.func @messages(%x: memref<?x?xf32>, %to: memref<?xi32>, %from: memref<?xi32>,
                    %scales: memref<?xf32>, %sums: memref<?x?xf32>) {
  histo.generic overwrite
      maps [affine_map<(e, c) -> (e)>, affine_map<(e, c) -> (e)>, affine_map<(e, c) -> (e)>]
      groups [#histo.group<(e, c) -> (c), add, row_dims = 1>]
      ins(%to, %from, %scales : memref<?xi32>, memref<?xi32>, memref<?xf32>)
      params(%x : memref<?x?xf32>) outs(%sums : memref<?x?xf32>) {
  ^bb0(%target: i32, %source: i32, %scale: f32, %table: memref<?x?xf32>):
    %bin = arith.index_cast %target : i32 to index
    %row = arith.index_cast %source : i32 to index
    %column = histo.entry group 0
    %element = memref.load %table[%row, %column] : memref<?x?xf32>
    %message = arith.mulf %scale, %element : f32
    %true = arith.constant true
    histo.yield bin[%bin] if %true with(%message : f32)
  }
  return
})";

static constexpr const char *kQuantiles = R"(
func.func @quantile(%x: memref<?x?x{0}>, %q: memref<?xf64>, %out: memref<?x?x{0}>) {{
  histo.quantile linear ins(%x : memref<?x?x{0}>) axes [{1}] at(%q : memref<?xf64>)
      outs(%out : memref<?x?x{0}>)
  return
})";

static constexpr const char *kBinQuantiles = R"(
func.func @quantile(%x: memref<?xf32>, %ids: memref<?xi32>, %q: memref<?xf64>, %out: memref<?x?xf32>) {
  histo.quantile linear ins(%x : memref<?xf32>) ids(%ids : memref<?xi32>) at(%q : memref<?xf64>)
      outs(%out : memref<?x?xf32>)
  return
})";

static Memory allocateWords(int64_t count) {
  Memory memory = allocate(4 * count);
  check(cudaMemset(memory.get(), 0xa5, 4 * count));
  return memory;
}

static Memory makeIds(int64_t count, int64_t bins, Shape shape,
                      int64_t seed = 0) {
  Job job{SampleType::I32, Binning::Id, bins, count};
  job.shape = shape;
  job.seed = seed;
  Buffers buffers = makeBuffers(job);
  fillInput(job, {}, buffers);
  return buffers.input;
}

std::optional<Case> OrderRunner::startCase(const std::string &name,
                                           SampleType type, int64_t bins,
                                           int64_t elements,
                                           Shape shape) const {
  Case cell{prefix + name, {type, Binning::Id, bins, elements}};
  cell.job.shape = shape;
  if (!filter.match(cell.name))
    return std::nullopt;
  llvm::errs() << cell.name << '\n';
  return cell;
}

Result &OrderRunner::time(const std::string &source,
                          const std::vector<Argument> &arguments,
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

void OrderRunner::runSort(int64_t samples, int64_t bins, Shape shape) {
  std::optional<Case> cell =
      startCase(formatv("order/{0}/{1}/{2}", bins, samples, getName(shape)),
                SampleType::I32, bins, samples, shape);
  if (!cell)
    return;
  cell->fromGraph = true;
  Memory ids = makeIds(samples, bins, shape);
  auto makeOutputs = [&] {
    return Order{allocateWords(bins), allocateWords(bins + 1),
                 allocateWords(samples)};
  };
  Order ours = makeOutputs(), theirs = makeOutputs();
  Result &result = time(kSort,
                        {{ids.get(), {samples}},
                         {&bins},
                         {ours.counts.get(), {bins}},
                         {ours.offsets.get(), {bins + 1}},
                         {ours.order.get(), {samples}}},
                        *cell);
  auto timeCub = [&](const char *name, bool onlySorts) {
    Work work = prepareCubOrder(ids, samples, bins, theirs, onlySorts);
    result.peers.push_back(
        {name, measure(work, /*fromGraph=*/true), /*correct=*/true});
  };
  timeCub("cub", /*onlySorts=*/true);
  result.correct = areEqual(ours.order, theirs.order, samples);
  // CUB's histogram takes a copy of the bins for each block.
  if (bins > 1 << 16)
    return;
  timeCub("cub_and_counts", /*onlySorts=*/false);
  result.correct &= areEqual(ours.counts, theirs.counts, bins) &&
                    areEqual(ours.offsets, theirs.offsets, bins);
}

void OrderRunner::runRouting(int64_t tokens, int64_t align, bool hasTileBins,
                             Shape shape) {
  constexpr int64_t expertsPerToken = 8;
  int64_t experts = 256, samples = tokens * expertsPerToken,
          places = samples + experts * (align - 1),
          tiles = llvm::divideCeil(places, align);
  std::optional<Case> cell =
      startCase(formatv("routing{0}/{1}/{2}/{3}", hasTileBins ? "-tiles" : "",
                        align, tokens, getName(shape)),
                SampleType::I32, experts, samples, shape);
  if (!cell)
    return;
  cell->fromGraph = true;
  Memory ids = makeIds(samples, experts, shape),
         tileBins = allocateWords(tiles);
  Order ours{allocateWords(experts), allocateWords(experts + 1),
             allocateWords(places)};
  Result &result = time(
      formatv(kRouting, hasTileBins ? "tile_bins(%tiles : memref<?xi32>)" : ""),
      {{ids.get(), {samples}},
       {&experts},
       {&align},
       {ours.counts.get(), {experts}},
       {ours.offsets.get(), {experts + 1}},
       {ours.order.get(), {places}},
       {tileBins.get(), {tiles}}},
      *cell);

  std::vector<int> chosen(samples), order, bins;
  check(cudaMemcpy(chosen.data(), ids.get(), 4 * samples,
                   cudaMemcpyDeviceToHost));
  std::vector<std::vector<int>> members(experts);
  for (auto [sample, expert] : llvm::enumerate(chosen))
    members[expert].push_back(sample);
  for (auto [expert, own] : llvm::enumerate(members)) {
    llvm::append_range(order, own);
    order.resize(llvm::alignTo(order.size(), align), -1);
    bins.resize(order.size() / align, expert);
  }
  order.resize(places, -1);
  bins.resize(tiles, -1);
  result.correct = areEqual(ours.order, upload(order), places) &&
                   (!hasTileBins || areEqual(tileBins, upload(bins), tiles));
}

void OrderRunner::runRows(int64_t count, int64_t width, int64_t bins,
                          Shape shape) {
  std::optional<Case> cell = startCase(
      formatv("rows/{0}/{1}x{2}/{3}", bins, count, width, getName(shape)),
      SampleType::F32, bins, count * width, shape);
  if (!cell)
    return;
  RowsJob job{allocateWords(count * width), makeIds(count, bins, shape),
              static_cast<int>(count), static_cast<int>(width),
              static_cast<int>(bins)};
  fillRows(job);
  Memory ours = allocateWords(bins * width),
         theirs = allocateWords(bins * width);
  Result &result = time(kRows,
                        {{job.rows.get(), {count, width}},
                         {job.ids.get(), {count}},
                         {ours.get(), {bins, width}}},
                        *cell);
  // The floor also reads the ids, and writes the sums.
  result.read *=
      1 + static_cast<double>(count + bins * width) / (count * width);
  result.peers = {
      {"atomic", measure(prepareAtomicRows(job, theirs), false),
       /*correct=*/true},
      {"cub", measure(prepareCubRows(job, theirs), false), /*correct=*/true}};
  result.correct = areEqual(ours, theirs, bins * width);
}

void OrderRunner::runMessages(int64_t edges, int64_t width, int64_t nodes,
                              Shape shape) {
  std::optional<Case> cell = startCase(
      formatv("messages/{0}/{1}x{2}/{3}", nodes, edges, width, getName(shape)),
      SampleType::F32, nodes, nodes * width, shape);
  if (!cell)
    return;
  RowsJob job{allocateWords(nodes * width),
              makeIds(edges, nodes, shape),
              static_cast<int>(edges),
              static_cast<int>(width),
              static_cast<int>(nodes),
              makeIds(edges, nodes, Shape::Uniform, /*seed=*/1),
              allocateWords(edges)};
  fillRows(job);
  Memory ours = allocateWords(nodes * width),
         theirs = allocateWords(nodes * width);
  Result &result = time(kMessages,
                        {{job.rows.get(), {nodes, width}},
                         {job.ids.get(), {edges}},
                         {job.sources.get(), {edges}},
                         {job.scales.get(), {edges}},
                         {ours.get(), {nodes, width}}},
                        *cell);
  result.peers = {{"atomic", measure(prepareAtomicRows(job, theirs), false),
                   /*correct=*/true}};
  result.correct = areEqual(ours, theirs, nodes * width);
}

void OrderRunner::runQuantiles(const QuantileJob &job) {
  constexpr const char *spreads[] = {"normal", "uniform", "const",
                                     "tied",   "rounded", "narrow"};
  std::string layout =
      job.bins
          ? formatv("{0}-in-{1}-{2}", job.length, job.bins, getName(job.shape))
                .str()
          : formatv("{0}-{1}-of-{2}", job.entries,
                    job.hasColumns ? "columns" : "rows", job.length)
                .str();
  int64_t elements = int64_t{job.entries} * job.length,
          rows = std::max(job.bins, job.entries);
  std::optional<Case> cell =
      startCase(formatv("quantiles/{0}/{1}/{2}/{3}", getName(job.type), layout,
                        job.fractions, spreads[static_cast<int>(job.spread)]),
                job.type, job.fractions, elements,
                job.spread == Spread::Const ? Shape::Const : Shape::Normal);
  if (!cell)
    return;
  std::vector<double> numbers;
  for (int number : llvm::seq(job.fractions))
    numbers.push_back(job.getFraction(number));
  Memory samples = makeSamples(job, /*asRows=*/false),
         fractions = upload(numbers),
         ours = allocate(rows * job.fractions * job.getSampleBytes()),
         sorted = allocate(elements * job.getSampleBytes()), ids, sortedIds;
  std::vector<Argument> arguments{{samples.get(), {job.entries, job.length}},
                                  {fractions.get(), {job.fractions}},
                                  {ours.get(), {rows, job.fractions}}};
  if (job.hasColumns)
    arguments.front() = {samples.get(), {job.length, job.entries}};
  std::string source =
      formatv(kQuantiles, getName(job.type), job.hasColumns ? 0 : 1);
  if (job.bins) {
    source = kBinQuantiles;
    ids = makeIds(elements, job.bins, job.shape);
    sortedIds = allocateWords(elements);
    arguments.front() = {ids.get(), {elements}};
    arguments.insert(arguments.begin(), {samples.get(), {elements}});
  }
  Result &result = time(source, arguments, *cell);
  // CUB gets rows, and is spared the transposition.
  samples = makeSamples(job, /*asRows=*/true);
  Work sort = prepareCubSort(job, samples, ids, sorted, sortedIds);
  result.peers.push_back({"cub", measure(sort, false), /*correct=*/true});
  result.correct = areQuantiles(job, fractions, ours, sorted, sortedIds);
}
