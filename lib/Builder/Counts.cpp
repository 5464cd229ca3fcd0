//===- Counts.cpp - The functions that count ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FunctionBuilder.h"

#include "Conversion/Common/Keys.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::histo;

using Values = SmallVector<Value>;

// Each is in the order of its enum in C.
static constexpr std::optional<Rule> kRules[] = {
    std::nullopt, Rule::Edges, Rule::Exact,
    Rule::Histc,  Rule::Scale, Rule::NarrowEdges};
static constexpr Outliers kOutliers[] = {Outliers::Drop, Outliers::Clamp,
                                         Outliers::Flow};
static constexpr std::optional<Hint> kHints[] = {std::nullopt, Hint::Flat,
                                                 Hint::Skewed, Hint::Sorted};

static Upper getUpper(const Binning &binning) {
  return binning.upperOpen ? Upper::Open : Upper::Closed;
}

static RuleAttr getRule(FunctionBuilder &f, const Binning &binning) {
  std::optional<Rule> rule = kRules[binning.rule];
  return rule ? f.b.getAttr<RuleAttr>(*rule) : nullptr;
}

static TypeAttr getPrecision(FunctionBuilder &f, const Binning &binning) {
  return binning.precision ? TypeAttr::get(f.getType(binning.precision))
                           : nullptr;
}

static HintAttr getHint(FunctionBuilder &f, const CountRequest &request) {
  std::optional<Hint> hint = kHints[request.hint];
  return hint ? f.b.getAttr<HintAttr>(*hint) : nullptr;
}

static Value getOne(ImplicitLocOpBuilder &b, Type type) {
  return ConstantOp::create(b, b.getOneAttr(getSignlessType(type)));
}

//===----------------------------------------------------------------------===//
// Finding a sample's bin
//===----------------------------------------------------------------------===//

/// An integer as an f64, which is infinite beyond the exact bounds.
static Value excludeBeyond(FunctionBuilder &f, GenericBuilder &generic,
                           const Dimension &dimension, Value sample) {
  ImplicitLocOpBuilder &region = generic.b;
  Value real = convert(region, sample, dimension.samples, region.getF64Type());
  CmpIPredicate less =
      hasUnsigned(dimension.samples) ? CmpIPredicate::ult : CmpIPredicate::slt;
  auto replace = [&](Value lhs, Value rhs, double outlier) {
    Value isBeyond = CmpIOp::create(region, less, lhs, rhs);
    real = SelectOp::create(region, isBeyond,
                            getFloat(region, real.getType(), outlier), real);
  };
  ArrayRef<Value> exact = ArrayRef(dimension.limits).take_back(2);
  replace(sample, f.readBound(generic, exact[0]), -HUGE_VAL);
  replace(f.readBound(generic, exact[1]), sample, HUGE_VAL);
  return real;
}

static std::pair<Value, Value> findDigit(FunctionBuilder &f,
                                         GenericBuilder &generic,
                                         const Dimension &dimension,
                                         Value sample) {
  Value first = f.readBound(generic, dimension.limits[0]),
        shift = f.readBound(generic, dimension.limits[1]);
  Emitter e(generic.b);
  Type type = hasUnsigned(dimension.samples)
                  ? getElementTypeOrSelf(dimension.samples)
                  : sample.getType();
  Expr key = Keys(e, type).encode(e.wrap(sample)).to(e.getI64Type());
  Expr digit = (key - e.wrap(first)) >> (e.wrap(shift) % 64);
  return {digit.to(e.getIndexType()), key >= e.wrap(first)};
}

static Value readEvenBound(FunctionBuilder &f, GenericBuilder &generic,
                           const Dimension &dimension, size_t number) {
  Value bound = f.readBound(generic, dimension.limits[number]);
  // Equal bounds must move apart as they do for the edges that are returned.
  if (dimension.binning.rule == HistoRuleEdges && dimension.binning.perEntry)
    return convert(generic.b, bound, bound, generic.b.getF64Type());
  return bound;
}

