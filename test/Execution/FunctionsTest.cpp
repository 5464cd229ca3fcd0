//===- FunctionsTest.cpp - The ops before and after a histogram -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <map>
#include <numeric>

using namespace test;
using llvm::formatv;
using mlir::histo::Shape;
using testing::IsSubstring;

static constexpr const char *kAliases = R"(
  !ints = tensor<?xi32>
  !floats = tensor<?xf32>
  !counts = tensor<8xi32>
  #elementwise = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
           iterator_types = ["parallel"]}
)";

namespace {
/// A function whose results the caller allocates.
class Whole {
public:
  explicit Whole(const std::string &source)
      : function(kAliases + source, getOwnOptions()) {}

  /// Appends a result of each type, and runs the function.
  Outcome tryRun(std::vector<Data> &arguments, const std::vector<Type> &results,
                 HistoCall call = {}) const;
  /// Fails the test unless that succeeds, and returns the last result.
  Values run(std::vector<Data> arguments, Type result) const {
    Outcome outcome = tryRun(arguments, {result});
    EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message << remarks;
    return arguments.back().values();
  }
  /// Only a GPU has kernels to remark on.
  void expectRemark(const char *text) const {
    if (getGpu())
      EXPECT_PRED_FORMAT2(IsSubstring, text, remarks);
  }

  std::string remarks;
  Function function;

private:
  mlir::histo::CompileOptions getOwnOptions() {
    mlir::histo::CompileOptions options = getOptions();
    options.diagnose = [this](auto, const std::string &text) {
      remarks += text;
    };
    return options;
  }
};
} // namespace

Outcome Whole::tryRun(std::vector<Data> &arguments,
                      const std::vector<Type> &results, HistoCall call) const {
  if (!function.program)
    return {HistoCompileError, remarks, "", "", 0};
  std::vector<GuardedCopy> copies;
  copies.reserve(arguments.size());
  std::vector<mlir::histo::Argument> passed;
  for (const Data &data : arguments) {
    bool isScalar = function.program->getParameters()[passed.size()].isScalar;
    passed.push_back(
        {copies.emplace_back(data, isScalar, call).get(), data.shape});
  }
  if (function.program->appendResults(passed, call) != HistoSuccess)
    return {call.status, call.message, "", "", 0};
  for (Type type : results) {
    Shape shape = passed.at(arguments.size()).shape;
    int64_t size = std::accumulate(shape.begin(), shape.end(), int64_t{1},
                                   std::multiplies());
    arguments.push_back(Data::filled(type, size, 0x55));
    arguments.back().shape = shape;
    arguments.back().misalignment = arguments.front().misalignment;
  }
  return function.tryRun(arguments, call);
}

static Values getRamp(int64_t size, int64_t period) {
  Values values;
  for (int64_t i = 0; i < size; ++i)
    values.push_back(i * 7 % period);
  return values;
}

template <typename Function>
static Values map(Values values, Function function) {
  for (Number &value : values)
    value = function(value);
  return values;
}

static Values count(const Values &ids, int64_t bins = 8) {
  Values counts(bins);
  for (Number id : ids)
    if (id >= 0 && id < bins)
      ++counts[static_cast<size_t>(id)];
  return counts;
}

static std::string readExample(const std::string &name) {
  static const std::map<std::string, std::string> examples{
#include "Examples.inc"
  };
  return examples.at(name);
}

//===----------------------------------------------------------------------===//
// The examples
//===----------------------------------------------------------------------===//

TEST(Functions, Magnitudes) {
  // Each is in the middle of its bin, far beyond the error of a logarithm.
  Values bins = getRamp(3001, 2048);
  Values x = map(bins, [](Number bin) {
    return -std::pow(10.0L, (bin + 0.5L) / 128 - 12);
  });
  EXPECT_EQ(Whole(readExample("magnitudes")).run({{kF32, x}}, kI32),
            count(bins, 2048));
}

