//===- SegmentTest.cpp - Rows that are combined by bin --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dice.h"

#include "llvm/Support/FormatVariadic.h"

#include "llvm/ADT/APFloat.h"

using namespace test;
using llvm::formatv;

namespace {
struct Segment {
  Segment(Type from, Type to, const std::string &mode, const std::string &plan,
          bool isStrided = false)
      : from(from), to(to), mode(mode), isStrided(isStrided),
        source(formatv(R"(
    !rows = memref<?x?x{0}{4}>
    func.func @f(%rows: !rows, %ids: memref<?xi32>, %out: memref<?x?x{1}>) {{
      histo.segment {2} ins(%rows : !rows) ids(%ids : memref<?xi32>) outs(%out : memref<?x?x{1}>) {3}
      return
    })",
                       from.name, to.name, mode, getPlanClause(plan),
                       isStrided ? ", strided<[?, ?]>" : "")),
        function(source) {}

  Number combine(Number a, Number b) const {
    if (mode.starts_with("add"))
      return to.isInteger() ? fromBits(to, static_cast<int64_t>(a + b) &
                                               llvm::maxUIntN(to.bits))
                            : a + b;
    return mode.starts_with("min") ? std::min(a, b) : std::max(a, b);
  }
  Number getStart() const {
    if (!mode.str().contains("overwrite"))
      return 3;
    if (mode.starts_with("add"))
      return 0;
    if (mode.starts_with("min"))
      return to.isInteger() ? to.highest() : INFINITY;
    return to.isInteger() ? to.lowest() : -INFINITY;
  }

  /// The elements are small integers, whose sums are exact in any order.
  /// Returns the plan that ran.
  std::string check(int64_t count, int64_t width, int64_t bins,
                    int misalignment = 0) const {
    return checkIds(getRandomIds(count, bins), width, bins, misalignment);
  }
  std::string checkIds(const Values &ids, int64_t width, int64_t bins,
                       int misalignment = 0) const {
    int64_t count = ids.size();
    SCOPED_TRACE(
        formatv("{0} rows of {1} in {2} bins\n{3}", count, width, bins, source)
            .str());
    Values expected(bins * width, getStart());
    Data rows(from, getRandomIds(count * width, 6), {count, width});
    rows.misalignment = misalignment;
    if (isStrided)
      rows.strides = {1, count};
    Values elements = rows.values();
    for (int64_t row = 0; row < count; ++row)
      for (int64_t column = 0;
           ids[row] >= 0 && ids[row] < bins && column < width; ++column) {
        Number &total =
            expected[static_cast<int64_t>(ids[row]) * width + column];
        total = combine(
            total,
            elements[isStrided ? column * count + row : row * width + column]);
      }
    for (Number &total : expected)
      total = to.round(total);
    std::vector<Data> arguments{
        rows, {kI32, ids}, {to, Values(bins * width, 3), {bins, width}}};
    Outcome outcome = function.tryRun(arguments);
    EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
    EXPECT_EQ(arguments.back().values(), expected);
    return getTierAndMapping(outcome);
  }

  Type from, to;
  llvm::SmallString<32> mode;
  bool isStrided;
  std::string source;
  Function function;
};
} // namespace

static const std::vector<std::string> kPlans = {"gather", "shared", "atomics"};

TEST(Segment, EveryPlan) {
  for (const std::string &plan : kPlans) {
    Segment segment(kF32, kF32, "add overwrite", plan);
    segment.check(0, 4, 3);
    segment.check(5, 0, 3);
    segment.check(5, 4, 0);
    segment.check(700, 8, 40);
    segment.check(700, 8, 40, /*misalignment=*/1);
    segment.check(300, 3, 600);
    segment.check(9, 1030, 2);
    // Enough rows for partial sums of their own, and for a copy in f64.
    segment.check(4100, 4, 2);
    Segment(kF32, kF32, "add", plan).check(4100, 3, 70);
  }
}

TEST(Segment, CombinersAndTypes) {
  for (const std::string &plan : kPlans) {
    Segment(kBF16, kF32, "max", plan).check(400, 12, 30);
    Segment(kI8, kI8, "min overwrite", plan).check(400, 4, 300);
    Segment(kU8, kU8, "add", plan).check(900, 4, 3);
    Segment(kF64, kF64, "add", plan, /*isStrided=*/plan != "gather")
        .check(400, 6, 30);
  }
}

