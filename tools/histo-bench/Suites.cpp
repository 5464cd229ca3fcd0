//===- Suites.cpp - What is benchmarked -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Case.h"

using namespace bench;

static constexpr int64_t kGiB = int64_t{1} << 30;
static constexpr int64_t kSamples = int64_t{1} << 28;

static const std::vector<Shape> kBasicShapes = {Shape::Uniform, Shape::Const,
                                                Shape::Normal,  Shape::Zipf,
                                                Shape::Hot90,   Shape::Sorted};

static const std::vector<Shape> kHarderShapes = {
    Shape::Entropy75,     Shape::Entropy50,   Shape::Entropy25,
    Shape::Phases,        Shape::Strided,     Shape::Sawtooth,
    Shape::StaleResident, Shape::HashSynonym, Shape::Poison,
    Shape::Halfway,       Shape::Misleading,  Shape::Tokens,
    Shape::Cycle3,        Shape::Every32nd};

static const std::vector<Shape> kRealShapes = {
    Shape::Uniform, Shape::Normal, Shape::Zipf,   Shape::Hot90,    Shape::Const,
    Shape::Sorted,  Shape::Tokens, Shape::Cycle3, Shape::Every32nd};

const char *bench::getName(SampleType type) {
  static constexpr const char *names[] = {"u8",   "u16", "i32", "i64",
                                          "bf16", "f32", "f64"};
  return names[static_cast<int>(type)];
}

const char *bench::getName(Binning binning) {
  static constexpr const char *names[] = {"ids",   "exact", "edges",  "histc",
                                          "scale", "range", "nonzero"};
  return names[static_cast<int>(binning)];
}

const char *bench::getName(Spacing spacing) {
  static constexpr const char *names[] = {
      "sinh", "even", "jittered", "log", "signed", "sampled", "unbounded"};
  return names[static_cast<int>(spacing)];
}

const char *bench::getName(Shape shape) {
  static constexpr const char *names[] = {
      "uniform", "const",      "normal",         "zipf",         "hot90",
      "sorted",  "entropy75",  "entropy50",      "entropy25",    "phases",
      "strided", "sawtooth",   "stale_resident", "hash_synonym", "poison",
      "halfway", "misleading", "hot10",          "hot40",        "tokens",
      "cycle3",  "every32nd",  "nearly_sorted",  "mixture"};
  return names[static_cast<int>(shape)];
}

std::string bench::getShapeName(const Job &job) {
  return getName(job.shape) +
         (job.shape == Shape::Mixture ? std::to_string(job.seed) : "");
}

static void add(Suite &suite, Case cell, const std::vector<Shape> &shapes) {
  for (Shape shape : shapes) {
    cell.job.shape = shape;
    suite.cases.push_back(cell);
  }
}

static Suite getBasicSuite() {
  Suite suite{"basic", {}};
  add(suite, {"bytes", {SampleType::U8, Binning::Id, 256, kGiB, 8}},
      kBasicShapes);
  // CUB's shared atomics are far slower on 64-bit counters.
  add(suite, {"bytes-i32", {SampleType::U8, Binning::Id, 256, kGiB}},
      kBasicShapes);
  for (int64_t bins : {16, 256, 2048, 16384, 49152})
    add(suite, {"bincount", {SampleType::I32, Binning::Id, bins, kSamples}},
        kBasicShapes);
  for (auto [name, binning] : {std::pair("even-edges", Binning::Edges),
                               std::pair("even-histc", Binning::Histc)})
    for (int64_t bins : {100, 2048, 12000})
      add(suite, {name, {SampleType::F32, binning, bins, kSamples}},
          kBasicShapes);
  return suite;
}

static Suite getLatencySuite() {
  Suite suite{"latency", {}};
  std::vector<Shape> shapes = kBasicShapes;
  shapes.insert(shapes.end(), {Shape::Hot10, Shape::Hot40});
  for (int64_t elements :
       {4096, 16384, 32768, 65536, 131072, 524288, 1310720, 4194304, 10485760})
    add(suite, {"bytes", {SampleType::U8, Binning::Id, 256, elements}, true},
        shapes);
  return suite;
}

static Suite getHighBinSuite() {
  Suite suite{"highbin", {}};
  for (auto [type, binning] : {std::pair(SampleType::I32, Binning::Id),
                               {SampleType::F64, Binning::Edges}}) {
    for (int64_t bins : {65536, 131072, 262144, 1048576, 4194304, 16777216}) {
      add(suite, {"basic", {type, binning, bins, kSamples}}, kBasicShapes);
      add(suite, {"harder", {type, binning, bins, kSamples}}, kHarderShapes);
    }
  }
  for (int64_t bins : {65536, 131072, 262144, 1048576})
    add(suite, {"wide", {SampleType::I32, Binning::Id, bins, kSamples, 8}},
        kBasicShapes);
  for (int64_t bins :
       {100000, 200000, 300000, 500000, 1100000, 3000000, 29000000})
    add(suite, {"odd", {SampleType::I32, Binning::Id, bins, kSamples}},
        kBasicShapes);
  return suite;
}