TEST(Functions, ALogarithmHasTheSameBinsFusedAsApart) {
  Values x{0, -1, NAN, INFINITY, 1e-42L, 1e-5L, 1e5L};
  for (int edge = -130; edge <= 130; ++edge)
    for (int steps : {-3000, -40, -1, 0, 1, 40, 3000})
      x.push_back(kF32.neighbour(std::pow(10.0L, edge / 32.0L), steps));
  // A logarithm that is returned too does not fuse.
  constexpr const char *source = R"(
    func.func @f(%x: !floats, %lo: f32, %hi: f32) -> ({0} tensor<256xi32>) {{
      %logs = math.log10 %x : !floats
      %init = tensor.empty() : tensor<256xi32>
      %counts = histo.even overwrite ins(%logs : !floats) range(%lo, %hi : f32) {2}
          outs(%init : tensor<256xi32>) -> tensor<256xi32>
      return {1} %counts : {0} tensor<256xi32>
    })";
  for (const char *clauses :
       {"", "rule histc outliers clamp", "upper open outliers flow"}) {
    Whole fused(formatv(source, "", "", clauses)),
        apart(formatv(source, "!floats,", "%logs,", clauses));
    for (auto [lo, hi] : {std::pair(-4.0, 4.0), {1.0, 1.00001}, {-3e38, 1.0}}) {
      std::vector<Data> arguments{
          {kF32, x}, Data::scalar(kF32, lo), Data::scalar(kF32, hi)};
      Values counts = fused.run(arguments, kI32);
      EXPECT_EQ(apart.tryRun(arguments, {kF32, kI32}).status, HistoSuccess);
      EXPECT_EQ(counts, arguments.back().values()) << clauses << ' ' << lo;
    }
  }
}

TEST(Functions, Equalize) {
  Whole equalize(readExample("equalize"));
  for (int misalignment : {0, 3}) {
    Values pixels =
        map(getRamp(int64_t{37} * 101, 97), [](Number x) { return x + 140; });
    Values sums = count(pixels, 256);
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    Data image(kU8, pixels, {37, 101});
    image.misalignment = misalignment;
    EXPECT_EQ(equalize.run({image}, kU8), map(pixels, [&](Number x) {
                return std::floor(sums[static_cast<size_t>(x)] * 255 /
                                  sums.back());
              }));
  }
  EXPECT_EQ(equalize.run({{kU8, {}, {0, 5}}}, kU8), Values());
  EXPECT_EQ(equalize.remarks, "");
}

