//===- BatchTest.cpp - Histograms along axes ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace test;
using llvm::formatv;
using mlir::histo::Shape;
using testing::IsSubstring;

namespace {
/// A bincount or, with no bins, a count_nonzero, of an array with dynamic
/// sizes.
class Batch {
public:
  /// `layout` is that of the input's type, if it has one.
  Batch(Type type, size_t rank, const Shape &axes, int64_t bins,
        const std::string &plan = "", const std::string &layout = "",
        bool overwrite = true)
      : type(type), axes(axes), bins(bins), overwrite(overwrite),
        function(getSource(rank, layout), plan) {}

  /// Returns the variant that ran.
  std::string check(const Shape &shape, Shape strides = {},
                    int misalignment = 0) const;

private:
  std::string getSource(size_t rank, const std::string &layout) const;

  Type type;
  Shape axes;
  int64_t bins;
  bool overwrite;
  Function function;
};
} // namespace

std::string Batch::getSource(size_t rank, const std::string &layout) const {
  auto dynamic = [](size_t count) {
    return llvm::join(std::vector<std::string>(count, "?x"), "");
  };
  return formatv(
      R"(
    !in = memref<{0}{1}{2}>
    !out = memref<{3}{4}i64>
    func.func @f(%x: !in, %out: !out) {{
      histo.{5} {6} ins(%x : !in) axes [{7:$[,]}] outs(%out : !out)
      return
    })",
      dynamic(rank), type.name, layout.empty() ? "" : ", " + layout,
      dynamic(rank - axes.size()), bins ? std::to_string(bins) + "x" : "",
      bins ? "bincount" : "count_nonzero", overwrite ? "overwrite" : "",
      llvm::make_range(axes.begin(), axes.end()));
}

std::string Batch::check(const Shape &shape, Shape strides,
                         int misalignment) const {
  int64_t points = 1, origin = 0, extent = 1, keys = std::max<int64_t>(bins, 1);
  Shape dense(shape.size()), keyStrides(shape.size()),
      outShape(bins ? 1 : 0, bins);
  for (int64_t axis : llvm::reverse(llvm::seq<int64_t>(shape.size()))) {
    dense[axis] = std::exchange(points, points * shape[axis]);
    if (!llvm::is_contained(axes, axis)) {
      keyStrides[axis] = std::exchange(keys, keys * shape[axis]);
      outShape.insert(outShape.begin(), shape[axis]);
    }
  }
  if (strides.empty())
    strides = dense;
  for (auto [size, stride] : llvm::zip(shape, strides)) {
    int64_t span = std::max<int64_t>(size - 1, 0) * stride;
    origin += std::max<int64_t>(-span, 0);
    extent += std::abs(span);
  }

  Data input(type, getRandomIds(extent, bins ? bins : 2), shape);
  input.strides = strides;
  input.origin = origin;
  input.misalignment = misalignment;
  std::vector<Number> elements = input.values(),
                      expected(keys, overwrite ? 0 : 7);
  for (int64_t point : llvm::seq(points)) {
    int64_t element = origin, key = 0;
    for (size_t axis : llvm::seq(shape.size())) {
      int64_t index = point / dense[axis] % shape[axis];
      element += index * strides[axis];
      key += index * keyStrides[axis];
    }
    Number x = elements[element];
    if (bins ? x >= 0 && x < bins : x != 0)
      ++expected[key + (bins ? static_cast<int64_t>(x) : 0)];
  }

  std::vector<Data> arguments{input,
                              {kI64, std::vector<Number>(keys, 7), outShape}};
  Outcome outcome = function.tryRun(arguments);
  EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
  EXPECT_EQ(arguments.back().values(), expected)
      << type.name << testing::PrintToString(shape) << " with strides "
      << testing::PrintToString(strides) << " over "
      << testing::PrintToString(axes) << ", " << bins << " bins, "
      << outcome.variant;
  return outcome.variant;
}

TEST(Batch, EverySubsetOfThreeAxes) {
  for (int subset = 0; subset < 8; ++subset) {
    Shape axes;
    for (int axis = 0; axis < 3; ++axis)
      if (subset >> axis & 1)
        axes.push_back(axis);
    Batch batch(kI16, 3, axes, 6);
    for (const Shape &shape :
         {Shape{5, 7, 3}, {3, 40, 67}, {0, 4, 4}, {4, 0, 4}, {1, 1, 1}})
      batch.check(shape, {}, /*misalignment=*/1);
  }
}