/// What the plots show.
static Suite getSweepSuite() {
  Suite suite{"sweep", {}};
  for (int64_t bins = 1; bins <= 16777216; bins *= 4)
    add(suite, {"bincount", {SampleType::I32, Binning::Id, bins, kSamples}},
        kBasicShapes);
  return suite;
}

/// Up to ten times the usual size.
static Suite getScaleSuite() {
  Suite suite{"scale", {}};
  for (int64_t bins : {256, 1048576})
    for (int64_t times : {1, 3, 10})
      add(suite,
          {"bincount",
           {SampleType::I32, Binning::Id, bins, times * kSamples, 8}},
          {Shape::Uniform, Shape::Hot90});
  return suite;
}

static Suite getRangeSuite() {
  Suite suite{"range", {}};
  for (int64_t bins : {100, 2048, 12000, 24576, 49152, 262144})
    add(suite, {"sinh", {SampleType::F32, Binning::Range, bins, kSamples}},
        kBasicShapes);
  for (int64_t bins : {2048, 262144})
    add(suite, {"sinh", {SampleType::F64, Binning::Range, bins, kSamples}},
        kBasicShapes);
  for (Spacing spacing : {Spacing::Even, Spacing::Log, Spacing::Signed,
                          Spacing::Sampled, Spacing::Unbounded}) {
    for (int64_t bins : {256, 1548, 9999, 99999, 1048576}) {
      Job job{SampleType::F32, Binning::Range, bins, kSamples};
      job.spacing = spacing;
      add(suite, {getName(spacing), job}, kBasicShapes);
    }
  }
  return suite;
}

static Suite getChannelsSuite() {
  Suite suite{"channels", {}};
  auto addImage = [&](const char *name, SampleType type, int64_t bins,
                      int64_t elements, int64_t width, int64_t pitch) {
    elements -= elements % (pitch * kLanes);
    add(suite,
        {name,
         {type, Binning::Id, bins, elements, 4, width, pitch, kLanes,
          kActiveLanes}},
        kBasicShapes);
  };
  for (int64_t elements : {kSamples, kGiB})
    addImage("rgba", SampleType::U8, 256, elements, 8192, 8192);
  // Rows of every alignment.
  addImage("region", SampleType::U8, 256, kSamples, 8001, 8005);
  addImage("rgba", SampleType::I32, 65536, kSamples, 8192, 8192);
  return suite;
}

/// Many bins, with each kind of sample, at each size.
static Suite getSizesSuite() {
  Suite suite{"sizes", {}};
  for (int64_t bins : {65536, 262144, 1048576}) {
    for (int64_t elements : {int64_t{1} << 20, int64_t{1} << 24, kSamples}) {
      add(suite, {"ids", {SampleType::I32, Binning::Id, bins, elements}},
          kBasicShapes);
      add(suite, {"even", {SampleType::F64, Binning::Edges, bins, elements}},
          kBasicShapes);
      add(suite, {"sinh", {SampleType::F64, Binning::Range, bins, elements}},
          kBasicShapes);
      add(suite,
          {"rgba",
           {SampleType::I32, Binning::Id, bins, elements, 4, 512, 512, kLanes,
            kActiveLanes}},
          kBasicShapes);
    }
  }
  return suite;
}

static Job along(Job job, int64_t columns, int64_t axis) {
  job.columns = columns;
  job.axis = axis;
  return job;
}

static Suite getAxisSuite() {
  Suite suite{"axis", {}};
  for (SampleType type : {SampleType::F32, SampleType::BF16, SampleType::U8})
    for (int64_t axis : {0, 1})
      add(suite,
          {"nonzero-" + std::to_string(axis),
           along({type, Binning::NonZero, 1, kSamples, 8}, 16384, axis)},
          {Shape::Uniform, Shape::Const});
  for (int64_t columns : {1 << 24, 1 << 20, 65536, 4096, 512})
    add(suite,
        {"rows-" + std::to_string(columns),
         along({SampleType::I32, Binning::Id, 256, kSamples}, columns, 1)},
        kBasicShapes);
  add(suite,
      {"rows-16", along({SampleType::I32, Binning::Id, 8, kSamples}, 16, 1)},
      kBasicShapes);
  add(suite,
      {"columns-4096",
       along({SampleType::I32, Binning::Id, 256, kSamples}, 4096, 0)},
      kBasicShapes);
  Job rgb = along({SampleType::U16, Binning::Id, 65536, 3 << 25, 8}, 3, 0);
  Job tokens =
      along({SampleType::I64, Binning::Id, 151936, 1 << 20, 8}, 4096, 1);
  rgb.hasDynamicBins = tokens.hasDynamicBins = true;
  add(suite, {"rgb", rgb}, kBasicShapes);
  add(suite, {"tokens-4096", tokens}, kBasicShapes);
  return suite;
}