/// A sample's bin, and whether to keep it. Either may be null. An id beyond the
/// bins is kept unless it `checksIds`, since the op drops that itself.
static std::pair<Value, Value> locate(FunctionBuilder &f,
                                      GenericBuilder &generic,
                                      const Dimension &dimension,
                                      bool checksIds) {
  ImplicitLocOpBuilder &b = f.b, &region = generic.b;
  const Binning &binning = dimension.binning;
  Value sample = f.readSample(generic, dimension.samples);
  if (binning.kind == HistoNonZero)
    return {nullptr, generic.isNonZero(sample)};
  if (binning.kind == HistoDigits)
    return findDigit(f, generic, dimension, sample);
  if (binning.kind == HistoIds && !binning.outliers) {
    Emitter e(region);
    Value bin = resolveIndex(e.wrap(generic.toBin(sample, dimension.samples)),
                             dimension.indices, e.wrap(dimension.bins));
    if (dimension.indices != Indices::Dropped && f.forms.isOnGpu)
      assertInBounds(e, e.wrap(bin) < e.wrap(dimension.bins));
    if (!checksIds)
      return {bin, nullptr};
    return {bin,
            CmpIOp::create(region, CmpIPredicate::ult, bin, dimension.bins)};
  }

  Outliers outliers = kOutliers[binning.outliers];
  Value bins = b.createOrFold<SubIOp>(
      dimension.bins,
      ConstantIndexOp::create(b, outliers == Outliers::Flow ? kFlowBins : 0));
  if (binning.hasExactBounds)
    sample = excludeBeyond(f, generic, dimension, sample);
  else if (binning.roundsSamples)
    sample = convert(region, sample, dimension.samples, b.getF64Type());
  bool isUnsigned =
      sample.getType().isInteger() && hasUnsigned(dimension.samples);
  Operation *op;
  if (binning.kind == HistoEdges) {
    op = RangeBinOp::create(region, sample,
                            generic.addParam(dimension.limits[0]), bins,
                            isUnsigned, getUpper(binning), outliers);
  } else if (binning.kind == HistoIds) {
    Value lo = ConstantIntOp::create(b, 0, 64),
          hi = IndexCastOp::create(b, b.getI64Type(), bins);
    op = EvenBinOp::create(region, sample, lo, hi, bins, isUnsigned,
                           b.getAttr<RuleAttr>(Rule::Exact), TypeAttr(),
                           /*fit=*/false, Upper::Open, outliers);
  } else {
    Value lo = readEvenBound(f, generic, dimension, 0),
          hi = readEvenBound(f, generic, dimension, 1);
    op = EvenBinOp::create(region, sample, lo, hi, bins, isUnsigned,
                           getRule(f, binning), getPrecision(f, binning),
                           binning.fit, getUpper(binning), outliers);
  }
  return {op->getResult(0), op->getResult(1)};
}

/// The same for the flat bin of all the dimensions, with the masks.
static std::pair<Value, Value> locateInAll(FunctionBuilder &f,
                                           GenericBuilder &generic,
                                           ArrayRef<Dimension> dimensions,
                                           bool checksIds) {
  ImplicitLocOpBuilder &region = generic.b;
  auto [bin, keep] = locate(f, generic, dimensions.front(), checksIds);
  for (const Dimension &dimension : dimensions.drop_front()) {
    auto [inner, keepInner] = locate(f, generic, dimension, checksIds);
    bin = AddIOp::create(region, MulIOp::create(region, bin, dimension.bins),
                         inner);
    keep = generic.conjoin(keep, keepInner);
  }
  return {bin, generic.conjoin(keep, f.readMasks(generic, f.axes))};
}