TEST(Batch, RankEight) {
  Batch(kU8, 8, {0, 2, 3, 7}, 5).check({2, 3, 2, 2, 1, 3, 2, 19});
  Batch(kF32, 8, {1, 4, 6}, 0).check({2, 5, 2, 1, 3, 2, 4, 8});
}

TEST(Batch, TransposedSlicedBroadcastAndReversed) {
  for (int64_t bins : {0, 9}) {
    for (int64_t axis : {0, 1}) {
      Batch any(kI32, 2, {axis}, bins, "", "strided<[?, ?], offset: ?>");
      for (const Shape &strides :
           {Shape{1, 50}, {200, 2}, {0, 1}, {3, 0}, {-70, -1}, {1, -47}})
        any.check({45, 68}, strides);
      Batch transposed(kI32, 2, {axis}, bins, "", "strided<[1, ?], offset: ?>");
      for (int64_t pitch : {44, 47, -48})
        transposed.check({44, 68}, {1, pitch});
    }
  }
}

TEST(Batch, CountNonzeroOfEveryType) {
  for (const std::vector<Type> &types : {kIntegerTypes, kFloatTypes})
    for (Type type : types)
      for (int64_t axis : {0, 1})
        Batch(type, 2, {axis}, 0).check({37, 80});
}

TEST(Batch, CountNonzeroKeepsNaNAndSubnormals) {
  for (Type type : kFloatTypes) {
    Function function(formatv(R"(
      func.func @f(%x: tensor<2x5x{0}>) -> tensor<2x1xi64> {{
        %init = tensor.empty() : tensor<2x1xi64>
        %n = histo.count_nonzero overwrite ins(%x : tensor<2x5x{0}>) axes [-1]
            outs(%init : tensor<2x1xi64>) -> tensor<2x1xi64>
        return %n : tensor<2x1xi64>
      })",
                              type.name));
    Number tiny = type.neighbour(0, 1);
    EXPECT_EQ(function
                  .run({{type,
                         {NAN, -0.0L, 0, tiny, 2, -tiny, 0, 0, 0, INFINITY},
                         {2, 5}},
                        {kI64, {7, 7}, {2, 1}}})
                  .values(),
              (std::vector<Number>{3, 2}))
        << type.name;
  }
}

TEST(Batch, MoreBinsThanSharedMemoryHolds) {
  for (int64_t axis : {0, 1})
    Batch(kI32, 2, {axis}, 70000)
        .check(axis == 0 ? Shape{900, 3} : Shape{3, 900});
}

using BatchPlans = GpuTest;

TEST_F(BatchPlans, TheShapePicksTheMapping) {
  Batch rows(kI32, 2, {1}, 9), columns(kF32, 2, {0}, 0);
  EXPECT_PRED_FORMAT2(IsSubstring, "mapping=thread", rows.check({700, 5}));
  EXPECT_PRED_FORMAT2(IsSubstring, "mapping=warp", rows.check({21, 301}));
  EXPECT_PRED_FORMAT2(IsSubstring, "mapping=block,launch=cooperative",
                      rows.check({2, 30001}));
  EXPECT_PRED_FORMAT2(IsSubstring, "mapping=block,launch=single_block",
                      rows.check({257, 2049}));
  EXPECT_PRED_FORMAT2(IsSubstring, "mapping=warp", rows.check({1024, 2049}));
  EXPECT_PRED_FORMAT2(IsSubstring,
                      "tier=register,mapping=columns,window=32,width=4",
                      columns.check({300, 200}));
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "width",
                      columns.check({300, 201}));
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "width",
                      columns.check({300, 200}, {}, 1));
}

TEST_F(BatchPlans, EveryMappingWithEveryLaunch) {
  for (const char *mapping :
       {"flat", "block", "warp", "thread", "columns,window=8"})
    for (const char *launch : {"single_block", "cooperative", "plain"})
      for (int64_t axis : {0, 1})
        for (auto [tier, bins] : {std::pair("shared", 11), {"register", 3}}) {
          if (bins == 3 && mapping == std::string("flat"))
            continue;
          Batch batch(
              kI16, 2, {axis}, bins,
              formatv(
                  "tier={0},mapping={1},launch={2},threads=64,blocks_per_sm=4",
                  tier, mapping, launch),
              "", /*overwrite=*/axis == 0 || bins == 3);
          for (auto [entries, length] : {std::pair(11, 203), {3, 2500}})
            batch.check(axis == 0 ? Shape{length, entries}
                                  : Shape{entries, length},
                        {}, 1);
        }
}