static Suite getWeightedSuite() {
  Suite suite{"weighted", {}};
  for (bool isDeterministic : {false, true}) {
    for (int64_t bins : {256, 8192, 1048576}) {
      Job job{SampleType::I32, Binning::Id, bins, kSamples};
      job.weights = 1;
      job.isDeterministic = isDeterministic;
      add(suite, {isDeterministic ? "exact-sums" : "sums", job}, kBasicShapes);
    }
  }
  constexpr int64_t features = 28;
  Job trees = along({SampleType::U8, Binning::Id, 256, 10000000 * features},
                    features, 0);
  trees.weights = 2;
  add(suite, {"trees", trees}, kBasicShapes);
  trees.isDeterministic = true;
  add(suite, {"exact-trees", trees}, kBasicShapes);
  return suite;
}

static Suite getFusedSuite() {
  Suite suite{"fused", {}};
  for (auto [name, binning] : {std::pair("abs-edges", Binning::Edges),
                               {"abs-histc", Binning::Histc}}) {
    Job job{SampleType::BF16, binning, 2048, kGiB / 2};
    job.form = Form::Magnitudes;
    add(suite, {name, job}, kBasicShapes);
  }
  Job pairs{SampleType::I64, Binning::Id, kClasses * kClasses, kGiB / 8};
  pairs.form = Form::Pairs;
  add(suite, {"confusion", pairs}, kBasicShapes);
  return suite;
}

static Suite getRaisedSuite() {
  Suite suite{"raised", {}};
  for (auto [bins, weights] :
       {std::pair(256, 0), {49152, 0}, {1048576, 0}, {256, 1}}) {
    for (auto [name, spelling] : {std::pair("op", Spelling::Op),
                                  {"scatter", Spelling::Scatter},
                                  {"loop", Spelling::Loop}}) {
      Job job{SampleType::I32, Binning::Id, bins, kSamples};
      job.weights = weights;
      job.spelling = spelling;
      if (!weights || spelling != Spelling::Loop)
        add(suite, {std::string(name) + (weights ? "-sums" : ""), job},
            kBasicShapes);
    }
  }
  return suite;
}

static constexpr int64_t kRealBins[] = {2048,    50257,   65536,  131072,
                                        151936,  262144,  500000, 1048576,
                                        4194304, 16777216};

/// Sizes of vocabularies and tables, in both of the ways that they are called.
static Suite getRealSuite() {
  Suite suite{"real", {}};
  for (int64_t bins : kRealBins) {
    Job job{SampleType::I32, Binning::Id, bins, kSamples};
    add(suite, {"static", job}, kRealShapes);
    job.hasDynamicBins = true;
    job.countBytes = 8;
    add(suite, {"dynamic-i64", job}, kRealShapes);
  }
  return suite;
}

/// A search for the slowest input.
static Suite getMixtureSuite(const Seeds &seeds) {
  Suite suite{"mixtures", {}};
  for (int64_t bins : kRealBins) {
    for (int64_t seed = 0; seed < seeds.mixtures; ++seed) {
      Job job{SampleType::I32, Binning::Id, bins, kSamples};
      job.seed = seeds.first + seed;
      add(suite, {"ids", job}, {Shape::Mixture});
    }
  }
  return suite;
}

static Suite getSmallSuite() {
  Suite suite{"small", {}};
  for (SampleType type : {SampleType::I32, SampleType::I64})
    for (int64_t bins : {256, 4096, 50257, 151936, 1048576})
      for (int64_t bits : {10, 14, 16, 18, 20, 22, 25})
        add(suite, {"ids", {type, Binning::Id, bins, int64_t{1} << bits}, true},
            {Shape::Uniform, Shape::Tokens, Shape::Sorted});
  return suite;
}

static Suite getManyWeightsSuite() {
  Suite suite{"manyweights", {}};
  for (int64_t bins : {262144, 1048576, 4194304}) {
    Job job{SampleType::I32, Binning::Id, bins, kSamples};
    job.weights = 1;
    add(suite, {"f32", job}, kRealShapes);
    job.countBytes = 8;
    add(suite, {"f64", job}, kRealShapes);
    job.countBytes = 4;
    job.isDeterministic = true;
    add(suite, {"exact-f32", job}, kRealShapes);
  }
  return suite;
}

