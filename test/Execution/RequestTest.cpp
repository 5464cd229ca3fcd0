//===- RequestTest.cpp - The functions of Python's requests ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "histo/Builder/Launch.h"

#include <numeric>

using namespace test;
using namespace mlir::histo;

namespace {
/// The type and the shape of a contiguous array.
using Dense = std::pair<HistoType, Shape>;
} // namespace

static RequestOperands getOperands(const std::vector<Dense> &arrays,
                                   std::vector<int64_t> sizes,
                                   size_t numbers = 0) {
  RequestOperands operands{
      {}, {}, std::vector<double>(numbers), std::move(sizes), {}};
  for (const auto &[type, shape] : arrays)
    operands.arrays.push_back({nullptr, type,
                               static_cast<int32_t>(shape.size()), shape.data(),
                               nullptr});
  return operands;
}

static std::string print(const Request &request,
                         const RequestOperands &operands) {
  RequestLaunch launch;
  EXPECT_STREQ(launch.bind(request, operands), nullptr);
  return printRequest(request, launch.forms);
}

static Data size(Number value) { return Data::scalar(kI64, value); }
static Data number(Number value) { return Data::scalar(kF64, value); }
static Data blank(Type type, size_t count) { return {type, Values(count, 7)}; }

static Binning getEvenBins(HistoRule rule, HistoBounds bounds) {
  Binning binning{HistoEven};
  binning.rule = rule;
  binning.precision = binning.edges = HistoF32;
  binning.bounds = bounds;
  binning.fit = bounds != HistoScalarBounds;
  return binning;
}

TEST(Request, ConvertedSumsMarkTheTotalsThatDoNotFit) {
  for (auto [totalType, type, least] :
       {std::tuple<HistoType, Type, Number>(HistoI32, kI32, INT32_MIN),
        {HistoI64, kI64, INT64_MIN}}) {
    CountRequest request{{Binning()}, totalType};
    request.weights = 1;
    request.counter = HistoI64;
    std::vector<Dense> arrays{{HistoU8, {6}}, {HistoI8, {6}}};
    RequestOperands operands = getOperands(arrays, {5});
    Number most = -(least + 1);
    std::vector<Data> arguments{
        {kU8, {0, 1, 2, 3, 4, 4}},
        {kI8, {1, 2, -3, 5, 100, 100}},
        size(5),
        {type, {most - 1, most - 1, least + 1, least, -7}}};
    EXPECT_EQ(Function(print(request, operands)).run(arguments).values(),
              (Values{1, 2, -3, 5, 200}));
    operands.accumulates = true;
    EXPECT_EQ(Function(print(request, operands)).run(arguments).values(),
              (Values{most, least, least, least, 193}));
  }
}

TEST(Request, TheKernelThatCountsMakesTheEdges) {
  CountRequest request{{getEvenBins(HistoRuleEdges, HistoScalarBounds)},
                       HistoI64};
  std::vector<Dense> arrays{{HistoF32, {3}}};
  Function function(print(request, getOperands(arrays, {4}, /*numbers=*/2)));
  for (int64_t bins : {4, 1000, 70000}) {
    Values expected(bins + 1);
    std::iota(expected.begin(), expected.end(), 0);
    for (size_t samples : {0, 3}) {
      std::vector<Data> arguments{{kF32, Values(samples, 1)},
                                  number(0),
                                  number(bins),
                                  size(bins),
                                  blank(kI64, bins),
                                  blank(kF32, bins + 1)};
      ASSERT_EQ(function.tryRun(arguments).status, HistoSuccess);
      EXPECT_EQ(arguments[4].values()[1], samples);
      EXPECT_EQ(arguments[5].values(), expected);
    }
  }
}

TEST(Request, OneFunctionFindsTheRangeTheEdgesAndTheDensity) {
  CountRequest request{{getEvenBins(HistoRuleNarrowEdges, HistoAutoBounds)},
                       HistoF64};
  request.counter = HistoI64;
  request.density = true;
  std::vector<Dense> arrays{{HistoF32, {4}}};
  std::vector<Data> arguments{{kF32, {-2, 1, 2, 2}},
                              size(2),
                              blank(kF64, 2),
                              blank(kF32, 3),
                              blank(kF32, 2)};
  ASSERT_EQ(Function(print(request, getOperands(arrays, {2})))
                .tryRun(arguments)
                .status,
            HistoSuccess);
  EXPECT_EQ(arguments[2].values(), (Values{0.125, 0.375}));
  EXPECT_EQ(arguments[3].values(), (Values{-2, 0, 2}));
  EXPECT_EQ(arguments[4].values(), (Values{-2, 2}));
}

TEST(Request, BinNumbersAndExtremes) {
  std::vector<Dense> arrays{{HistoF32, {3}}};
  Data samples(kF32, {0.7, 5, -3});
  Binning binning = getEvenBins(HistoRuleEdges, HistoScalarBounds);
  RequestOperands operands = getOperands(arrays, {4}, /*numbers=*/2);
  operands.batch = {0};
  EXPECT_EQ(Function(print(LocateRequest{{binning}, HistoI32}, operands))
                .run({samples, number(0), number(1), size(4), blank(kI32, 3)})
                .values(),
            (Values{3, 0, 0}));
  EXPECT_EQ(Function(print(ExtremesRequest{HistoF32}, getOperands(arrays, {})))
                .run({samples, blank(kF32, 2)})
                .values(),
            (Values{-3, 5}));
}

TEST(Request, AnOrderHasItsPartsInOneArray) {
  OrderRequest request{HistoI32};
  request.offsets = false;
  std::vector<Dense> arrays{{HistoU8, {3}}};
  EXPECT_EQ(Function(print(request, getOperands(arrays, {2, 1})))
                .run({{kU8, {1, 0, 9}}, size(2), size(1), blank(kI32, 8)})
                .values(),
            (Values{1, 1, 1, 0, -1, 1, 0, -1}));
}

TEST(Request, ATransposedArrayRunsTheSameFunction) {
  CountRequest request{{Binning()}, HistoI64};
  std::vector<Dense> arrays{{HistoI32, {3, 1, 4}}};
  RequestOperands operands = getOperands(arrays, {5});
  std::string plain = print(request, operands);
  Shape strides{1, 99, 3};
  operands.arrays.front().strides = strides.data();
  EXPECT_EQ(print(request, operands), plain);
  strides.back() = 6;
  EXPECT_NE(print(request, operands), plain);
}

TEST(Request, WrongOperandsAreRefused) {
  CountRequest request{{Binning()}, HistoI64};
  RequestLaunch launch;
  std::vector<Dense> arrays{{HistoI32, {3}}, {HistoF32, {4}}};
  EXPECT_STREQ(launch.bind(request, getOperands(arrays, {5})),
               "the operands are not those that the request takes");
  request.weights = 1;
  EXPECT_STREQ(launch.bind(request, getOperands(arrays, {5})),
               "the arrays do not have one shape");
}