TEST(Functions, Density) {
  Values bins = getRamp(1000, 61);
  Values x = map(bins, [](Number bin) { return (bin + 0.5L) * 0.08L - 4; });
  Whole density(readExample("density"));
  EXPECT_EQ(density.run({{kF32, x}}, kF32), map(count(bins, 100), [](Number n) {
              return static_cast<float>(n) / (1000 * 0.08F);
            }));
  EXPECT_EQ(density.remarks, "");
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

TEST(Functions, MathIsWithinItsBound) {
  using Reference = Number (*)(Number);
  const std::pair<const char *, Reference> functions[] = {
      {"exp", expl},   {"expm1", expm1l}, {"log", logl},   {"log1p", log1pl},
      {"log2", log2l}, {"sin", sinl},     {"tanh", tanhl}, {"erf", erfl},
      {"cbrt", cbrtl}, {"asinh", asinhl}};
  for (Type type : {kF32, kF64}) {
    Data x(type, {1e-30L, 1e-9L, 0.3L, 1.5L, 7, 80});
    for (auto [name, reference] : functions) {
      Values results = Whole(formatv(R"(
        func.func @f(%x: tensor<?x{1}>) -> tensor<?x{1}> {{
          %y = math.{0} %x : tensor<?x{1}>
          return %y : tensor<?x{1}>
        })",
                                     name, type.name))
                           .run({x}, type);
      for (auto [sample, result] : llvm::zip(x.values(), results)) {
        EXPECT_GE(result, type.neighbour(reference(sample), -4))
            << name << ' ' << sample;
        EXPECT_LE(result, type.neighbour(reference(sample), 4))
            << name << ' ' << sample;
      }
    }
  }
}

TEST(Functions, ElementwiseAtAnyLengthAndAlignment) {
  Whole function(R"(
    func.func @f(%x: tensor<?xi16>, %keep: tensor<?xi1>) -> tensor<?xi1> {
      %y = arith.muli %x, %x : tensor<?xi16>
      %more = arith.cmpi sgt, %y, %x : tensor<?xi16>
      %both = arith.andi %more, %keep : tensor<?xi1>
      return %both : tensor<?xi1>
    })");
  for (int64_t size : {0, 1, 8, 2051}) {
    for (int misalignment : {0, 1}) {
      Values x = getRamp(size, 5), keep = getRamp(size, 2), expected;
      for (auto [value, isKept] : llvm::zip(x, keep))
        expected.push_back(value > 1 && isKept != 0);
      std::vector<Data> arguments{{kI16, x}, {kBool, keep}};
      arguments[0].misalignment = misalignment;
      // Any byte but 0 is true.
      llvm::replace(arguments[1].bytes, '\1', '\xfe');
      EXPECT_EQ(function.run(arguments, kBool), expected);
    }
  }
  std::vector<Data> arguments{{kI16, Values(9, 1)}, {kBool, Values(8, 1)}};
  EXPECT_PRED_FORMAT2(IsSubstring, "disagree on a size",
                      function.tryRun(arguments, {kBool}).message);
}

TEST(Functions, BroadcastsTransposesAndConstants) {
  Values x = getRamp(int64_t{3} * 20, 11), expected;
  for (int64_t column = 1; column < 20; ++column)
    for (int64_t row = 0; row < 3; ++row)
      expected.push_back(x[row * 20 + column] * (row + 2));
  EXPECT_EQ(Whole(R"(
    func.func @f(%x: tensor<3x20xf32>) -> tensor<19x3xf32> {
      %table = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
      %scales = tensor.extract_slice %table[1] [3] [1] : tensor<4xf32> to tensor<3xf32>
      %room = tensor.empty() : tensor<3x20xf32>
      %wide = linalg.broadcast ins(%scales : tensor<3xf32>) outs(%room : tensor<3x20xf32>) dimensions = [1]
      %y = arith.mulf %x, %wide : tensor<3x20xf32>
      %other = tensor.empty() : tensor<20x3xf32>
      %t = linalg.transpose ins(%y : tensor<3x20xf32>) outs(%other : tensor<20x3xf32>) permutation = [1, 0]
      %rest = tensor.extract_slice %t[1, 0] [19, 3] [1, 1] : tensor<20x3xf32> to tensor<19x3xf32>
      return %rest : tensor<19x3xf32>
    })")
                .run({{kF32, x, {3, 20}}}, kF32),
            expected);
}

TEST(Functions, AMatmulIsRightButNotTuned) {
  Whole function(R"(
    func.func @f(%a: tensor<?x4xi32>, %b: tensor<4x2xi32>) -> !counts {
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0 : i32
      %rows = tensor.dim %a, %c0 : tensor<?x4xi32>
      %zeros = tensor.splat %zero[%rows] : tensor<?x2xi32>
      %ids = linalg.matmul ins(%a, %b : tensor<?x4xi32>, tensor<4x2xi32>) outs(%zeros : tensor<?x2xi32>) -> tensor<?x2xi32>
      %init = tensor.empty() : !counts
      %counts = histo.bincount overwrite ins(%ids : tensor<?x2xi32>) outs(%init : !counts) -> !counts
      return %counts : !counts
    })");
  Values a = getRamp(int64_t{300} * 4, 3), b{1, 0, 0, 2, 1, 1, 0, 1},
         ids(int64_t{300} * 2);
  for (size_t i = 0; i < ids.size(); ++i)
    for (size_t k = 0; k < 4; ++k)
      ids[i] += a[i / 2 * 4 + k] * b[k * 2 + i % 2];
  EXPECT_EQ(function.run({{kI32, a, {300, 4}}, {kI32, b, {4, 2}}}, kI32),
            count(ids));
  function.expectRemark("'linalg.matmul' is not tuned");
}

TEST(Functions, GathersAndConcatenationsFuse) {
  Whole function(R"(
    func.func @f(%x: !ints, %y: !ints, %table: tensor<5xi32>) -> !counts {
      %c0 = arith.constant 0 : index
      %size = tensor.dim %x, %c0 : !ints
      %room = tensor.empty(%size) : !ints
      %mapped = linalg.generic #elementwise ins(%x : !ints) outs(%room : !ints) {
      ^bb0(%id: i32, %unused: i32):
        %at = arith.index_cast %id : i32 to index
        %new = tensor.extract %table[%at] : tensor<5xi32>
        linalg.yield %new : i32
      } -> !ints
      %low, %high = arith.mului_extended %y, %y : !ints
      %all = tensor.concat dim(0) %mapped, %low : (!ints, !ints) -> !ints
      %init = tensor.empty() : !counts
      %counts = histo.bincount overwrite ins(%all : !ints) outs(%init : !counts) -> !counts
      return %counts : !counts
    })");
  Values table{7, 7, 0, -1, 3}, x = getRamp(500, 5), y = getRamp(77, 4);
  Values ids =
      map(x, [&](Number id) { return table[static_cast<size_t>(id)]; });
  llvm::append_range(ids, map(y, [](Number id) { return id * id; }));
  std::vector<Data> arguments{{kI32, x}, {kI32, y}, {kI32, table}};
  EXPECT_EQ(function.tryRun(arguments, {kI32}).scratchNeeded, 0);
  EXPECT_EQ(arguments.back().values(), count(ids));
}