/// Each case comes alone, and then beside one SM and a quarter of them.
static Suite getBesideSuite() {
  Suite suite{"beside", {}};
  for (int64_t bins : {256, 50257, 151936, 1048576, 4194304, 16777216})
    for (int64_t elements : {int64_t{1} << 20, int64_t{1} << 24, kSamples})
      for (int held : {0, 1, 25})
        add(suite,
            {"held-" + std::to_string(held) + "%",
             {SampleType::I32, Binning::Id, bins, elements},
             false,
             held},
            {Shape::Uniform});
  return suite;
}

/// Neighbouring sizes that take different variants.
static Suite getCliffsSuite() {
  Suite suite{"cliffs", {}};
  for (int64_t columns : {32, 33, 64, 65, 96, 128, 129, 255, 256, 257})
    for (SampleType type : {SampleType::U8, SampleType::F32})
      add(suite,
          {"nonzero-" + std::to_string(columns),
           along({type, Binning::NonZero, 1, kSamples / columns * columns, 8},
                 columns, 1)},
          {Shape::Uniform});
  for (int64_t bins : {int64_t{1} << 25, (int64_t{1} << 25) + 1})
    add(suite, {"ids", {SampleType::I32, Binning::Id, bins, kSamples}},
        {Shape::Uniform, Shape::Tokens});
  return suite;
}

static constexpr int64_t kCubBins[] = {16384, 65536, 262144, 1048576};

static Case getCubCall(const std::string &name, Job job, int64_t bins,
                       int64_t elements, bool hasChannels) {
  job.hasDynamicBins = job.isOpen = true;
  job.spacing = Spacing::Jittered;
  job.bins = bins;
  job.span = 8 * bins;
  job.elements = elements;
  if (hasChannels) {
    job.lanes = kLanes;
    job.activeLanes = kActiveLanes;
    job.width = job.pitch = elements / kLanes;
  }
  Case cell{name + (hasChannels ? "3" : ""), job};
  cell.isThroughCub = true;
  return cell;
}

/// The calls that NVIDIA judges CUB's histogram on.
static Suite getCubSweepSuite() {
  Suite suite{"cub-sweep", {}};
  std::vector<Shape> shapes = kBasicShapes;
  shapes.insert(shapes.end(), kHarderShapes.begin(), kHarderShapes.end());
  auto addSizes = [&](const std::string &name, Job job, bool hasChannels) {
    for (int64_t bins : kCubBins)
      for (int64_t elements : {int64_t{1} << 20, int64_t{1} << 24, kSamples})
        add(suite, getCubCall(name, job, bins, elements, hasChannels), shapes);
  };
  for (bool hasChannels : {false, true}) {
    addSizes("even", {SampleType::I32, Binning::Exact, 0, 0}, hasChannels);
    addSizes("even", {SampleType::F64, Binning::Scale, 0, 0}, hasChannels);
    for (SampleType type : {SampleType::I32, SampleType::F64})
      addSizes("range", {type, Binning::Range, 0, 0}, hasChannels);
  }
  return suite;
}

/// Those calls in one channel, with as many totals as three have.
static Suite getCubTotalsSuite() {
  Suite suite{"cub-totals", {}};
  for (auto [name, binning] :
       {std::pair("even", Binning::Exact), {"range", Binning::Range}})
    for (int64_t bins : kCubBins)
      add(suite,
          getCubCall(name, {SampleType::I32, binning, 0, 0},
                     kActiveLanes * bins, kSamples, /*hasChannels=*/false),
          kBasicShapes);
  return suite;
}

/// Ids that come in order, as the rows of a sparse matrix or time stamps do.
static Suite getOrderedSuite() {
  Suite suite{"ordered", {}};
  for (int64_t weights : {0, 1}) {
    for (int64_t bins : {262144, 1048576, 4194304}) {
      Job job{SampleType::I32, Binning::Id, bins, kSamples};
      job.weights = weights;
      add(suite, {weights ? "sums" : "counts", job},
          {Shape::Sorted, Shape::NearlySorted, Shape::Uniform});
    }
  }
  return suite;
}

static Suite getCombinationsSuite(const Seeds &seeds) {
  Suite suite{"combinations", {}};
  for (int64_t seed = 0; seed < seeds.combinations; ++seed)
    suite.cases.push_back(drawCombination(seeds.first + seed));
  return suite;
}

std::vector<Suite> bench::getSuites(const Seeds &seeds) {
  return {getBasicSuite(),    getLatencySuite(),
          getHighBinSuite(),  getSizesSuite(),
          getRangeSuite(),    getChannelsSuite(),
          getAxisSuite(),     getWeightedSuite(),
          getFusedSuite(),    getRaisedSuite(),
          getSweepSuite(),    getScaleSuite(),
          getRealSuite(),     getMixtureSuite(seeds),
          getSmallSuite(),    getManyWeightsSuite(),
          getBesideSuite(),   getCliffsSuite(),
          getCubSweepSuite(), getCubTotalsSuite(),
          getOrderedSuite(),  getCombinationsSuite(seeds)};
}
