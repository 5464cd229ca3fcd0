//===- RaiseTest.cpp - Raised loops beside the loops themselves -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/Support/FormatVariadic.h"

using namespace test;

static constexpr int64_t kRows = 5, kColumns = 301, kBins = 11;

/// Runs `body` as it is on the CPU, and raised on the device under test. A loop
/// that stays there gets a remark, which fails the test.
static void check(const char *body) {
  std::string source = llvm::formatv(R"(
    !ids = memref<?x?xi32>
    !weights = memref<?x?xi16>
    !totals = memref<?x?xi64>
    func.func @f(%ids: !ids, %weights: !weights, %totals: !totals) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %zero = arith.constant 0 : i16
      %one = arith.constant 1 : i64
      %rows = memref.dim %ids, %c0 : !ids
      %columns = memref.dim %ids, %c1 : !ids
      {0}
      return
    })",
                                     body);
  std::mt19937 random(1);
  Values ids, weights;
  for (int64_t i = 0; i < kRows * kColumns; ++i) {
    ids.push_back(random() % kBins);
    weights.push_back(static_cast<int>(random() % 41) - 20);
  }
  std::vector<Data> arguments{{kI32, ids, {kRows, kColumns}},
                              {kI16, weights, {kRows, kColumns}},
                              {kI64, Values(kBins * kBins, 3), {kBins, kBins}}};
  mlir::histo::CompileOptions options = getOptions();
  options.raise = true;
  Values expected = Function::onCpu(source).run(arguments).values();
  EXPECT_NE(expected, arguments.back().values());
  EXPECT_EQ(Function(source, options).run(arguments).values(), expected);
}

TEST(Raise, MaskedWeightsForEachRow) {
  check(R"(
    scf.for %i = %c0 to %rows step %c1 {
      scf.for %j = %c0 to %columns step %c1 {
        %weight = memref.load %weights[%i, %j] : !weights
        %skip = arith.cmpi slt, %weight, %zero : i16
        scf.if %skip {
        } else {
          %id = memref.load %ids[%i, %j] : !ids
          %bin = arith.index_cast %id : i32 to index
          %update = arith.extsi %weight : i16 to i64
          %old = memref.load %totals[%i, %bin] : !totals
          %new = arith.addi %update, %old : i64
          memref.store %new, %totals[%i, %bin] : !totals
        }
      }
    })");
}

TEST(Raise, AtomicsWithTheBatchLast) {
  check(R"(
    scf.parallel (%j, %i) = (%c3, %c1) to (%columns, %rows) step (%c3, %c1) {
      %id = memref.load %ids[%i, %j] : !ids
      %weight = memref.load %weights[%i, %j] : !weights
      %bin = arith.index_cast %id : i32 to index
      %update = arith.extsi %weight : i16 to i64
      memref.atomic_rmw mins %update, %totals[%bin, %i] : (i64, !totals) -> i64
    })");
}

TEST(Raise, PairsFromTwoFixedRows) {
  check(R"(
    scf.for %j = %c1 to %columns step %c1 {
      %a = memref.load %ids[%c0, %j] : !ids
      %b = memref.load %ids[%c3, %j] : !ids
      %x = arith.index_cast %a : i32 to index
      %y = arith.index_cast %b : i32 to index
      memref.atomic_rmw addi %one, %totals[%x, %y] : (i64, !totals) -> i64
    })");
}

TEST(Raise, ATableAndADivisionStayUnderTheirCondition) {
  check(R"(
    scf.for %j = %c0 to %columns step %c1 {
      %weight = memref.load %weights[%c1, %j] : !weights
      %positive = arith.cmpi sgt, %weight, %zero : i16
      scf.if %positive {
        %at = arith.index_cast %weight : i16 to index
        %id = memref.load %ids[%c0, %at] : !ids
        %wide = arith.index_cast %id : i32 to index
        %bin = arith.divsi %wide, %at : index
        memref.atomic_rmw addi %one, %totals[%c3, %bin] : (i64, !totals) -> i64
      }
    })");
}
