//===- ChannelsTest.cpp - Interleaved channels and strided inputs ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace test;
using llvm::formatv;

namespace {
/// A histogram for some of the channels of an image whose rows may be padded.
/// They take turns at ids, even bins and explicit edges.
class Image {
public:
  Image(Type type, int64_t lanes, const std::vector<int64_t> &active,
        int64_t bins, const std::string &plan = "")
      : type(type), lanes(lanes), active(active),
        histograms(getHistograms(type, active.size(), bins)),
        function(getSource(), plan) {}

  /// `padding` is in elements.
  void check(int64_t height, int64_t width, int64_t padding,
             int misalignment) const;

  void checkRegions() const {
    for (auto [height, width] :
         {std::pair(0, 5), {5, 0}, {1, 1}, {700, 3}, {1, 2001}, {37, 131}})
      for (auto [padding, misalignment] :
           {std::pair<int64_t, int64_t>(0, 0), {0, 1}, {lanes, lanes}, {5, 0}})
        check(height, width, padding, misalignment);
    check(40, 64, 16 * lanes, 0);
  }

private:
  static std::vector<Histogram> getHistograms(Type type, size_t count,
                                              int64_t bins);
  std::string getSource() const;

  Type type;
  int64_t lanes;
  std::vector<int64_t> active;
  std::vector<Histogram> histograms;
  Function function;
};
} // namespace

std::vector<Histogram> Image::getHistograms(Type type, size_t count,
                                            int64_t bins) {
  std::vector<Histogram> all{
      {type, bins}, {type, 7, "edges", 3.5, 90}, {type, 0}, {type, 50}};
  all[2].setEdges(kF32, {1, 2, 4, 8, 16, 32, 64});
  all.erase(all.begin() + count, all.end());
  return all;
}

std::string Image::getSource() const {
  std::string image =
      formatv("memref<?x?x{0}x{1}, strided<[?, {0}, 1]>>", lanes, type.name);
  std::string view = formatv("memref<?x?x{0}, strided<[?, {1}], offset: {{0}>>",
                             type.name, lanes);
  std::string signature, views, bins;
  std::vector<std::string> maps, groups, inputs, inputTypes, outputs,
      outputTypes, samples, clauses;
  for (auto [i, lane, histogram] : llvm::enumerate(active, histograms)) {
    inputTypes.push_back(formatv(view.c_str(), lane));
    outputTypes.push_back(formatv("memref<{0}xi32>", histogram.bins));
    inputs.push_back(formatv("%in{0}", i));
    outputs.push_back(formatv("%out{0}", i));
    maps.emplace_back("affine_map<(y, x) -> (y, x)>");
    groups.emplace_back("#histo.group<(y, x) -> (), add>");
    samples.push_back(formatv("%x{0}: {1}", i, type.signless()));
    signature += formatv(", %out{0}: {1}", i, outputTypes.back());
    views += formatv("%in{0} = memref.subview %image[0, 0, {1}][%height, "
                     "%width, 1][1, 1, 1] : {2} to {3}\n",
                     i, lane, image, inputTypes.back());

    bool isUnsigned = type.kind == Type::Unsigned;
    bool isId = histogram.rule.empty() && histogram.edges.empty();
    std::string sample = formatv("{0} %x{1}", isUnsigned ? "unsigned" : "", i);
    if (isId)
      bins += formatv("%bin{0} = arith.index_cast{1} %x{0} : {2} to index\n", i,
                      isUnsigned ? "ui" : "", type.signless());
    else if (histogram.edges.empty())
      bins += formatv("%bin{0}, %keep{0} = histo.even_bin {1} range(%lo, %hi) "
                      "bins(%c7) : {2}, f64\n",
                      i, sample, type.signless());
    else
      bins += formatv("%bin{0}, %keep{0} = histo.range_bin {1} edges(%e) : "
                      "{2}, memref<7xf32>\n",
                      i, sample, type.signless());
    clauses.push_back(formatv("bin[%bin{0}] if {1} with(%one : i32)", i,
                              isId ? "%true" : "%keep" + std::to_string(i)));
  }

  auto list = [](const std::vector<std::string> &items) {
    return llvm::join(items, ", ");
  };
  return formatv(R"(
    func.func @f(%image: {0}, %edges: memref<7xf32> {1}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c7 = arith.constant 7 : index
      %lo = arith.constant 3.5 : f64
      %hi = arith.constant 90.0 : f64
      %one = arith.constant 1 : i32
      %true = arith.constant true
      %height = memref.dim %image, %c0 : {0}
      %width = memref.dim %image, %c1 : {0}
      {2}
      histo.generic overwrite maps [{3}] groups [{4}] ins({5} : {6})
          params(%edges : memref<7xf32>) outs({7} : {8}) {{
      ^bb0({9}, %e: memref<7xf32>):
        {10}
        histo.yield {11}
      }
      return
    })",
                 image, signature, views, list(maps), list(groups),
                 list(inputs), list(inputTypes), list(outputs),
                 list(outputTypes), list(samples), bins, list(clauses));
}