TEST(Functions, ALoopReusesItsTemporaries) {
  Whole function(R"(
    func.func @f(%x: !ints, %turns: index) -> !counts {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zeros = arith.constant dense<0> : !counts
      %last = scf.for %i = %c0 to %turns step %c1 iter_args(%before = %zeros) -> !counts {
        %init = tensor.empty() : !counts
        %counts = histo.bincount overwrite ins(%x : !ints) outs(%init : !counts) -> !counts
        %twice = arith.addi %before, %before : !counts
        %after = arith.addi %twice, %counts : !counts
        scf.yield %after : !counts
      }
      %room = tensor.empty() : !counts
      %sums = histo.scan ins(%last : !counts) outs(%room : !counts) -> !counts
      return %sums : !counts
    })");
  Values x = getRamp(100, 9), sums = count(x);
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  std::vector<int64_t> scratch;
  for (int turns : {1, 5}) {
    std::vector<Data> arguments{{kI32, x}, Data::scalar(kI64, turns)};
    scratch.push_back(function.tryRun(arguments, {kI32}).scratchNeeded);
    EXPECT_EQ(arguments.back().values(),
              map(sums, [&](Number n) { return n * ((1 << turns) - 1); }));
  }
  EXPECT_EQ(scratch[0], scratch[1]);
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

TEST(Functions, ScalarsStayOnTheDevice) {
  // The bound is read before its array changes, and the mode is found in a
  // loop.
  Whole function(R"(
    func.func @f(%x: !ints, %bounds: tensor<2xi32>) -> i32 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %zero = arith.constant 0 : i32
      %twice = arith.addi %bounds, %bounds : tensor<2xi32>
      %hi = tensor.extract %twice[%c1] : tensor<2xi32>
      %changed = tensor.insert %zero into %twice[%c1] : tensor<2xi32>
      %at = arith.index_cast %hi : i32 to index
      %which = arith.minui %at, %c1 : index
      %lo = tensor.extract %changed[%which] : tensor<2xi32>
      %init = tensor.empty() : !counts
      %counts = histo.even overwrite ins(%x : !ints) range(%lo, %hi : i32) outs(%init : !counts) -> !counts
      %most = scf.for %i = %c0 to %c8 step %c1 iter_args(%before = %zero) -> i32 {
        %count = tensor.extract %counts[%i] : !counts
        %after = arith.maxsi %before, %count : i32
        scf.yield %after : i32
      }
      %result = arith.addi %most, %hi : i32
      return %result : i32
    })");
  EXPECT_EQ(function.run({{kI32, {0, 4, 5, 5, 15, 40}}, {kI32, {1, 8}}}, kI32),
            Values{3 + 16});
  function.expectRemark("'scf.for' is not tuned: it runs on one thread");
  if (getSimulator())
    EXPECT_EQ(getSimulator()->waits, 0);
}