TEST(Segment, ExtremesOfFloatsOfBothSignsAndNaN) {
  // Each column has its old total, and then the elements that its rows repeat.
  const std::vector<std::array<double, 3>> columns = {
      {-NAN, 1, -1}, {NAN, 1, -1},    {1, -NAN, 2},
      {-1, NAN, -2}, {-2, -3, -1},    {2, 3, 1},
      {-0.0, 1, -1}, {0.0, -0.0, -1}, {0.5, -INFINITY, INFINITY}};
  constexpr int64_t count = 600;
  int64_t width = columns.size();
  Values rows, old;
  for (int64_t i : llvm::seq(count * width))
    rows.push_back(columns[i % width][1 + i / width % 2]);
  for (const auto &column : columns)
    old.push_back(column[0]);
  for (Type type : {kF32, kF64}) {
    for (auto [mode, combine] :
         {std::pair("min", &llvm::minimum), {"max", &llvm::maximum}}) {
      for (const char *plan : {"shared", "atomics"}) {
        std::vector<Data> arguments{{type, rows, {count, width}},
                                    {kI32, Values(count, 0)},
                                    {type, old, {1, width}}};
        Segment(type, type, mode, plan).function.tryRun(arguments);
        for (auto [column, found] : llvm::zip(columns, arguments[2].values())) {
          llvm::APFloat expected(column[0]);
          for (double element : column)
            expected = combine(expected, llvm::APFloat(element));
          EXPECT_TRUE(expected.isNaN() ? std::isnan(found)
                                       : found == expected.convertToDouble())
              << mode << " " << plan << " from " << column[0] << ": " << found;
        }
      }
    }
  }
}

/// With ids that are dropped at the end, or at the start.
static Values getSortedIds(int64_t count, int64_t bins, bool dropsFirst) {
  Values ids = getRandomIds(count, bins);
  for (Number &id : ids)
    id = dropsFirst || id >= 0 ? id : bins;
  llvm::sort(ids);
  return ids;
}

TEST(Segment, SortedIds) {
  for (const char *plan : {"gather", "atomics"}) {
    Segment segment(kF32, kF32, "add overwrite", plan);
    for (int width : {1, 3, 8, 40}) {
      for (int bins : {5, 700}) {
        segment.checkIds(getSortedIds(20000 / width, bins, width == 8), width,
                         bins);
      }
    }
    // Only the very last id is out of order.
    Values ids = getSortedIds(9000, 700, /*dropsFirst=*/false);
    ids.back() = 0;
    segment.checkIds(ids, 2, 700);
  }
}

TEST(Segment, HalfFloatsAreRoundedOnce) {
  for (const char *plan : {"", "gather"}) {
    Segment(kBF16, kBF16, "add", plan).check(3000, 8, 2);
    Segment(kF32, kF16, "add overwrite", plan).check(300, 3, 5000);
    Segment(kF16, kF16, "max", plan).check(300, 4, 50);
  }
}

static const std::string kPassMessages = R"(
    func.func @f(%x: tensor<?x?xf32>, %from: tensor<?xi32>, %to: tensor<?xi32>,
                 %sums: tensor<?x?xf32>) -> tensor<?x?xf32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %edges = tensor.dim %from, %c0 : tensor<?xi32>
      %width = tensor.dim %x, %c1 : tensor<?x?xf32>
      %empty = tensor.empty(%edges, %width) : tensor<?x?xf32>
      %messages = linalg.generic {iterator_types = ["parallel", "parallel"],
          indexing_maps = [affine_map<(e, c) -> (e)>, affine_map<(e, c) -> (e, c)>]}
          ins(%from : tensor<?xi32>) outs(%empty : tensor<?x?xf32>) {
      ^bb0(%source: i32, %old: f32):
        %row = arith.index_cast %source : i32 to index
        %column = linalg.index 1 : index
        %element = tensor.extract %x[%row, %column] : tensor<?x?xf32>
        linalg.yield %element : f32
      } -> tensor<?x?xf32>
      %result = histo.segment add overwrite ins(%messages : tensor<?x?xf32>)
          ids(%to : tensor<?xi32>) outs(%sums : tensor<?x?xf32>) -> tensor<?x?xf32>
      return %result : tensor<?x?xf32>
    })";

