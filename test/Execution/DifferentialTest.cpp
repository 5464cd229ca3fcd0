//===- DifferentialTest.cpp - Random ops against the reference ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each seed draws an op, and runs it on inputs of many shapes. By default there
// are a few; $HISTO_SEEDS=FIRST,COUNT picks others. With $HISTO_SAVE_OPS, each
// op is instead written to that directory, below a comment with its plan.
//
//===----------------------------------------------------------------------===//

#include "Dice.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <fstream>
#include <set>

using namespace test;
using llvm::formatv;
using mlir::histo::Shape;

static constexpr int kLaunchesPerOp = 20;

namespace {
/// A named op on a matrix.
struct Op {
  explicit Op(Dice &dice);
  std::string getSource() const;

  enum Layout { Dense, PaddedRows, Strided };

  Histogram histogram;
  Layout layout;
  /// The axis that the output keeps, or -1.
  int64_t batchAxis;
  bool hasDynamicBins, overwrites, isMasked;
  std::optional<Type> weightType;
  Type totalType, boundType;
  std::string plan;
};
} // namespace

//===----------------------------------------------------------------------===//
// Drawing an op
//===----------------------------------------------------------------------===//

static void drawRange(Dice &dice, Histogram &histogram) {
  Type type = histogram.type;
  if (histogram.rule == "exact" && dice.oneIn(3)) {
    histogram.lo = type.lowest();
    histogram.hi = type.highest();
    return;
  }
  histogram.lo =
      type.kind == Type::Unsigned ? dice.below(9) : dice.below(90) - 60;
  histogram.hi = histogram.lo + 1 + dice.below(90);
  if (histogram.rule != "exact")
    histogram.hi = kF64.round(histogram.hi - dice.below(10) / 11.0);
}

static Histogram drawHistogram(Dice &dice, const Tier &tier, int64_t mostBins) {
  Histogram histogram{
      tier.fit(dice.among(dice.oneIn(3) ? kFloatTypes : kIntegerTypes)),
      std::max<int64_t>(dice.nearBoundary(tier.fit(mostBins)), 1)};
  bool isInteger = histogram.type.isInteger();
  if (histogram.type.bits == 1 || (isInteger && dice.oneIn(2)))
    return histogram;
  histogram.open = dice.oneIn(2);
  histogram.clamp = dice.oneIn(3);
  histogram.rule = dice.among<std::string>(
      {"edges", "histc", "scale", "", isInteger ? "exact" : "edges"});
  histogram.widenToF64 = histogram.rule == "edges" && dice.oneIn(3);
  drawRange(dice, histogram);
  if (!histogram.rule.empty())
    return histogram;
  Values edges;
  Number power = dice.among<Number>({1, 2, 9});
  for (int64_t i = 0; i <= histogram.bins; ++i)
    edges.push_back(histogram.lo +
                    (histogram.hi - histogram.lo) *
                        std::pow(Number(i) / histogram.bins, power));
  histogram.setEdges(dice.among<Type>({kF32, kF64, kI32}), edges);
  return histogram;
}

Op::Op(Dice &dice)
    : histogram{kI32, 1},
      layout(dice.among<Layout>({Dense, PaddedRows, Strided})),
      batchAxis(dice.among<int64_t>({-1, -1, 0, 1})),
      hasDynamicBins(dice.oneIn(3)), overwrites(dice.oneIn(2)),
      isMasked(dice.oneIn(4)), totalType(dice.among<Type>({kI32, kI64})),
      boundType(kF64) {
  if (dice.oneIn(3)) {
    weightType = dice.among<Type>({kU8, kI32, kF16, kF32});
    if (!weightType->isInteger())
      totalType = dice.among<Type>({kF32, kF64});
  }
  Tier tier;
  if (!dice.oneIn(3)) {
    std::vector<Tier> tiers = weightType ? getWeightedTiers() : getTiers();
    for (const char *fields :
         {"tier=cached,aggregate=warp", "tier=cached", "tier=shared,threads=96",
          "launch=plain", "tier=sliced,launch=cooperative"})
      tiers.push_back(getPlan(fields));
    tier = dice.among(tiers);
  }
  plan = tier.plan;
  hasDynamicBins &= tier.takesDynamicSizes();
  if (tier.takesOneNarrowInput) {
    isMasked = false;
    batchAxis = -1;
  }
  // These must hold every bin of every entry in a block, or in a few.
  bool isSmall =
      batchAxis >= 0 || llvm::StringRef(plan).starts_with("tier=shared");
  histogram = drawHistogram(dice, tier, isSmall ? 2048 : 1 << 17);
  if (histogram.rule == "exact")
    boundType = histogram.type;

  // The planner keeps these parts for more samples than a test has.
  bool hasEdges = !histogram.edges.empty();
  if (plan == "tier=cached" || plan == "tier=sliced,launch=cooperative")
    plan += hasEdges ? ",edges=scratch" : ",threads=64,follow=64";
}

