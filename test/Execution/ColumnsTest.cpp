//===- ColumnsTest.cpp - Sums over columns of narrow samples --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"
#include "Samples.h"

#include "llvm/Support/FormatVariadic.h"

using namespace test;
using llvm::formatv;

static constexpr int64_t kBins = 19, kRows = 1501;

/// Each column has its own hot bin for a while, and then another.
static Data getIds(Type type, int64_t columns) {
  std::mt19937_64 random(columns);
  Values ids;
  for (int64_t row = 0; row < kRows; ++row)
    for (int64_t column = 0; column < columns; ++column)
      ids.push_back((random() % 4 == 0 ? random() : column + row / 900) %
                    (kBins + 1));
  return {type, ids, {kRows, columns}};
}

/// Weighs each sample by its row and by a table with a row for each column, as
/// a tree's gradients are. The weights are small integers, so any order is
/// exact.
static void checkColumns(Type id, Type total, const std::string &flags) {
  Function function(formatv(R"(
    !ids = memref<?x?x{0}>
    !sums = memref<?x{2}x{1}>
    !most = memref<?x{2}xi32>
    func.func @f(%x: !ids, %w: memref<?xi32>, %table: memref<?xi32>, %sums: !sums, %most: !most) {{
      %bins = arith.constant {2} : index
      histo.generic overwrite {3} maps [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]
          groups [#histo.group<(i, j) -> (j), add, max>]
          ins(%x, %w : !ids, memref<?xi32>) params(%table : memref<?xi32>)
          outs(%sums, %most : !sums, !most) {{
      ^bb0(%id: {0}, %ofRow: i32, %entries: memref<?xi32>):
        %bin = arith.index_cast %id : {0} to index
        %keep = arith.cmpi ult, %bin, %bins : index
        %column = histo.entry group 0
        %first = arith.muli %column, %bins : index
        %place = arith.addi %first, %bin : index
        %ofBin = memref.load %entries[%place] : memref<?xi32>
        %weight = arith.addi %ofRow, %ofBin : i32
        %addend = arith.{4} %weight : i32 to {1}
        histo.yield bin[%bin] if %keep with(%addend, %weight : {1}, i32)
      }
      return
    })",
                            id.name, total.name, kBins, flags,
                            total.name == kI64.name ? "extsi" : "sitofp"));
  for (int64_t columns : {4, 28, 30, 68}) {
    int64_t keys = columns * kBins;
    Data ids = getIds(id, columns);
    Values ofRow = getRandomIds(kRows, 99), table = getRandomIds(keys + 1, 50);
    Values sums(keys), most(keys, kI32.lowest());
    for (auto [i, bin] : llvm::enumerate(ids.values())) {
      if (bin >= kBins)
        continue;
      size_t key = i % columns * kBins + static_cast<size_t>(bin);
      Number weight = ofRow[i / columns] + table[key];
      sums[key] += weight;
      most[key] = std::max(most[key], weight);
    }
    std::vector<Data> arguments{ids,
                                {kI32, ofRow},
                                {kI32, table},
                                {total, Values(keys, 7), {columns, kBins}},
                                {kI32, Values(keys, 7), {columns, kBins}}};
    Outcome outcome = function.tryRun(arguments);
    ASSERT_EQ(outcome.status, HistoSuccess) << outcome.message;
    EXPECT_EQ(arguments[3].values(), sums) << columns << outcome.variant;
    EXPECT_EQ(arguments[4].values(), most) << columns << outcome.variant;
    if (flags.empty())
      EXPECT_EQ(llvm::StringRef(outcome.variant).contains("width=4"),
                columns % 4 == 0)
          << outcome.variant;
  }
}

using Columns = GpuTest;

TEST_F(Columns, IntegerSums) { checkColumns(kI8, kI64, ""); }

TEST_F(Columns, FloatSums) {
  checkColumns(kI8, kF32, "");
  checkColumns(kI16, kF64, "");
}

TEST_F(Columns, DeterministicSums) { checkColumns(kI8, kF32, "deterministic"); }
