//===- OutliersTest.cpp - Flow bins and automatic ranges ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"
#include "llvm/Support/FormatVariadic.h"

using namespace test;
using llvm::formatv;

static Function compile(Type type, const std::string &op,
                        const std::string &clauses,
                        const std::string &plan = "") {
  return Function(formatv(R"(
    func.func @f(%x: memref<?x{0}>, %lo: f64, %edges: memref<3xf32>, %out: memref<?xi32>) {{
      %hi = arith.constant 4.0 : f64
      %first = arith.constant 0 : i64
      %last = arith.constant 4 : i64
      histo.{1} overwrite ins(%x : memref<?x{0}>) {2} outs(%out : memref<?xi32>)
      return
    })",
                          type.name, op, clauses),
                  plan);
}

static std::vector<Data> getArguments(Type type, const Values &samples,
                                      int64_t bins) {
  return {{type, samples},
          Data::scalar(kF64, 0),
          {kF32, {0, 2, 4}},
          Data::filled(kI32, bins, 0x5a)};
}

TEST(Flow, UnderflowOverflowAndNaN) {
  Values samples{-INFINITY, -1, 0, 2, 3, 4, 5, INFINITY, NAN, NAN, NAN, -NAN};
  for (const auto &[op, range] :
       {std::pair<std::string, std::string>("even", "range(%lo, %hi : f64)"),
        {"even", "range(%lo, %hi : f64) rule histc"},
        {"range", "edges(%edges : memref<3xf32>)"}}) {
    EXPECT_EQ(compile(kF32, op, range + " outliers flow")
                  .run(getArguments(kF32, samples, 5))
                  .values(),
              (Values{2, 1, 3, 2, 4}))
        << range;
    EXPECT_EQ(compile(kF32, op, range + " upper open outliers flow")
                  .run(getArguments(kF32, samples, 5))
                  .values(),
              (Values{2, 1, 2, 3, 4}))
        << range;
  }
}

TEST(Flow, InSlicesThatCopyTheirOwnEdges) {
  Values samples{-INFINITY, -1, 0, 2, 3, 4, 5, INFINITY, NAN, NAN, NAN, -NAN};
  EXPECT_EQ(compile(kF32, "range",
                    "edges(%edges : memref<3xf32>) outliers flow",
                    "tier=sliced,slice=2,edges=slice")
                .run(getArguments(kF32, samples, 5))
                .values(),
            (Values{2, 1, 3, 2, 4}));
}

TEST(Flow, OnIntegers) {
  Function function =
      compile(kI8, "even", "range(%first, %last : i64) outliers flow");
  EXPECT_EQ(
      function.run(getArguments(kI8, {-128, 0, 1, 4, 5, 127}, 5)).values(),
      (Values{1, 2, 1, 2, 0}));
  for (int64_t bins : {2, 3}) {
    std::vector<Data> tooFew = getArguments(kI8, {1}, bins);
    EXPECT_EQ(function.tryRun(tooFew).status, HistoInvalidArgument);
  }
}

TEST(AutomaticRange, IsThatOfTheSamples) {
  for (Type type : {kU8, kI64, kF16, kBF16, kF32, kF64}) {
    Values samples = getRandomIds(20000, 200);
    for (Number &sample : samples)
      sample = type.round(sample / 3 + 5);
    auto [lo, hi] = std::minmax_element(samples.begin(), samples.end());
    for (const char *rule : {"edges", "histc"})
      EXPECT_EQ(compile(type, "even", formatv("range(auto) rule {0}", rule))
                    .run(getArguments(type, samples, 37))
                    .counts(),
                Histogram({type, 37, rule, *lo, *hi}).count(samples))
          << type.name << ' ' << rule;
  }
}

TEST(AutomaticRange, EmptyAndConstantSamples) {
  Function numpy = compile(kF32, "even", "range(auto)"),
           torch = compile(kF32, "even", "range(auto) rule histc");
  EXPECT_EQ(numpy.run(getArguments(kF32, {}, 4)).values(), Values(4));
  EXPECT_EQ(numpy.run(getArguments(kF32, {3, 3}, 4)).values(),
            (Values{0, 0, 2, 0}));
  // Here a margin of 0.5 rounds away, and one of 1 does not.
  std::vector<Data> large = getArguments(kF32, {0x1p23 + 2}, 4);
  EXPECT_EQ(torch.run(large).values(), (Values{0, 0, 1, 0}));
  EXPECT_EQ(numpy.tryRun(large).status, HistoInvalidArgument);
}

TEST(AutomaticRange, SamplesThatAreNotFinite) {
  Function function = compile(kF32, "even", "range(auto)");
  for (const Values &samples :
       {Values{1, NAN, 2}, {1, INFINITY}, {-INFINITY}, {INFINITY}}) {
    std::vector<Data> arguments = getArguments(kF32, samples, 4);
    EXPECT_EQ(function.tryRun(arguments).status, HistoInvalidArgument);
  }
}

TEST(AutomaticRange, ForEachEntryUnderAMask) {
  for (int64_t axis : {0, 1}) {
    Function function(formatv(R"(
      func.func @f(%x: tensor<?x?xf32>, %init: tensor<?x3xi32>) -> tensor<?x3xi32> {{
        %finite = math.isfinite %x : tensor<?x?xf32>
        %counts = histo.even ins(%x : tensor<?x?xf32>) mask(%finite : tensor<?x?xi1>)
            axes [{0}] range(auto) outs(%init : tensor<?x3xi32>) -> tensor<?x3xi32>
        return %counts : tensor<?x3xi32>
      })",
                              axis));
    constexpr int64_t size = 40;
    Values samples(size * size, NAN), expected;
    for (int64_t entry = 0; entry < size; ++entry) {
      Values row;
      for (int64_t i = 0; i < entry; ++i)
        row.push_back(samples[axis == 1 ? entry * size + i : i * size + entry] =
                          i * i + entry);
      Counts counts{{1, entry}};
      if (entry > 1)
        counts =
            Histogram{kF32, 3, "edges", row.front(), row.back()}.count(row);
      expected.insert(expected.end(), {Number(counts[0]), Number(counts[1]),
                                       Number(counts[2])});
    }
    EXPECT_EQ(function
                  .run({{kF32, samples, {size, size}},
                        {kI32, Values(size * 3), {size, 3}}})
                  .values(),
              expected);
  }
}