std::string Op::getSource() const {
  auto matrix = [&](Type type) -> std::string {
    const char *layouts[] = {"", ", strided<[?, 1]>", ", strided<[?, ?]>"};
    return formatv("memref<?x?x{0}{1}>", type.name, layouts[layout]);
  };
  std::vector<std::string> parameters;
  auto take = [&](const std::string &name, const std::string &type) {
    return parameters.emplace_back("%" + name + " : " + type);
  };
  std::string op = "ins(" + take("x", matrix(histogram.type)) + ")";
  if (weightType)
    op += " weights(" + take("w", matrix(*weightType)) + ")";
  if (isMasked)
    op += " mask(" + take("m", matrix(kBool)) + ")";
  if (batchAxis >= 0)
    op += formatv(" axes [{0}]", 1 - batchAxis);

  std::string name = "bincount";
  if (!histogram.edges.empty()) {
    name = "range";
    op += " edges(" +
          take("e", formatv("memref<?x{0}>", histogram.edgeType.name)) + ")";
  } else if (!histogram.rule.empty()) {
    name = "even";
    take("lo", boundType.signless());
    op += formatv(" range(%lo, {0}) rule {1} {2}",
                  take("hi", boundType.signless()), histogram.rule,
                  histogram.widenToF64 ? "precision f64" : "");
  }
  if (name != "bincount")
    op += formatv(" upper {0} outliers {1}", histogram.open ? "open" : "closed",
                  histogram.clamp ? "clamp" : "drop");
  std::string out =
      take("out", formatv("memref<{0}{1}x{2}>", batchAxis >= 0 ? "?x" : "",
                          hasDynamicBins ? "?" : std::to_string(histogram.bins),
                          totalType.name));
  return formatv(
      "func.func @f({0}) {{\n  histo.{1} {2} {3} outs({4})\n  return\n}",
      llvm::join(parameters, ", "), name, overwrites ? "overwrite" : "", op,
      out);
}

//===----------------------------------------------------------------------===//
// Drawing an input
//===----------------------------------------------------------------------===//

/// Lays a matrix out in memory, with ones in the gaps.
static Data scatter(Dice &dice, Op::Layout layout, Type type,
                    const Values &values, const Shape &shape) {
  int64_t step = layout == Op::Strided ? dice.among<int64_t>({1, 2, -1}) : 1;
  int64_t pitch = shape[1] * std::abs(step);
  pitch += layout == Op::Dense ? 0 : dice.below(6);
  int64_t origin = step < 0 ? std::max<int64_t>(shape[1] - 1, 0) : 0;
  Values memory(shape[0] * pitch, 1);
  for (auto [i, value] : llvm::enumerate(values))
    memory[origin + i / shape[1] * pitch + i % shape[1] * step] = value;
  Data data(type, memory, shape);
  data.strides = {pitch, step};
  data.origin = values.empty() ? 0 : origin;
  data.misalignment = dice.below(16 / type.bytes());
  return data;
}

