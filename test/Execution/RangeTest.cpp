//===- RangeTest.cpp - Explicit edges -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/ADT/STLExtras.h"

#include <cfloat>

using namespace test;
using testing::IsSubstring;

using Edges = std::vector<Number>;

static Edges tabulate(int64_t bins, Number (*edge)(Number)) {
  Edges edges;
  for (int64_t i = 0; i <= bins; ++i)
    edges.push_back(edge(static_cast<Number>(i) / bins));
  return edges;
}

/// Edges that suit a table, and edges that defeat one.
static std::vector<Edges> getAwkwardEdges() {
  std::mt19937_64 random(1);
  Edges clumped{-1e30};
  while (clumped.size() < 700)
    clumped.push_back(clumped.size() == 1
                          ? -50
                          : clumped.back() +
                                std::ldexp(random() % 3, random() % 24 - 20));
  return {{0, 1},
          {3, 3},
          {0, 0, 0, 1, 1, 2, 2, 2},
          {-INFINITY, INFINITY},
          {-INFINITY, -INFINITY, -1, -0.0L, 0, 5, INFINITY, INFINITY},
          {-FLT_MAX, -FLT_MAX, 0, FLT_TRUE_MIN, FLT_MAX, FLT_MAX},
          tabulate(100, [](Number u) { return 40 * std::sinh(4 * u - 2); }),
          tabulate(300, [](Number u) { return std::pow(10.0L, 20 * u - 10); }),
          tabulate(5000, [](Number u) { return 100 * u * u * u; }),
          clumped};
}

/// Visits an op for each set of edges that the tier can hold.
static void forEachOp(Histogram histogram, Type edgeType,
                      const std::vector<Edges> &sets, const Tier &tier,
                      const std::function<void(const NamedOp &)> &visit) {
  histogram.type = tier.fit(histogram.type);
  std::optional<NamedOp> op;
  for (const Edges &edges : sets) {
    histogram.setEdges(edgeType, edges);
    if (histogram.bins > tier.mostTotals)
      continue;
    if (!op || !tier.takesDynamicSizes())
      op.emplace(histogram, Form{Form::Array, tier.takesDynamicSizes(), true,
                                 kI32, tier.plan});
    op->histogram = histogram;
    visit(*op);
  }
}

static void checkEdges(const Histogram &histogram, Type edgeType,
                       const std::vector<Edges> &sets, const Tier &tier = {}) {
  forEachOp(histogram, edgeType, sets, tier, [](const NamedOp &op) {
    op.check(getHardSamples(op.histogram), /*misalignment=*/1);
  });
}

TEST(Range, RepeatedEdgesLeaveABinEmpty) {
  Histogram histogram{kF32, 0};
  histogram.setEdges(kF32, {0, 1, 1, 2});
  Counts expected{{0, 1}, {2, 3}};
  EXPECT_EQ(histogram.count({0, 1, 1.5, 2}), expected);
  EXPECT_EQ(NamedOp(histogram, {Form::Array}).count({kF32, {0, 1, 1.5, 2}}),
            expected);
}

TEST(Range, EachTreatmentOfTheEnds) {
  for (bool open : {false, true})
    for (bool clamp : {false, true})
      checkEdges({kF32, 0, "", 0, 0, open, clamp}, kF32, getAwkwardEdges());
}

TEST(Range, SamplesAndEdgesOfDifferentTypes) {
  std::vector<Edges> sets = getAwkwardEdges();
  sets.push_back({kI64.lowest(), kI64.lowest() + 1, -0x1p53L - 1, -0x1p24L - 1,
                  -1, 0x1p24L + 1, 0x1p31L, 0x1p53L, 0x1p53L + 1, 0x1p63L - 1,
                  0x1p63L, 0x1p64L - 2, 0x1p64L});
  for (auto [samples, edges] : {std::pair(kF32, kF64),
                                {kF64, kF32},
                                {kF16, kBF16},
                                {kBF16, kF16},
                                {kU8, kF32},
                                {kBool, kI8},
                                {kI32, kI32},
                                {kI32, kF32},
                                {kU32, kI32},
                                {kF32, kU16},
                                {kI64, kI64},
                                {kU64, kU64},
                                {kI64, kF64},
                                {kU64, kI64},
                                {kI8, kU64},
                                {kF32, kI64}})
    checkEdges({samples, 0}, edges, sets);
}

TEST(Range, ManyEdges) {
  checkEdges({kF64, 0}, kF64,
             {tabulate(30000, std::sinh), tabulate(200000, std::sinh)});
}

