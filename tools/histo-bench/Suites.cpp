//===- Suites.cpp - What is benchmarked -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Case.h"

using namespace bench;

static constexpr int64_t kGiB = int64_t{1} << 30;

static const std::vector<Shape> kBasicShapes = {Shape::Uniform, Shape::Const,
                                                Shape::Normal,  Shape::Zipf,
                                                Shape::Hot90,   Shape::Sorted};

const char *bench::getName(SampleType type) {
  static constexpr const char *names[] = {"u8", "i32", "f32"};
  return names[static_cast<int>(type)];
}

const char *bench::getName(Shape shape) {
  static constexpr const char *names[] = {"uniform", "const", "normal",
                                          "zipf",    "hot10", "hot40",
                                          "hot90",   "sorted"};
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
    add(suite, {"bincount", {SampleType::I32, Binning::Id, bins, kGiB / 4}},
        kBasicShapes);
  for (auto [name, binning] : {std::pair("even-edges", Binning::Edges),
                               std::pair("even-histc", Binning::Histc)})
    for (int64_t bins : {100, 2048, 12000})
      add(suite, {name, {SampleType::F32, binning, bins, kGiB / 4}},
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

std::vector<Suite> bench::getSuites() {
  return {getBasicSuite(), getLatencySuite()};
}