static constexpr const char *kLargest = R"(
      %least = arith.constant dense<-1> : tensor<i32>
      %top = linalg.reduce { arith.maxsi } ins(%x : !ints) outs(%least : tensor<i32>) dimensions = [0]
      %largest = tensor.extract %top[] : tensor<i32>
      %one = arith.constant 1 : i32
      %length = arith.addi %largest, %one : i32
      %bins = arith.index_cast %length : i32 to index
      %init = tensor.empty(%bins) : !ints
      %counts = histo.bincount overwrite ins(%x : !ints) outs(%init : !ints) -> !ints)";

TEST(Functions, TheDataGiveTheSizeOfAResult) {
  Whole function(formatv(
      "func.func @f(%x: !ints) -> !ints {{ {0} return %counts : !ints }",
      kLargest));
  ASSERT_TRUE(function.function.program) << function.remarks;
  EXPECT_TRUE(function.function.program->sizesDependOnData());
  for (int64_t bins : {1, 300})
    EXPECT_EQ(function.run({{kI32, getRamp(1000, bins)}}, kI32),
              count(getRamp(1000, bins), bins));
  if (getSimulator())
    EXPECT_EQ(getSimulator()->waits, 2) << "one for each call";

  std::vector<Data> arguments{{kI32, {INT32_MAX}}};
  EXPECT_PRED_FORMAT2(IsSubstring, "cannot have a dimension of size",
                      function.tryRun(arguments, {kI32}).message);
}

TEST(Functions, TheDataGiveTheSizeOfATemporary) {
  Whole function(formatv(R"(
    func.func @f(%x: !ints) -> !counts {{ {0}
      %room = tensor.empty() : !counts
      %often = histo.bincount overwrite ins(%counts : !ints) outs(%room : !counts) -> !counts
      return %often : !counts
    })",
                         kLargest));
  Values x{0, 0, 0, 5, 2, 2, 20};
  EXPECT_EQ(function.run({{kI32, x}}, kI32), count(count(x, 21)));
  function.expectRemark("so it waits");
  if (!getSimulator())
    return;
  getSimulator()->isCapturing = true;
  std::vector<Data> arguments{{kI32, x}};
  EXPECT_PRED_FORMAT2(IsSubstring, "a graph cannot capture it",
                      function.tryRun(arguments, {kI32}).message);
}

TEST(Functions, AnAssertionGivesAStatus) {
  Whole function(R"(
    func.func @f(%x: !ints, %table: !ints) -> !ints {
      %c0 = arith.constant 0 : index
      %size = tensor.dim %x, %c0 : !ints
      %length = tensor.dim %table, %c0 : !ints
      %any = arith.cmpi ne, %length, %c0 : index
      cf.assert %any, "the table is empty"
      %room = tensor.empty(%size) : !ints
      %y = linalg.generic #elementwise ins(%x : !ints) outs(%room : !ints) {
      ^bb0(%id: i32, %unused: i32):
        %at = arith.index_cast %id : i32 to index
        %inside = arith.cmpi ult, %at, %length : index
        cf.assert %inside, "an index is outside the table"
        %new = tensor.extract %table[%at] : !ints
        linalg.yield %new : i32
      } -> !ints
      return %y : !ints
    })");
  EXPECT_EQ(function.run({{kI32, {1, 0}}, {kI32, {5, 6}}}, kI32),
            (Values{6, 5}));
  std::vector<Data> outside{{kI32, {1, INT32_MAX}}, {kI32, {5, 6}}},
      empty{{kI32, {1}}, {kI32, {}}};
  EXPECT_EQ(function.tryRun(outside, {kI32}).status, HistoInvalidArgument);
  EXPECT_EQ(function.tryRun(empty, {kI32}).message, "the table is empty");
}
