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
    Shape::StaleResident, Shape::HashSynonym, Shape::Poison};

const char *bench::getName(SampleType type) {
  static constexpr const char *names[] = {"u8", "i32", "f32", "f64"};
  return names[static_cast<int>(type)];
}

const char *bench::getName(Shape shape) {
  static constexpr const char *names[] = {
      "uniform", "const",     "normal",         "zipf",         "hot90",
      "sorted",  "entropy75", "entropy50",      "entropy25",    "phases",
      "strided", "sawtooth",  "stale_resident", "hash_synonym", "poison",
      "hot10",   "hot40"};
  return names[static_cast<int>(shape)];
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
    for (int64_t bins : {65536, 131072, 262144, 1048576}) {
      add(suite, {"basic", {type, binning, bins, kSamples}}, kBasicShapes);
      add(suite, {"harder", {type, binning, bins, kSamples}}, kHarderShapes);
    }
  }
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
  return suite;
}

static Suite getChannelsSuite() {
  Suite suite{"channels", {}};
  auto addImage = [&](const char *name, SampleType type, int64_t bins,
                      int64_t elements, int64_t width, int64_t pitch) {
    elements -= elements % (pitch * kLanes);
    add(suite, {name, {type, Binning::Id, bins, elements, 4, width, pitch}},
        kBasicShapes);
  };
  for (int64_t elements : {kSamples, kGiB})
    addImage("rgba", SampleType::U8, 256, elements, 8192, 8192);
  // Rows of every alignment.
  addImage("region", SampleType::U8, 256, kSamples, 8001, 8005);
  addImage("rgba", SampleType::I32, 65536, kSamples, 8192, 8192);
  return suite;
}

std::vector<Suite> bench::getSuites() {
  return {getBasicSuite(), getLatencySuite(), getHighBinSuite(),
          getRangeSuite(), getChannelsSuite()};
}
