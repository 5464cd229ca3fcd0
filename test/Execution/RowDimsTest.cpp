//===- RowDimsTest.cpp - Generic histograms whose bins hold rows ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dice.h"
#include "Tiers.h"

#include "llvm/Support/FormatVariadic.h"

using namespace test;
using llvm::formatv;

namespace {
/// For each batch entry, the sums and the counts of `scale[column] * x[row,
/// column]` in each bin. The rows have two dimensions, and so does each row.
struct Rows {
  void check(const std::string &plan,
             std::optional<uint64_t> scratchLimit = std::nullopt) const {
    std::string source = formatv(R"(
    !x = memref<2x3x{0}x2x4xf32>
    !ids = memref<2x3x{0}{2}xi32>
    !sums = memref<2x{1}x2x4xf32>
    !counts = memref<2x{1}x2x4xi64>
    func.func @f(%x: !x, %ids: !ids, %scale: memref<4xf32>, %sums: !sums, %counts: !counts) {{
      histo.generic {4} maps [affine_map<(b, r, s, c, d) -> (b, r, s, c, d)>,
                              affine_map<(b, r, s, c, d) -> (b, r, s{3})>,
                              affine_map<(b, r, s, c, d) -> (d)>]
          groups [#histo.group<(b, r, s, c, d) -> (b, c, d), add, add, row_dims = 2>]
          ins(%x, %ids, %scale : !x, !ids, memref<4xf32>) outs(%sums, %counts : !sums, !counts) {{
      ^bb0(%element: f32, %id: i32, %factor: f32):
        %bin = arith.index_cast %id : i32 to index
        %scaled = arith.mulf %element, %factor : f32
        %one = arith.constant 1 : i64
        %true = arith.constant true
        histo.yield bin[%bin] if %true with(%scaled, %one : f32, i64)
      }
      return
    })",
                                 kLength, bins, hasIdForEachColumn ? "x4" : "",
                                 hasIdForEachColumn ? ", d" : "", mode);
    SCOPED_TRACE(plan + source);
    int64_t rows = 2 * 3 * kLength, idsPerRow = hasIdForEachColumn ? 4 : 1;
    Values x = getRandomIds(rows * 8, 6),
           ids = getRandomIds(rows * idsPerRow, bins), scale{1, 2, -1, 3};
    Values sums(2 * bins * 8, mode.find("overwrite") == 0 ? 0 : 5),
        counts = sums;
    for (int64_t i = 0; i < rows * 8; ++i) {
      auto id = static_cast<int64_t>(ids[i / 8 * idsPerRow + i % idsPerRow]);
      if (id < 0 || id >= bins)
        continue;
      int64_t key = (i / (rows * 4) * bins + id) * 8 + i % 8;
      sums[key] += x[i] * scale[i % 4];
      ++counts[key];
    }
    mlir::histo::Shape idShape{2, 3, kLength}, shape{2, bins, 2, 4};
    if (hasIdForEachColumn)
      idShape.push_back(4);
    std::vector<Data> arguments{{kF32, x, {2, 3, kLength, 2, 4}},
                                {kI32, ids, idShape},
                                {kF32, scale},
                                {kF32, Values(sums.size(), 5), shape},
                                {kI64, Values(sums.size(), 5), shape}};
    Outcome outcome = Function(source, plan, scratchLimit).tryRun(arguments);
    ASSERT_EQ(outcome.status, HistoSuccess) << outcome.message;
    EXPECT_EQ(arguments[3].values(), sums);
    EXPECT_EQ(arguments[4].values(), counts);
  }

  static constexpr int64_t kLength = 50;
  int64_t bins;
  std::string mode;
  bool hasIdForEachColumn = false;
};
} // namespace

TEST(RowDims, TheTiersForRows) {
  for (const char *plan :
       {"", "tier=gather", "tier=gather,mapping=rows,width=1,sums=wide",
        "tier=shared", "tier=atomics,slots=32", "tier=atomics,spill=wide"})
    for (const char *mode : {"", "overwrite"})
      Rows{20, mode}.check(plan);
}

TEST(RowDims, AnIdForEachColumn) {
  for (const char *plan : {"", "tier=shared", "tier=atomics"})
    Rows{20, "overwrite", /*hasIdForEachColumn=*/true}.check(plan);
}

/// `gather` knows a row's bin from the sort, and the region may use that bin.
TEST(RowDims, UpdatesThatDependOnTheBin) {
  constexpr int64_t rows = 200, bins = 6;
  Values ids = getRandomIds(rows, bins), expected(bins * 4, 0);
  for (Number id : ids)
    for (int64_t column = 0; id >= 0 && id < bins && column < 4; ++column)
      expected[static_cast<int64_t>(id) * 4 + column] += id;
  for (bool isFlat : {true, false}) {
    std::string source =
        formatv(R"(
    func.func @f(%x: memref<?x4xi32>, %ids: memref<?xi32>, %out: memref<{0}x4xi32>) {{
      histo.generic overwrite maps [affine_map<(r, c) -> (r, c)>, affine_map<(r, c) -> (r)>]
          groups [#histo.group<(r, c) -> (c), add, row_dims = 1>]
          ins(%x, %ids : memref<?x4xi32>, memref<?xi32>) outs(%out : memref<{0}x4xi32>) {{
      ^bb0(%element: i32, %id: i32):
        %columns = arith.constant 3 : index
        %flat = arith.index_cast %id : i32 to index
        %outer = arith.divui %flat, %columns : index
        %inner = arith.remui %flat, %columns : index
        %start = arith.muli %outer, %columns : index
        %again = arith.addi %start, %inner : index
        %factor = arith.index_cast %again : index to i32
        %update = arith.muli %element, %factor : i32
        %true = arith.constant true
        histo.yield bin[{1}] if %true with(%update : i32)
      }
      return
    })",
                isFlat ? "6" : "2x3", isFlat ? "%flat" : "%outer, %inner");
    Data out(kI32, Values(bins * 4, 5),
             isFlat ? mlir::histo::Shape{6, 4} : mlir::histo::Shape{2, 3, 4});
    EXPECT_EQ(
        Function(source, "tier=gather")
            .run({{kI32, Values(rows * 4, 1), {rows, 4}}, {kI32, ids}, out})
            .values(),
        expected);
  }
}

using EveryTier = GpuTest;

TEST_F(EveryTier, WithRowDims) {
  for (const Tier &tier : getWeightedTiers())
    Rows{tier.fit(20, 2), "overwrite"}.check(tier.plan);
}

/// The limits cut the output between batch entries, between bins, and within a
/// row.
TEST(RowDims, DeterministicSumsWorkInBands) {
  for (uint64_t limit : {30000, 6000, 600})
    Rows{limit == 600 ? 2 : 40, "deterministic"}.check("", limit);
  Rows{600, "overwrite deterministic"}.check("tier=gather",
                                             /*scratchLimit=*/100000);
}