void Image::check(int64_t height, int64_t width, int64_t padding,
                  int misalignment) const {
  // The padding holds valid samples, so reading it shows in the counts.
  int64_t pitch = width * lanes + padding;
  std::vector<Number> elements =
      getRandomIds(height * pitch, histograms.front().bins);
  std::vector<Data> arguments{{type, elements, {height, width, lanes}},
                              {kF32, {1, 2, 4, 8, 16, 32, 64}}};
  arguments.front().strides = {pitch, lanes, 1};
  arguments.front().misalignment = misalignment;
  for (const Histogram &histogram : histograms)
    arguments.push_back(Data::filled(kI32, histogram.bins, 0x5a));
  Outcome outcome = function.tryRun(arguments);
  ASSERT_EQ(outcome.status, HistoSuccess) << outcome.message;

  for (auto [i, lane, histogram] : llvm::enumerate(active, histograms)) {
    std::vector<Number> samples(height * width);
    for (int64_t pixel = 0; pixel < height * width; ++pixel)
      samples[pixel] =
          elements[pixel / width * pitch + pixel % width * lanes + lane];
    EXPECT_EQ(arguments[2 + i].counts(), histogram.count(samples))
        << "channel " << lane << " of " << lanes << ", " << height << " by "
        << width << ' ' << type.name << ", padding " << padding << ", offset "
        << misalignment << ", " << outcome.variant;
  }
}

TEST(Channels, EverySubsetOfUpToFour) {
  for (int64_t lanes = 2; lanes <= 4; ++lanes) {
    for (int subset = 1; subset < 1 << lanes; ++subset) {
      std::vector<int64_t> active;
      for (int64_t lane = lanes - 1; lane >= 0; --lane)
        if (subset >> lane & 1)
          active.push_back(lane);
      Image(kU8, lanes, active, 100).check(29, 75, 3 * lanes, lanes);
    }
  }
}

TEST(Channels, RegionsOfEveryShapeAndAlignment) {
  for (auto [type, lanes] : {std::pair(kU8, 4),
                             {kU8, 3},
                             {kI16, 3},
                             {kI32, 4},
                             {kI32, 3},
                             {kI64, 4}})
    Image(type, lanes, {0, 1, 2}, 100).checkRegions();
}

TEST(Channels, MoreBinsThanSharedMemoryHolds) {
  Image(kI32, 4, {3, 0, 1, 2}, 70000).check(50, 333, 4, 0);
}

using ChannelPlans = GpuTest;

TEST_F(ChannelPlans, EveryTier) {
  for (const Tier &tier : getTiers()) {
    auto active = tier.takesOneNarrowInput ? std::vector<int64_t>{1}
                                           : std::vector<int64_t>{0, 1, 3};
    Image(kI16, 4, active, tier.fit(3000, 8), tier.plan + ",threads=64")
        .checkRegions();
  }
}

TEST_F(ChannelPlans, EveryPolicyOfTheCache) {
  for (const char *cache :
       {"none", "single,slots=32,replicas=4", "cuckoo,slots=64"})
    for (const char *aggregate : {"none", "run", "warp"})
      for (const char *spill : {"output", "private"})
        Image(kI32, 4, {0, 1, 2, 3}, 3000,
              formatv("cache={0},aggregate={1},spill={2},threads=96", cache,
                      aggregate, spill))
            .check(31, 97, 4, 0);
}

TEST(Strides, SlicedTransposedAndReversed) {
  Function function(R"(
    func.func @f(%x: memref<4000xi16>, %first: index, %a: index, %b: index, %c: index, %out: memref<90xi32>) {
      %view = memref.reinterpret_cast %x to offset: [%first], sizes: [7, 11, 13], strides: [%a, %b, %c]
          : memref<4000xi16> to memref<7x11x13xi16, strided<[?, ?, ?], offset: ?>>
      histo.bincount overwrite ins(%view : memref<7x11x13xi16, strided<[?, ?, ?], offset: ?>>)
          outs(%out : memref<90xi32>)
      return
    })");
  std::vector<Number> ids = getRandomIds(4000, 90);
  for (auto [first, a, b, c] :
       std::vector<std::array<int64_t, 4>>{{0, 143, 13, 1},
                                           {3, 400, 30, 2},
                                           {0, 1, 7, 77},
                                           {3999, -300, -13, -1},
                                           {50, 0, 20, -3}}) {
    std::vector<Number> samples(7 * 11 * 13);
    for (int64_t i = 0; i < 7 * 11 * 13; ++i)
      samples[i] = ids[first + i / 143 * a + i / 13 % 11 * b + i % 13 * c];
    Data counts = function.run({{kI16, ids},
                                Data::scalar(kI64, first),
                                Data::scalar(kI64, a),
                                Data::scalar(kI64, b),
                                Data::scalar(kI64, c),
                                Data::filled(kI32, 90, 0x5a)});
    EXPECT_EQ(counts.counts(), Histogram({kI16, 90}).count(samples))
        << a << ' ' << b << ' ' << c;
  }
}
