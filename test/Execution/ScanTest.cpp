//===- ScanTest.cpp - Running sums along the bins -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/Support/FormatVariadic.h"

using namespace test;

namespace {
class Scan {
public:
  Scan(Type from, Type to, bool isExclusive)
      : from(from), to(to), isExclusive(isExclusive),
        function(llvm::formatv(R"(
    func.func @f(%x: memref<?x?x{0}>, %sums: memref<?x?x{1}>) {{
      histo.scan {2} ins(%x : memref<?x?x{0}>) outs(%sums : memref<?x?x{1}>)
      return
    })",
                               from.name, to.name,
                               isExclusive ? "exclusive" : "")) {}

  void check(int64_t rows, int64_t length, int64_t columns) const {
    Data input(from, getRandomIds(rows * length, 200), {rows, length});
    Values elements = input.values(), expected;
    for (int64_t row = 0; row < rows; ++row) {
      Number sum = 0;
      for (int64_t column = 0; column < columns; ++column) {
        Number before = sum;
        sum += column < length ? elements[row * length + column] : 0;
        expected.push_back(isExclusive ? before : sum);
      }
    }
    Data output(to, Values(rows * columns, 7), {rows, columns});
    EXPECT_EQ(function.run({input, output}).values(),
              Data(to, expected).values())
        << rows << " rows of " << length << ' ' << from.name;
  }

  Type from, to;
  bool isExclusive;
  Function function;
};
} // namespace

TEST(ScanOp, RowsOfEveryLength) {
  Scan scan(kI32, kI64, /*isExclusive=*/false);
  for (auto [rows, length] : {std::pair(0, 5),
                              {3, 0},
                              {700, 16},
                              {3, 17},
                              {2, 513},
                              {1, 4097},
                              {2, 5000}})
    scan.check(rows, length, length);
}

TEST(ScanOp, OffsetsMayEndWithTheTotal) {
  Scan scan(kU8, kI32, /*isExclusive=*/true);
  for (int64_t length : {0, 8, 512, 4096})
    for (int64_t extra : {0, 1})
      scan.check(2, length, length + extra);
}

TEST(ScanOp, SignedBytesAndFloats) {
  Scan(kI8, kI64, /*isExclusive=*/false).check(2, 600, 600);
  Scan(kF32, kF64, /*isExclusive=*/true).check(1, 4500, 4501);
}

TEST(ScanOp, AnInfinityDoesNotReachEarlierSums) {
  Values elements(40, 1), expected;
  elements.back() = INFINITY;
  for (int column = 0; column < 40; ++column)
    expected.push_back(column);
  EXPECT_EQ(
      Scan(kF32, kF32, /*isExclusive=*/true)
          .function
          .run({{kF32, elements, {1, 40}}, {kF32, Values(40, 7), {1, 40}}})
          .values(),
      expected);
}

TEST(ScanOp, ShapesThatDisagreeFailTheCall) {
  Scan scan(kI32, kI32, /*isExclusive=*/false);
  for (const mlir::histo::Shape &shape :
       {mlir::histo::Shape{2, 4}, {2, 2}, {1, 3}}) {
    Values old(shape[0] * shape[1], 7);
    std::vector<Data> arguments{{kI32, Values(6, 1), {2, 3}},
                                {kI32, old, shape}};
    EXPECT_EQ(scan.function.tryRun(arguments).status, HistoInvalidArgument);
    EXPECT_EQ(arguments.back().values(), old);
  }
}