static Shape drawShape(Dice &dice, const Op &op) {
  int64_t mostPoints = getSimulator()   ? 1 << 13
                       : dice.oneIn(10) ? 1 << 20
                                        : 1 << 16;
  int64_t few = dice.oneIn(2) ? 1 : dice.nearBoundary(200);
  Shape shape{few, dice.nearBoundary(mostPoints / std::max<int64_t>(few, 1))};
  if (dice.oneIn(3))
    std::swap(shape[0], shape[1]);
  if (op.batchAxis >= 0) {
    int64_t &entries = shape[op.batchAxis];
    entries = std::min(entries, (1 << 17) / op.histogram.bins);
  }
  return shape;
}

/// Returns the variant that ran.
static std::string checkOnce(Dice &dice, const Op &op, const Function &function,
                             const Values &pool) {
  const Histogram &histogram = op.histogram;
  Shape shape = drawShape(dice, op), outShape{histogram.bins};
  int64_t entries = op.batchAxis < 0 ? 1 : shape[op.batchAxis];
  if (op.batchAxis >= 0)
    outShape.insert(outShape.begin(), entries);
  Values before(entries * histogram.bins, 3), samples, weights, mask;
  Values expected(before.size(), op.overwrites ? 0 : 3);

  auto hotShare = dice.among<int64_t>({0, 50, 95, 99});
  bool isOrdered = dice.oneIn(3);
  for (int64_t i = 0, hot = dice.below(pool.size()); i < shape[0] * shape[1];
       ++i) {
    if (isOrdered)
      hot = i * static_cast<int64_t>(pool.size()) / (shape[0] * shape[1]);
    samples.push_back(dice.below(100) < hotShare ? pool[hot]
                                                 : dice.among(pool));
    // So small that floats add them exactly, in any order.
    weights.push_back(op.weightType ? dice.below(8) : 1);
    mask.push_back(!op.isMasked || dice.oneIn(2));
    int64_t entry = op.batchAxis < 0 ? 0
                    : op.batchAxis   ? i % shape[1]
                                     : i / shape[1];
    if (std::optional<int64_t> bin = histogram.findBin(samples.back()))
      expected[entry * histogram.bins + *bin] += weights.back() * mask.back();
  }

  std::vector<Data> arguments{
      scatter(dice, op.layout, histogram.type, samples, shape)};
  if (op.weightType)
    arguments.push_back(
        scatter(dice, op.layout, *op.weightType, weights, shape));
  if (op.isMasked)
    arguments.push_back(scatter(dice, op.layout, kBool, mask, shape));
  if (!histogram.edges.empty())
    arguments.emplace_back(histogram.edgeType, histogram.edges);
  if (!histogram.rule.empty())
    for (Number bound : {histogram.lo, histogram.hi})
      arguments.push_back(Data::scalar(op.boundType, bound));
  arguments.emplace_back(op.totalType, before, outShape);

  HistoCall call{};
  call.threads = 1 + dice.below(4);
  Outcome outcome = function.tryRun(arguments, call);
  EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
  EXPECT_TRUE(arguments.back().values() == expected)
      << shape[0] << " x " << shape[1] << " with " << outcome.variant;
  return outcome.variant;
}

static Values getPool(const Histogram &histogram) {
  Values pool = getHardSamples(histogram);
  for (Number &sample : pool)
    sample = histogram.type.round(sample);
  return pool;
}

TEST(Differential, RandomOpsMatchTheReference) {
  int64_t launches = 0;
  std::set<std::string> kernels;
  for (uint64_t seed : getSeeds(getSimulator() ? 10 : 30)) {
    Dice dice(seed);
    Op op(dice);
    std::string source = op.getSource();
    if (const char *directory = std::getenv("HISTO_SAVE_OPS")) {
      std::ofstream file(formatv("{0}/{1}.mlir", directory, seed).str());
      ASSERT_TRUE(file << "// plan: " << op.plan << '\n'
                       << source << '\n'
                       << std::flush);
      continue;
    }
    SCOPED_TRACE(
        formatv("seed {0}, plan '{1}'\n{2}", seed, op.plan, source).str());
    Function function(source, op.plan);
    Values pool = getPool(op.histogram);
    for (int i = 0; function.program && i < kLaunchesPerOp; ++i, ++launches)
      kernels.insert(source + checkOnce(dice, op, function, pool));
  }
  std::cout << launches << " calls of " << kernels.size()
            << " pairs of an op and a variant\n";
}
