//===- GenericOpsTest.cpp - Scans, sorts and quantiles of a region --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dice.h"

#include "llvm/Support/FormatVariadic.h"

using namespace test;
using llvm::formatv;

namespace {
/// Each sample is `table[x[row, column] & 7] + shift[row]`, and a mask drops
/// some.
struct Samples {
  Samples(int64_t rows, int64_t columns, bool isTransposed)
      : rows(rows), columns(columns), isTransposed(isTransposed) {
    Dice dice(rows + columns);
    Values table{5, -3, 0, 9, 2, 2, 40, INT32_MAX - 3}, x(rows * columns),
        shift, mask;
    for (int64_t row = 0; row < rows; ++row) {
      shift.push_back(dice.below(4));
      for (int64_t column = 0; column < columns; ++column) {
        int64_t element = dice.below(100);
        x[isTransposed ? column * rows + row : row * columns + column] =
            element;
        values.push_back(table[element & 7] + shift.back());
        isKept.push_back(column == 1 || !dice.oneIn(3));
        mask.push_back(isKept.back());
      }
    }
    arguments = {{kI16, x,
                  isTransposed ? mlir::histo::Shape{columns, rows}
                               : mlir::histo::Shape{rows, columns}},
                 {kI32, shift},
                 {kBool, mask, {rows, columns}},
                 {kI32, table}};
    arguments.front().misalignment = 1;
  }