static void checkMessages(const Function &function, int64_t nodes,
                          int64_t width, int misalignment = 0,
                          bool isSorted = false) {
  constexpr int64_t edges = 900;
  Data x(kF32, getRandomIds(nodes * width, 9), {nodes, width});
  x.misalignment = misalignment;
  Values from(edges), to(edges), elements = x.values(), expected(nodes * width);
  for (int64_t edge : llvm::seq(edges)) {
    int64_t source = edge * 7 % nodes,
            target = isSorted ? edge * nodes / edges : edge * edge % nodes;
    from[edge] = source;
    to[edge] = target;
    for (int64_t column : llvm::seq(width))
      expected[target * width + column] += elements[source * width + column];
  }
  Data sums(kF32, Values(nodes * width, 3), {nodes, width});
  EXPECT_EQ(function.run({x, {kI32, from}, {kI32, to}, sums}).values(),
            expected);
}

TEST(Segment, GathersRowsFromATable) {
  for (const char *plan : {"", "tier=gather"}) {
    Function function(kPassMessages, plan);
    for (auto [width, misalignment] : {std::pair(8, 0), {8, 1}, {5, 0}})
      checkMessages(function, 30, width, misalignment);
  }
}

/// The sort then stores no keys, whether it takes one pass or two.
TEST(Segment, GathersWithSmallScratch) {
  Function function(kPassMessages, "tier=gather,scratch=small");
  for (int64_t nodes : {30, 700}) {
    checkMessages(function, nodes, 64);
    checkMessages(function, nodes, 65);
    checkMessages(function, nodes, 64, /*misalignment=*/0, /*isSorted=*/true);
  }
}