TEST_F(BatchPlans, EveryTierWithEntriesInTheKey) {
  for (const Tier &tier : getTiers())
    for (const Shape &axes : {Shape{0}, {1}, {2}, {0, 2}})
      // The entries are dynamic, and each is part of a key.
      if (tier.takesDynamicSizes() && !tier.takesOneNarrowInput)
        Batch(kU8, 3, axes, 7, tier.plan + ",mapping=flat,threads=64")
            .check({5, 9, 37}, {}, 3);
}

TEST_F(BatchPlans, EachEntryHasSlicesOfItsOwn) {
  for (const char *launch : {"single_block", "cooperative", "plain"})
    for (int64_t axis : {0, 1})
      Batch(kI16, 2, {axis}, 700,
            formatv("tier=sliced,mapping=block,slice=256,threads=64,blocks_per_"
                    "sm=8,launch={0}",
                    launch))
          .check(axis == 0 ? Shape{2501, 5} : Shape{5, 2501}, {}, 1);
}

/// A vector then starts at any column, and may span several rows.
TEST_F(BatchPlans, DenseColumnsAreReadAsOneRow) {
  for (Type type : {kU8, kI32}) {
    Batch batch(type, 2, {0}, 11, "tier=shared,mapping=flat,threads=64");
    for (int64_t columns : {1, 3, 16, 28, 100})
      for (int misalignment : {0, 1})
        batch.check({301, columns}, {}, misalignment);
  }
}

TEST_F(BatchPlans, EveryWidthOfColumns) {
  for (int64_t width : {2, 4, 16})
    Batch(kU8, 3, {1}, 2,
          formatv("mapping=columns,window=4,width={0},threads=32", width))
        .check({2, 101, 48});
}

/// The lanes of a warp start at different columns of their vectors.
TEST_F(BatchPlans, VectorsOfColumnsInSharedMemory) {
  for (auto [type, width] :
       {std::pair(kU8, 4), {kU8, 16}, {kI16, 4}, {kI32, 8}})
    for (int64_t window : {1, 8, 32})
      Batch(
          type, 2, {0}, 11,
          formatv("tier=shared,mapping=columns,window={0},width={1},threads=64",
                  window, width))
          .check({203, 48});
}

TEST(Batch, GroupsWithBatchesOfTheirOwn) {
  Function function(R"(
    func.func @f(%x: memref<2x3xi32>, %rows: memref<2x2xi32>, %columns: memref<3xi32>) {
      %true = arith.constant true
      %one = arith.constant 1 : i32
      histo.generic overwrite maps [affine_map<(i, j) -> (i, j)>]
          groups [#histo.group<(i, j) -> (i), add>, #histo.group<(i, j) -> (j), add>]
          ins(%x : memref<2x3xi32>) outs(%rows, %columns : memref<2x2xi32>, memref<3xi32>) {
      ^bb0(%id: i32):
        %bin = arith.index_cast %id : i32 to index
        %column = histo.entry group 1
        %weight = arith.index_cast %column : index to i32
        histo.yield bin[%bin] if %true with(%weight : i32), bin[] if %true with(%id : i32)
      }
      return
    })");
  std::vector<Data> arguments{{kI32, {0, 1, 1, 1, 5, 0}, {2, 3}},
                              {kI32, {7, 7, 7, 7}, {2, 2}},
                              {kI32, {7, 7, 7}}};
  ASSERT_EQ(function.tryRun(arguments).status, HistoSuccess);
  EXPECT_EQ(arguments[1].values(), (std::vector<Number>{0, 3, 2, 0}));
  EXPECT_EQ(arguments[2].values(), (std::vector<Number>{1, 6, 1}));
}

TEST(Batch, IntoATransposedOutput) {
  Function function(R"(
    func.func @f(%x: memref<2x3xi32>, %out: memref<2x2xi32, strided<[1, 3]>>) {
      histo.bincount overwrite ins(%x : memref<2x3xi32>) axes [1]
          outs(%out : memref<2x2xi32, strided<[1, 3]>>)
      return
    })");
  Data out(kI32, {7, 7, 7, 7, 7}, {2, 2});
  out.strides = {1, 3};
  EXPECT_EQ(function.run({{kI32, {0, 1, 1, 0, 0, 0}, {2, 3}}, out}).values(),
            (std::vector<Number>{1, 3, 7, 2, 0}));
}