  /// Runs an op whose region ends with `yield`, and returns its output.
  Values run(const std::string &op, const std::string &clauses,
             const std::string &yield, const std::string &plan,
             const Data &output) const {
    std::string source =
        formatv(R"(
    !out = memref<?{4}xi64>
    func.func @f(%x: memref<?x?xi16>, %shift: memref<?xi32>, %mask: memref<?x?xi1>,
                 %table: memref<8xi32>, %out: !out) {{
      %q = arith.constant 0.9 : f64
      %bins = arith.constant 600 : index
      %few = arith.constant 42 : index
      {0} maps [affine_map<(i, j) -> ({3})>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>]
          ins(%x, %shift, %mask : memref<?x?xi16>, memref<?xi32>, memref<?x?xi1>)
          params(%table : memref<8xi32>) {1} {{
      ^bb0(%element: i16, %offset: i32, %keep: i1, %entries: memref<8xi32>):
        %seven = arith.constant 7 : i16
        %low = arith.andi %element, %seven : i16
        %index = arith.index_cast %low : i16 to index
        %entry = memref.load %entries[%index] : memref<8xi32>
        %value = arith.addi %entry, %offset : i32
        %wide = arith.extsi %value : i32 to i64
        %bin = arith.index_cast %value : i32 to index
        histo.yield {2}
      }
      return
    })",
                op, clauses, yield, isTransposed ? "j, i" : "i, j",
                output.shape.size() == 2 ? "x?" : "");
    SCOPED_TRACE(plan + source);
    std::vector<Data> all = arguments;
    all.push_back(output);
    return Function(source, plan).run(all).values();
  }

  int64_t rows, columns;
  bool isTransposed;
  Values values;
  std::vector<bool> isKept;
  std::vector<Data> arguments;
};
} // namespace

TEST(GenericOps, Scan) {
  for (auto [plan, columns] : {std::pair("mapping=thread", 9),
                               {"launch=single_block", 700},
                               {"", 5000}}) {
    Samples samples(3, columns, /*isTransposed=*/columns == 700);
    Values expected;
    for (int64_t i = 0; i < 3 * columns; ++i)
      expected.push_back((i % columns ? expected.back() : 0) +
                         (samples.isKept[i] ? samples.values[i] : 0));
    EXPECT_EQ(samples.run("histo.generic_scan", "outs(%out : !out)",
                          "bin[] if %keep with(%wide : i64)", plan,
                          {kI64, Values(3 * columns, 7), {3, columns}}),
              expected);
  }
}

TEST(GenericOps, Sort) {
  for (auto [plan, bins] : {std::pair("tier=block_sort", 42),
                            {"tier=radix_sort", 42},
                            {"tiles=large", 600}}) {
    Samples samples(7, 500, /*isTransposed=*/true);
    Values expected;
    for (int64_t bin = 0; bin < bins; ++bin)
      for (size_t i = 0; i < samples.values.size(); ++i)
        if (samples.isKept[i] && samples.values[i] == bin)
          expected.push_back(i);
    expected.resize(samples.values.size(), -1);
    EXPECT_EQ(samples.run("histo.generic_sort",
                          formatv("bins({0}) order(%out : !out)",
                                  bins == 42 ? "%few" : "%bins"),
                          "bin[%bin] if %keep", plan,
                          {kI64, Values(expected.size(), 7)}),
              expected);
  }
}

/// Some samples that are kept have the greatest key, as those that are not do.
TEST(GenericOps, Quantile) {
  for (const char *plan : {"mapping=thread", "mapping=warp",
                           "tier=select,mapping=block", "tier=grid_select"}) {
    for (bool isTransposed : {false, true}) {
      Samples samples(9, isTransposed ? 45 : 301, isTransposed);
      Values places;
      for (int64_t row = 0; row < samples.rows; ++row) {
        Values kept;
        int64_t first = row * samples.columns, place = first;
        for (int64_t i = first; i < first + samples.columns; ++i)
          if (samples.isKept[i])
            kept.push_back(samples.values[i]);
        llvm::sort(kept);
        Number quantile = kept[static_cast<size_t>((kept.size() - 1) * 0.9)];
        while (!samples.isKept[place] || samples.values[place] != quantile)
          ++place;
        places.push_back(isTransposed ? place - first : quantile);
      }
      EXPECT_EQ(samples.run(isTransposed ? "histo.generic_quantile lower locate"
                                         : "histo.generic_quantile lower",
                            "at(%q : f64) nans last outs(%out : !out)",
                            isTransposed ? "bin[] if %keep with(%value : i32)"
                                         : "bin[] if %keep with(%wide : i64)",
                            plan, {kI64, Values(9, 7), {9, 1}}),
                places);
    }
  }
}

/// A temporary of the samples would pass the scratch limit.
TEST(GenericOps, ProducersFuseIntoNamedOps) {
  Function function(R"(
  func.func @f(%x: tensor<9000xf64>, %sums: tensor<9000xf64>, %counts: tensor<3xi32>,
               %clip: tensor<1xf64>) -> (tensor<9000xf64>, tensor<3xi32>, tensor<1xf64>) {
    %size = math.absf %x : tensor<9000xf64>
    %q = arith.constant 0.75 : f64
    %bins = arith.constant 3 : index
    %edges = arith.constant dense<[0.0, 1.0, 3.0, 9.0]> : tensor<4xf64>
    %0 = histo.scan ins(%size : tensor<9000xf64>) outs(%sums : tensor<9000xf64>) -> tensor<9000xf64>
    %1 = histo.sort_by_bin ins(%size : tensor<9000xf64>) edges(%edges : tensor<4xf64>) bins(%bins)
        counts(%counts : tensor<3xi32>) -> tensor<3xi32>
    %2 = histo.quantile lower ins(%size : tensor<9000xf64>) at(%q : f64)
        outs(%clip : tensor<1xf64>) -> tensor<1xf64>
    return %0, %1, %2 : tensor<9000xf64>, tensor<3xi32>, tensor<1xf64>
  })",
                    "", /*scratchLimit=*/30000);
  Values x, sums;
  for (int i = 0; i < 9000; ++i) {
    x.push_back(i % 9 - 6);
    sums.push_back((i ? sums.back() : 0) + std::abs(x.back()));
  }
  std::vector<Data> arguments{
      {kF64, x}, {kF64, x}, {kI32, {7, 7, 7}}, {kF64, Values{7}}};
  Outcome outcome = function.tryRun(arguments);
  ASSERT_EQ(outcome.status, HistoSuccess) << outcome.message;
  EXPECT_EQ(arguments[1].values(), sums);
  EXPECT_EQ(arguments[2].values(), (Values{1000, 4000, 4000}));
  EXPECT_EQ(arguments[3].values(), Values{4});
}