TEST(Segment, DeterministicSumsHaveTheBitsOfTheGenericOp) {
  constexpr int64_t count = 500, width = 4, bins = 7;
  Dice dice(0);
  Values elements(count * width);
  for (Number &element : elements)
    element = std::ldexp(Number(dice.below(1 << 24) - (1 << 23)),
                         dice.below(60) - 40);
  Data rows(kF32, elements, {count, width}),
      ids(kI32, getRandomIds(count, bins));
  Data sums(kF32, Values(bins * width, 3), {bins, width});
  Data expected = Function::onCpu(R"(
  func.func @f(%rows: memref<?x?xf32>, %ids: memref<?xi32>, %out: memref<7x4xf32>) {
    %columns = memref.transpose %out (i, j) -> (j, i) : memref<7x4xf32> to memref<4x7xf32, strided<[1, 4]>>
    histo.generic deterministic maps [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]
        groups [#histo.group<(i, j) -> (j), add>] ins(%rows, %ids : memref<?x?xf32>, memref<?xi32>)
        outs(%columns : memref<4x7xf32, strided<[1, 4]>>) {
    ^bb0(%element: f32, %id: i32):
      %bin = arith.index_cast %id : i32 to index
      %always = arith.constant true
      histo.yield bin[%bin] if %always with(%element : f32)
    }
    return
  })")
                      .run({rows, ids, sums});
  for (const std::string &plan : kPlans) {
    Segment segment(kF32, kF32, "add deterministic", plan);
    EXPECT_EQ(segment.function.run({rows, ids, sums}).bytes, expected.bytes)
        << plan;
    EXPECT_TRUE(segment.function.program->isDeterministic());
  }
  EXPECT_FALSE(
      Segment(kF32, kF32, "add", "").function.program->isDeterministic());
}

TEST(Large, RowsOfEachShape) {
  Segment segment(kF32, kF32, "add overwrite", "");
  segment.check(70000, 32, 5000);
  segment.check(70000, 3, 100);
  segment.check(70000, 3, 50000);
  segment.check(40000, 64, 5000);
}

TEST(Large, BinsOfManyStretches) {
  Segment segment(kF32, kF32, "add", "gather");
  for (int64_t bins : {1, 3, 200})
    segment.check(getSimulator() ? 200000 : 3000000, 4, bins);
}

using SegmentPlans = GpuTest;

TEST_F(SegmentPlans, SuitTheShape) {
  Segment segment(kF32, kF32, "add overwrite", "");
  auto getPlan = [&](int64_t width, int64_t bins, int64_t rows = 70000) {
    return getTierAndMapping(
        segment.function.query({{rows, width}, {rows}, {bins, width}}));
  };
  EXPECT_EQ(getPlan(32, 5000), "tier=gather,mapping=rows,width=4");
  EXPECT_EQ(getPlan(3, 100), "tier=shared,mapping=columns,window=32");
  EXPECT_EQ(getPlan(3, 50000), "tier=atomics,mapping=rows");
  EXPECT_EQ(getPlan(8, 1 << 20), "tier=atomics,mapping=rows");
  // These would need a copy in f64 that outgrows L2.
  EXPECT_EQ(getPlan(8, 1 << 20, 1 << 22), "tier=gather,mapping=rows");
  EXPECT_EQ(getPlan(10, 1 << 20, 1 << 22), "tier=gather,mapping=rows");
  EXPECT_EQ(getPlan(4, 1 << 21, 1 << 23), "tier=atomics,mapping=rows");
}

TEST_F(SegmentPlans, SmallScratchHasOneCopyOfTheKeys) {
  constexpr int64_t edges = 1 << 22;
  Function function(kPassMessages, "scratch=small");
  auto countBytesPerEdge = [&](int64_t nodes) {
    return function.query({{nodes, 128}, {edges}, {edges}, {nodes, 128}})
               .scratchNeeded /
           edges;
  };
  EXPECT_EQ(countBytesPerEdge(1 << 18), 12);
  // The sort then takes three passes, and so needs both copies of the keys.
  EXPECT_EQ(countBytesPerEdge((1 << 18) + 1), 16);
}

TEST_F(SegmentPlans, OrderedSumsHaveTheSameBitsInEveryRun) {
  constexpr int64_t count = 6000, width = 4, bins = 7;
  Segment segment(kF32, kF32, "add", "#histo.plan<{sums = ordered}>");
  Dice dice(0);
  Values elements(count * width);
  for (Number &element : elements)
    element = std::ldexp(Number(dice.below(1 << 24) - (1 << 23)),
                         dice.below(20) - 40);
  std::vector<Data> arguments{{kF32, elements, {count, width}},
                              {kI32, getRandomIds(count, bins)},
                              {kF32, Values(bins * width, 0), {bins, width}}};
  std::string first = segment.function.run(arguments).bytes;
  for (int run = 0; run < 5; ++run)
    EXPECT_EQ(segment.function.run(arguments).bytes, first);
  EXPECT_TRUE(llvm::StringRef(segment.function.tryRun(arguments).variant)
                  .contains("sums=ordered"));
}

TEST(Segment, WrongSizesFailTheCall) {
  Segment segment(kI32, kI32, "add overwrite", "");
  for (auto [ids, width] : {std::pair(3, 2), {2, 3}}) {
    std::vector<Data> arguments{{kI32, Values(4, 1), {2, 2}},
                                {kI32, Values(ids, 0)},
                                {kI32, Values(width, 7), {1, width}}};
    EXPECT_EQ(segment.function.tryRun(arguments).status, HistoInvalidArgument);
    EXPECT_EQ(arguments.back().values(), Values(width, 7));
  }
}

TEST(Differential, RandomRowsMatchTheReference) {
  for (uint64_t seed : getSeeds(getSimulator() ? 3 : 8)) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    bool isFloat = dice.oneIn(2);
    Type from = dice.among(isFloat ? kFloatTypes : kIntegerTypes);
    Type to = dice.among<Type>(isFloat ? std::vector{kF32, kF64}
                                       : std::vector{kI16, kI32, kI64, kF32});
    auto mode = dice.among<std::string>({"add", "add", "min", "max"});
    mode +=
        dice.among<std::string>({"", " overwrite", " overwrite deterministic"});
    auto plan =
        dice.among<std::string>({"", "gather", "gather", "shared", "atomics"});
    Segment segment(from, to, mode, plan, dice.oneIn(4));
    for (int call = 0; call < (getSimulator() ? 4 : 20); ++call) {
      int64_t most = getSimulator() ? 1 << 12 : 1 << 18,
              width = 1 + dice.nearBoundary(200);
      int64_t bins = 1 + dice.nearBoundary((plan == "shared" ? 2048 : most) /
                                           width),
              count = dice.nearBoundary(most / width);
      Values ids = dice.oneIn(3) ? getSortedIds(count, bins, dice.oneIn(4))
                                 : getRandomIds(count, bins);
      segment.checkIds(ids, width, bins, dice.oneIn(4));
    }
  }
}