TEST(Range, ConstantEdgesOnTensors) {
  Function function(R"(
    func.func @f(%x: tensor<?xf32>) -> tensor<3xi32> {
      %edges = arith.constant dense<[0, 1, 10, 100]> : tensor<4xi16>
      %init = tensor.empty() : tensor<3xi32>
      %counts = histo.range overwrite ins(%x : tensor<?xf32>)
          edges(%edges : tensor<4xi16>) outs(%init : tensor<3xi32>) -> tensor<3xi32>
      return %counts : tensor<3xi32>
    })");
  EXPECT_EQ(
      function.run({{kF32, {-1, 0.5, 1, 9.5, 10, 100, 99}}, {kI32, {7, 7, 7}}})
          .values(),
      (std::vector<Number>{1, 2, 3}));
}

TEST(Range, TheWrongNumberOfEdges) {
  Histogram histogram{kF32, 0};
  histogram.setEdges(kF32, {0, 1, 2});
  NamedOp op(histogram, {Form::Array, /*dynamicBins=*/true});
  for (const Edges &edges : {Edges{}, {0, 1}, {0, 1, 2, 3}}) {
    std::vector<Data> arguments = op.getArguments({kF32, {0.5}});
    arguments[1] = {kF32, edges};
    EXPECT_PRED_FORMAT2(IsSubstring, "one more edge than bins",
                        op.function.tryRun(arguments).message);
  }
}

/// A block that has fewer samples may bisect its edges, and fill no table.
static constexpr size_t kSamplesForTable = 140000;

/// Repeats samples until there are `fewest`.
static Values repeat(Values samples, size_t fewest) {
  for (size_t i = 0; samples.size() < fewest; ++i)
    samples.push_back(Number(samples[i]));
  return samples;
}

/// The simulator and compute-sanitizer see that nothing is out of bounds.
static void checkBadEdges(const Tier &tier, size_t fewestSamples = 0) {
  std::mt19937_64 random(1);
  Edges shuffled = tabulate(3000, std::exp), oneNaN = shuffled;
  Values samples = shuffled;
  std::shuffle(shuffled.begin(), shuffled.end(), random);
  oneNaN[2999] = NAN;
  Histogram histogram{kF32, 0, "", 0, 0, false, /*clamp=*/true};
  std::vector<Edges> sets{{1, 0},
                          {NAN, NAN},
                          {0, NAN, 2, 3},
                          {0, 3, 2, 1, 4},
                          shuffled,
                          oneNaN,
                          Edges(samples.rbegin(), samples.rend())};
  forEachOp(histogram, kF32, sets, tier, [&](const NamedOp &op) {
    std::vector<Data> arguments =
        op.getArguments({op.histogram.type, repeat(samples, fewestSamples)});
    EXPECT_EQ(op.function.tryRun(arguments).status, HistoInvalidArgument)
        << tier.plan;
  });
}

TEST(Range, EdgesThatDecreaseOrAreNaN) { checkBadEdges({}); }

using RangePlans = GpuTest;

TEST_F(RangePlans, EveryTierWithEachTable) {
  // Beside the edges, the values of f16 take four slices.
  if (getSimulator())
    getSimulator()->multiprocessors = 4;
  for (const char *table : {",edges=shared", ",edges=global,cells=7"}) {
    for (Tier tier : getTiers()) {
      tier.plan += table;
      checkEdges({kF32, 0}, kF32, getAwkwardEdges(), tier);
      checkBadEdges(tier);
    }
  }
}

/// Samples all through each bin, as well as beside its edges.
static void checkWholeBins(const Histogram &histogram, Type edgeType,
                           const std::vector<Edges> &sets,
                           const std::string &plan, size_t fewestSamples = 0) {
  forEachOp(histogram, edgeType, sets, getPlan(plan), [&](const NamedOp &op) {
    Values samples = getHardSamples(op.histogram);
    const Edges &edges = op.histogram.edges;
    for (size_t i = 1; i < edges.size(); ++i)
      for (Number part : {0.0, 0.01, 0.5, 0.99})
        samples.push_back(edges[i - 1] * (1 - part) + edges[i] * part);
    op.check(Data(histogram.type, repeat(samples, fewestSamples)).values());
  });
}

/// With edges that are even, nearly so, and just too uneven for one comparison.
static std::vector<Edges> getAwkwardAndEvenEdges() {
  std::vector<Edges> sets = getAwkwardEdges();
  sets.push_back(tabulate(2000, [](Number u) { return 6000 * u - 100; }));
  sets.push_back(tabulate(2000, [](Number u) { return 3000 * u + u * u; }));
  sets.push_back(tabulate(2000, [](Number u) { return 3000 * u + 4 * u * u; }));
  return sets;
}