/// It is empty after an error.
static std::vector<Dimension> takeDimensions(FunctionBuilder &f,
                                             ArrayRef<Binning> binnings,
                                             const Samples &samples,
                                             int32_t weights) {
  std::vector<Dimension> dimensions;
  for (const Binning &binning : binnings) {
    if (binnings.size() > 1 && binning.kind > HistoEdges) {
      f.b.emitError("only ids, even bins and edges go with other dimensions");
      return {};
    }
    dimensions.push_back({binning, f.takeSamples(samples)});
    if (!dimensions.back().samples)
      return {};
  }
  f.takeWeightsAndMasks(weights, samples);
  for (Dimension &dimension : dimensions) {
    f.takeLimits(dimension);
    if (f.countLeft(Form::Size))
      dimension.bins = f.take(Form::Size, "bins");
  }
  return dimensions;
}

static LogicalResult checkBounds(FunctionBuilder &f,
                                 ArrayRef<Dimension> dimensions) {
  for (const Dimension &dimension : dimensions)
    if (dimension.binning.kind == HistoEven && dimension.limits.empty())
      return f.b.emitError("automatic bounds go only with a plain histogram");
  return success();
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// `histo.minmax` has only floats, which would round 64-bit integers.
static void storeExtremes(FunctionBuilder &f, Value samples, Value out) {
  auto type = cast<MemRefType>(out.getType());
  GenericBuilder generic(f.b.getLoc(), f.axes.size());
  Value sample = convert(generic.b, f.readSample(generic, samples), samples,
                         getSignlessType(type.getElementType()));
  Values outputs;
  for (int64_t lane : {0, 1})
    outputs.push_back(f.getLane(out, lane, 2, /*dropsDimension=*/true));
  generic.groups.push_back(
      {type.getRank() > 1 ? f.batch : GenericBuilder::Loops(),
       {},
       f.readMasks(generic, f.axes),
       outputs,
       {sample, sample},
       {Combiner::Min, Combiner::Max}});
  generic.create(f.getEnd()).setOverwrite(true);
}

static bool fitsNamedOp(const CountRequest &request, const Dimension &dimension,
                        Value totals) {
  const Binning &binning = dimension.binning;
  const Samples &samples = request.samples;
  return request.binnings.size() == 1 &&
         llvm::all_equal(ValueRange(dimension.limits).getTypes()) &&
         !request.isStacked && request.combiner == HistoSum &&
         !samples.skipped && !samples.inPieces && samples.producer.empty() &&
         samples.steps.empty() && request.indices == Indices::Dropped &&
         !binning.hasExactBounds && !binning.roundsSamples &&
         !binning.perEntry && binning.kind != HistoDigits &&
         (binning.kind != HistoIds || !binning.outliers) &&
         (request.weights || getElementTypeOrSelf(totals).isInteger());
}

static void storeByNamedOp(FunctionBuilder &f, const CountRequest &request,
                           const Dimension &dimension, Value totals,
                           bool overwrites) {
  // The ops differ in what comes before and after the operands that they share.
  auto make = [&](auto kind, auto limits, auto... clauses) {
    std::apply(
        [&](auto... limit) {
          decltype(kind)::create(
              f.b, Type(), dimension.samples, limit...,
              f.weights.empty() ? Value() : f.weights.front(), f.mask, totals,
              f.getCountedAxes(), overwrites, request.deterministic,
              getHint(f, request), PlanAttr(), clauses...);
        },
        limits);
  };
  const Binning &binning = dimension.binning;
  Values limits = dimension.limits;
  limits.resize(2);
  switch (binning.kind) {
  case HistoIds:
    return make(BincountOp(), std::tuple());
  case HistoNonZero:
    return make(CountNonzeroOp(), std::tuple());
  case HistoDigits:
    llvm_unreachable("digits have no named op");
  case HistoEdges:
    return make(RangeOp(), std::tuple(limits[0]), getUpper(binning),
                kOutliers[binning.outliers]);
  case HistoEven:
    return make(EvenOp(), std::tuple(limits[0], limits[1]), getRule(f, binning),
                getPrecision(f, binning), binning.fit, getUpper(binning),
                kOutliers[binning.outliers]);
  }
}

static void create(FunctionBuilder &f, GenericBuilder &generic,
                   const CountRequest &request, bool overwrites) {
  GenericOp op = generic.create(f.getEnd());
  op.setOverwrite(overwrites);
  op.setDeterministic(request.deterministic);
  op.setHintAttr(getHint(f, request));
}

/// `outputs` has the totals of each array of weights.
static void storeByGenericOp(FunctionBuilder &f, const CountRequest &request,
                             MutableArrayRef<Dimension> dimensions,
                             const Values &outputs, bool overwrites) {
  bool hasBins = dimensions.front().binning.kind != HistoNonZero;
  // A kernel checks fewer bounds if it has one value for both.
  if (hasBins && dimensions.size() == 1)
    dimensions.front().bins = getLastSize(f.b, outputs.front());
  GenericBuilder generic(f.b.getLoc(), f.axes.size());
  auto [bin, keep] =
      locateInAll(f, generic, dimensions, /*checksIds=*/dimensions.size() > 1);
  Type total = getSignlessType(getElementTypeOrSelf(outputs.front()));
  Values updates = llvm::map_to_vector(f.weights, [&](Value array) {
    return convert(generic.b, generic.addInput(array, f.axes), array, total);
  });
  if (updates.empty())
    updates = {getOne(generic.b, total)};
  generic.groups.push_back(
      {f.batch, Values(hasBins, bin), keep, outputs, updates,
       SmallVector<Combiner>(outputs.size(), toCombiner(request.combiner))});
  create(f, generic, request, overwrites);
}

static void buildChannels(FunctionBuilder &f, const CountRequest &request) {
  ImplicitLocOpBuilder &b = f.b;
  Value image = f.take(Form::Array, "samples");
  SmallVector<int64_t> shape(f.axes.size(), ShapedType::kDynamic),
      strides = shape;
  if (f.forms.parameters.front().layout != HistoStrided)
    strides.back() = request.channels;
  shape.push_back(request.channels);
  strides.push_back(1);
  f.retype(image, MemRefType::get(shape, getElementTypeOrSelf(image),
                                  b.getAttr<StridedLayoutAttr>(0, strides)));

  // A float stops counting once one is less than its precision.
  bool rounds = request.type == HistoF32 || request.type == HistoF64;
  Type total = f.getType(request.type);
  GenericBuilder generic(b.getLoc(), f.axes.size());
  Value one = getOne(b, rounds ? b.getI64Type() : total);
  Values outputs;
  for (int lane : llvm::seq(request.activeChannels)) {
    Dimension channel{
        request.binnings.front(),
        f.getLane(image, lane, request.channels, /*dropsDimension=*/true)};
    f.takeLimits(channel);
    Value counts =
        outputs.emplace_back(f.takeResult("out", request.staticBins));
    channel.bins = getLastSize(b, counts);
    if (rounds)
      counts = f.allocate(counts, HistoI64);
    auto [bin, keep] = locate(f, generic, channel, /*checksIds=*/false);
    generic.groups.push_back(
        {{}, {bin}, keep, {counts}, {one}, {Combiner::Add}});
  }
  create(f, generic, request, rounds || !f.forms.accumulates);
  if (!rounds)
    return;
  auto round = [&](ImplicitLocOpBuilder &region, ValueRange counts) -> Value {
    return SIToFPOp::create(region, total, counts[0]);
  };
  for (auto [group, out] : llvm::zip(generic.groups, outputs))
    GenericBuilder::createElementwise(f.getEnd(), group.outputs, out,
                                      Combiner::Add, round)
        .setOverwrite(!f.forms.accumulates);
}

//===----------------------------------------------------------------------===//
// Requests
//===----------------------------------------------------------------------===//

LogicalResult histo::build(FunctionBuilder &f, const CountRequest &request) {
  if (request.channels) {
    buildChannels(f, request);
    return success();
  }
  std::vector<Dimension> dimensions =
      takeDimensions(f, request.binnings, request.samples, request.weights);
  if (dimensions.empty())
    return failure();
  if (request.indices != Indices::Dropped) {
    Dimension &ids = dimensions.front();
    ids.indices = request.indices;
    if (!f.forms.isOnGpu)
      f.checkIds(ids.samples, ids.indices, ids.bins);
  }
  Value out = f.takeResult("out", request.staticBins);
  auto edges = llvm::map_to_vector(dimensions, [&](const Dimension &dimension) {
    return dimension.binning.edges ? f.takeResult("edges") : nullptr;
  });
  for (Dimension &dimension : dimensions) {
    // With no result for it, the named op finds the range.
    if (dimension.binning.bounds != HistoAutoBounds ||
        !f.countLeft(Form::Result))
      continue;
    Value range = f.takeResult("range", 2);
    storeExtremes(f, dimension.samples, range);
    for (int64_t lane : {0, 1})
      dimension.limits.push_back(
          f.getLane(range, lane, 2, /*dropsDimension=*/true));
  }

  // No op comes between the edges and the count, so one kernel can make both.
  Value totals = request.counter ? f.allocate(out, request.counter) : out;
  for (auto [dimension, own] : llvm::zip(dimensions, edges)) {
    if (!own)
      continue;
    storeEdges(f, dimension, own);
    for (Value result : {own, out})
      f.function.setArgAttr(cast<BlockArgument>(result).getArgNumber(),
                            "llvm.noalias", f.b.getUnitAttr());
  }
  bool overwrites = request.counter || !f.forms.accumulates;
  if (fitsNamedOp(request, dimensions.front(), totals)) {
    storeByNamedOp(f, request, dimensions.front(), totals, overwrites);
  } else if (failed(checkBounds(f, dimensions))) {
    return failure();
  } else {
    Values outputs(std::max(request.weights, 1), totals);
    if (outputs.size() > 1)
      for (auto [lane, output] : llvm::enumerate(outputs))
        output =
            f.getLane(totals, lane, outputs.size(), /*dropsDimension=*/false);
    storeByGenericOp(f, request, dimensions, outputs, overwrites);
  }

  if (request.density) {
    for (auto [dimension, own] : llvm::zip(dimensions, edges))
      own = own ? own : dimension.limits.front();
    storeDensity(f, totals, edges, out);
  } else if (request.counter) {
    storeConverted(f, totals, out);
  }
  return success();
}

LogicalResult histo::build(FunctionBuilder &f, const LocateRequest &request) {
  std::vector<Dimension> dimensions =
      takeDimensions(f, request.binnings, request.samples, /*weights=*/0);
  if (dimensions.empty() || failed(checkBounds(f, dimensions)))
    return failure();
  GenericBuilder generic(f.b.getLoc(), f.axes.size());
  auto [bin, keep] = locateInAll(f, generic, dimensions, /*checksIds=*/true);
  Type type = getSignlessType(f.getType(request.type));
  Value number = getOne(generic.b, type);
  if (bin)
    number = AddIOp::create(generic.b,
                            IndexCastOp::create(generic.b, type, bin), number);
  generic.groups.push_back(
      {f.batch, {}, keep, {f.takeResult("out")}, {number}, {Combiner::Add}});
  generic.create(f.getEnd()).setOverwrite(true);
  return success();
}

LogicalResult histo::build(FunctionBuilder &f, const ExtremesRequest &request) {
  Value samples = f.takeSamples(request.samples);
  if (!samples)
    return failure();
  f.takeWeightsAndMasks(0, request.samples);
  storeExtremes(f, samples, f.takeResult("out", 2));
  return success();
}