TEST(Range, EvenAndNearlyEvenEdges) {
  for (Type type : {kI32, kF32, kF64})
    checkWholeBins({type, 0}, type, getAwkwardAndEvenEdges(), "");
}

/// One block has enough samples to fill all the cells that it has room for.
TEST_F(RangePlans, ACellSaysWhereItsFirstEdgeLies) {
  for (Type type : {kF32, kF64})
    for (const char *cells : {"256", "4096"})
      checkWholeBins({type, 0}, type, getAwkwardAndEvenEdges(),
                     std::string("launch=single_block,edges=global,cells=") +
                         cells);
}

TEST_F(RangePlans, ManySamplesRepayATableOverCopiedEdges) {
  const char *plan = "tier=shared,launch=single_block,threads=128,edges=shared";
  for (Type type : {kF32, kF64, kI64})
    checkWholeBins({type, 0}, type, getAwkwardEdges(), plan, kSamplesForTable);
  checkBadEdges(getPlan(plan), kSamplesForTable);
  checkWholeBins(
      {kF32, 0}, kF32, getAwkwardEdges(),
      "tier=sliced,launch=single_block,threads=128,slice=1700,edges=slice",
      kSamplesForTable);
}

/// Each table is filled by blocks of its own.
TEST_F(RangePlans, SeveralTablesInScratchMemory) {
  Function function(R"(
    !list = memref<?xf32>
    !counts = memref<?xi32>
    func.func @f(%x: !list, %a: !list, %b: !list, %inA: !counts, %inB: !counts) {
      %one = arith.constant 1 : i32
      histo.generic overwrite maps [affine_map<(i) -> (i)>]
          groups [#histo.group<(i) -> (), add>, #histo.group<(i) -> (), add>]
          ins(%x : !list) params(%a, %b : !list, !list) outs(%inA, %inB : !counts, !counts) {
      ^bb0(%sample: f32, %first: !list, %second: !list):
        %i, %isInFirst = histo.range_bin %sample edges(%first) : f32, !list
        %j, %isInSecond = histo.range_bin %sample edges(%second) : f32, !list
        histo.yield bin[%i] if %isInFirst with(%one : i32), bin[%j] if %isInSecond with(%one : i32)
      }
      return
    })",
                    "tier=cached,edges=scratch");
  Histogram cubic{kF32, 0}, clumped{kF32, 0};
  cubic.setEdges(kF32, getAwkwardEdges().end()[-2]);
  clumped.setEdges(kF32, getAwkwardEdges().back());
  Values samples = getHardSamples(cubic);
  llvm::append_range(samples, getHardSamples(clumped));
  std::vector<Data> arguments{{kF32, samples},
                              {kF32, cubic.edges},
                              {kF32, clumped.edges},
                              Data::filled(kI32, cubic.bins, 0x5a),
                              Data::filled(kI32, clumped.bins, 0x5a)};
  ASSERT_EQ(function.tryRun(arguments).status, HistoSuccess);
  for (auto [histogram, counts] :
       {std::pair(&cubic, &arguments[3]), {&clumped, &arguments[4]}}) {
    Values expected(histogram->bins);
    for (auto [bin, count] : histogram->count(samples))
      expected[bin] = count;
    EXPECT_EQ(counts->values(), expected);
  }
}

TEST_F(RangePlans, ASliceCopiesItsOwnEdges) {
  const char *plan = "tier=sliced,threads=64,slice=1700,edges=slice";
  for (auto [type, clamp] : {std::pair(kF32, true), {kI64, false}})
    checkWholeBins({type, 0, "", 0, 0, /*open=*/clamp, clamp}, type,
                   getAwkwardAndEvenEdges(), plan);
  checkBadEdges(getPlan(plan));
}

TEST_F(RangePlans, OneTableInScratchMemory) {
  for (auto [type, plan] : {std::pair(kF32, "tier=cached,edges=scratch"),
                            {kF64, "tier=exchange,edges=scratch"}}) {
    checkWholeBins({type, 0}, type, getAwkwardAndEvenEdges(), plan);
    checkBadEdges(getPlan(plan));
  }
}

TEST_F(RangePlans, MoreCopiedEdgesThanACellCanNumber) {
  auto cube = [](Number u) { return u * u * u; };
  checkWholeBins({kF32, 0}, kF32,
                 {tabulate(16384, cube), tabulate(16385, cube)},
                 "tier=shared,launch=single_block,edges=shared");
  // A slice can number more.
  checkWholeBins({kF32, 0}, kF32, {tabulate(36000, cube)},
                 "tier=sliced,launch=single_block,edges=slice");
}
