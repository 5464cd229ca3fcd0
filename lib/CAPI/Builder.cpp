//===- Builder.cpp - The function that a descriptor stands for ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Descriptor.h"

#include "Transforms/GenericBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::histo;

using Loops = GenericBuilder::Loops;
using Values = SmallVector<Value>;

static constexpr int64_t kDynamic = ShapedType::kDynamic;

// Each is in the order of its enum in C.
static constexpr std::optional<Rule> kRules[] = {
    std::nullopt, Rule::Edges, Rule::Exact, Rule::Histc, Rule::Scale};
static constexpr Outliers kOutliers[] = {Outliers::Drop, Outliers::Clamp,
                                         Outliers::Flow};
static constexpr std::optional<Hint> kHints[] = {std::nullopt, Hint::Flat,
                                                 Hint::Skewed, Hint::Sorted};
static constexpr Combiner kCombiners[] = {Combiner::Add, Combiner::Min,
                                          Combiner::Max};

static bool isFloat(HistoType type) { return type >= HistoF16; }

bool histo::isNamedOp(const HistoDescriptor &d) {
  return d.product == HistoTotals && !d.channels && !d.next &&
         !d.stackedWeights && !d.skipped && d.combiner == HistoSum &&
         !d.exactBounds && !d.roundSamples && !d.inPieces &&
         (d.binning != HistoIds || !d.outliers) &&
         (d.weightType || !isFloat(d.totalType));
}

static bool hasUnsigned(Value array) {
  return isUnsignedElement(getElementTypeOrSelf(array));
}

/// An element of `array`, as another type.
static Value convert(ImplicitLocOpBuilder &b, Value element, Value array,
                     Type type) {
  return convertScalarToDtype(b, b.getLoc(), element, type, hasUnsigned(array));
}

static Value loadSignless(ImplicitLocOpBuilder &b, Value array,
                          ValueRange indices) {
  Value element = memref::LoadOp::create(b, array, indices);
  Type bits = getSignlessType(element.getType());
  if (bits == element.getType())
    return element;
  return UnrealizedConversionCastOp::create(b, bits, element).getResult(0);
}

static Value getFloat(ImplicitLocOpBuilder &b, Type type, double value) {
  return ConstantOp::create(b, b.getFloatAttr(type, value));
}

static Upper getUpper(const HistoDescriptor &d) {
  return d.upperOpen ? Upper::Open : Upper::Closed;
}

namespace {
/// The arguments that bin one dimension or channel.
struct Dimension {
  const HistoDescriptor &d;
  Value samples;
  /// The bounds, or the edges.
  Values limits = {};
  /// With the flow bins.
  Value bins = nullptr;
};

class FunctionBuilder {
public:
  FunctionBuilder(const HistoDescriptor &d, func::FuncOp function);
  void build();

private:
  Type getType(HistoType type);
  Value declare(const Twine &name, Type type);
  Type getStridedType(Type element, size_t rank, int64_t innermost);
  Value declareInput(const Twine &name, HistoType type);
  Value declareSamples(HistoType type);
  void declareWeightsAndMasks();
  void declareLimits(Dimension &dimension);
  Value declareOutput(std::optional<int64_t> bins);
  Value getLane(Value array, int64_t lane, int64_t lanes, bool dropsDimension);

  RuleAttr getRule(const HistoDescriptor &of);
  TypeAttr getPrecision(const HistoDescriptor &of);
  HintAttr getHint();
  Value readSample(GenericBuilder &generic, Value samples);
  Value readBound(GenericBuilder &generic, Value bound);
  Value excludeBeyond(GenericBuilder &generic, const Dimension &dimension,
                      Value sample);
  std::pair<Value, Value> locate(GenericBuilder &generic,
                                 const Dimension &dimension);
  void create(GenericBuilder &generic, bool overwrites);

  void buildNamedOp();
  void buildGeneric();
  void buildExtremes();
  void buildChannels();
  void buildEdges();

  const HistoDescriptor &d;
  func::FuncOp function;
  ImplicitLocOpBuilder b;
  Loops axes, batch;
  Values weights;
  Value mask, skipped;
  /// For samples in pieces. The last is a value of the region.
  Value positions, starts, ends, isInPiece;
};
} // namespace

FunctionBuilder::FunctionBuilder(const HistoDescriptor &d,
                                 func::FuncOp function)
    : d(d), function(function), b(function.getLoc(), function.getContext()),
      axes(llvm::to_vector(llvm::seq<unsigned>(std::max(d.rank, 1)))),
      batch(llvm::filter_to_vector(
          axes, [&](unsigned axis) { return d.batchAxes >> axis & 1; })) {
  b.setInsertionPointToStart(function.addEntryBlock());
  b.setInsertionPoint(func::ReturnOp::create(b));
}

//===----------------------------------------------------------------------===//
// Arguments
//===----------------------------------------------------------------------===//

Type FunctionBuilder::getType(HistoType type) {
  if (isFloat(type))
    return std::array<Type, 4>{b.getF16Type(), b.getBF16Type(), b.getF32Type(),
                               b.getF64Type()}[type - HistoF16];
  if (type >= HistoU8)
    return b.getIntegerType(8 << (type - HistoU8), /*isSigned=*/false);
  return b.getIntegerType(type == HistoBool ? 1 : 8 << (type - HistoI8));
}

Value FunctionBuilder::declare(const Twine &name, Type type) {
  Value argument =
      function.front().addArgument(type, NameLoc::get(b.getStringAttr(name)));
  function.setType(b.getFunctionType(function.front().getArgumentTypes(), {}));
  return argument;
}

/// An array of any sizes. It is contiguous if `innermost` is 0, and otherwise
/// that is its last stride.
Type FunctionBuilder::getStridedType(Type element, size_t rank,
                                     int64_t innermost) {
  SmallVector<int64_t> sizes(rank, kDynamic), strides = sizes;
  if (rank == 0 || innermost == 0)
    return MemRefType::get(sizes, element);
  strides.back() = innermost;
  return MemRefType::get(sizes, element,
                         b.getAttr<StridedLayoutAttr>(0, strides));
}

Value FunctionBuilder::declareInput(const Twine &name, HistoType type) {
  constexpr int64_t innermost[] = {0, 1, kDynamic};
  return declare(
      name, getStridedType(getType(type), axes.size(), innermost[d.layout]));
}

Value FunctionBuilder::declareSamples(HistoType type) {
  if (!d.inPieces)
    return declareInput("samples", type);
  positions = declareInput("positions", HistoI32);
  Value samples = declare("samples", MemRefType::get(kDynamic, getType(type)));
  Type offsets = getStridedType(b.getI64Type(), batch.size(),
                                d.stridedRest ? kDynamic : 0);
  starts = declare("starts", offsets);
  ends = declare("ends", offsets);
  return samples;
}

void FunctionBuilder::declareWeightsAndMasks() {
  weights.resize(d.weightType ? std::max(d.stackedWeights, 1) : 0);
  for (Value &array : weights)
    array = declareInput("weights", d.weightType);
  mask = d.masked ? declareInput("mask", HistoBool) : nullptr;
  skipped = d.skipped ? declareInput("skipped", HistoBool) : nullptr;
}

void FunctionBuilder::declareLimits(Dimension &dimension) {
  const HistoDescriptor &of = dimension.d;
  int64_t innermost = d.stridedRest ? kDynamic : 0;
  auto declareBounds = [&](Type type) {
    if (of.bounds == HistoArrayBounds)
      type = getStridedType(type, batch.size(), innermost);
    for (const char *name : {"lo", "hi"})
      dimension.limits.push_back(declare(name, type));
  };
  if (of.binning == HistoEdges)
    dimension.limits = {
        declare("edges", getStridedType(getType(of.boundType), 1, innermost))};
  if (of.binning != HistoEven || of.bounds == HistoAutoBounds)
    return;
  Type type = getType(of.boundType);
  if (of.typedBounds && type.isSignlessInteger() && !type.isInteger(1))
    type = b.getIntegerType(type.getIntOrFloatBitWidth(), /*isSigned=*/true);
  // Only the edges convert their bounds, and so need the sign.
  bool keepsSign = of.typedBounds || (d.product == HistoEvenEdges &&
                                      of.bounds == HistoArrayBounds);
  declareBounds(keepsSign ? type : getSignlessType(type));
  if (of.exactBounds)
    declareBounds(getSignlessType(getType(of.sampleType)));
}

/// It has the batch axes, and then any bins, which are dynamic if 0.
Value FunctionBuilder::declareOutput(std::optional<int64_t> bins) {
  bool isStrided = d.stridedRest && !batch.empty();
  auto type = cast<MemRefType>(getStridedType(getType(d.totalType),
                                              batch.size() + bins.has_value(),
                                              !isStrided ? 0
                                              : bins     ? 1
                                                         : kDynamic));
  SmallVector<int64_t> shape(type.getShape());
  if (bins.value_or(0) != 0)
    shape.back() = *bins;
  return declare("out", MemRefType::Builder(type).setShape(shape));
}

/// Element `lane` of each `lanes` along the last dimension.
Value FunctionBuilder::getLane(Value array, int64_t lane, int64_t lanes,
                               bool dropsDimension) {
  auto type = cast<MemRefType>(array.getType());
  SmallVector<OpFoldResult> offsets(type.getRank(), b.getIndexAttr(0)),
      sizes = memref::getMixedSizes(b, b.getLoc(), array),
      strides(type.getRank(), b.getIndexAttr(1));
  offsets.back() = b.getIndexAttr(lane);
  if (dropsDimension) {
    sizes.back() = b.getIndexAttr(1);
    type = memref::SubViewOp::inferRankReducedResultType(
        type.getShape().drop_back(), type, offsets, sizes, strides);
    return memref::SubViewOp::create(b, type, array, offsets, sizes, strides);
  }
  sizes.back() = b.createOrFold<DivUIOp>(
      getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes.back()),
      ConstantIndexOp::create(b, lanes));
  strides.back() = b.getIndexAttr(lanes);
  return memref::SubViewOp::create(b, array, offsets, sizes, strides);
}

//===----------------------------------------------------------------------===//
// Binning
//===----------------------------------------------------------------------===//

RuleAttr FunctionBuilder::getRule(const HistoDescriptor &of) {
  std::optional<Rule> rule = kRules[of.rule];
  return rule ? b.getAttr<RuleAttr>(*rule) : nullptr;
}

TypeAttr FunctionBuilder::getPrecision(const HistoDescriptor &of) {
  if (!of.widen && !of.narrow)
    return nullptr;
  return TypeAttr::get(getType(of.widen ? HistoF64 : HistoF32));
}

HintAttr FunctionBuilder::getHint() {
  std::optional<Hint> hint = kHints[d.hint];
  return hint ? b.getAttr<HintAttr>(*hint) : nullptr;
}

Value FunctionBuilder::readSample(GenericBuilder &generic, Value samples) {
  if (!d.inPieces)
    return generic.addInput(samples, axes);
  ImplicitLocOpBuilder &region = generic.b;
  Value position = ExtUIOp::create(region, b.getI64Type(),
                                   generic.addInput(positions, axes));
  position = AddIOp::create(region, readBound(generic, starts), position);
  isInPiece = CmpIOp::create(region, CmpIPredicate::ult, position,
                             readBound(generic, ends));
  position = SelectOp::create(region, isInPiece, position,
                              ConstantIntOp::create(b, 0, 64));
  Value index = IndexCastOp::create(region, b.getIndexType(), position);
  return loadSignless(region, generic.addParam(samples), index);
}

Value FunctionBuilder::readBound(GenericBuilder &generic, Value bound) {
  return isa<MemRefType>(bound.getType()) ? generic.addBound(bound, batch)
                                          : bound;
}

/// An integer as an f64, which is infinite beyond the exact bounds.
Value FunctionBuilder::excludeBeyond(GenericBuilder &generic,
                                     const Dimension &dimension, Value sample) {
  ImplicitLocOpBuilder &region = generic.b;
  Value real = convert(region, sample, dimension.samples, b.getF64Type());
  CmpIPredicate less =
      hasUnsigned(dimension.samples) ? CmpIPredicate::ult : CmpIPredicate::slt;
  auto replace = [&](Value lhs, Value rhs, double outlier) {
    Value isBeyond = CmpIOp::create(region, less, lhs, rhs);
    real = SelectOp::create(region, isBeyond,
                            getFloat(region, real.getType(), outlier), real);
  };
  replace(sample, readBound(generic, dimension.limits[2]), -HUGE_VAL);
  replace(readBound(generic, dimension.limits[3]), sample, HUGE_VAL);
  return real;
}

/// A sample's bin, and whether to keep it. Either may be null.
std::pair<Value, Value> FunctionBuilder::locate(GenericBuilder &generic,
                                                const Dimension &dimension) {
  ImplicitLocOpBuilder &region = generic.b;
  const HistoDescriptor &of = dimension.d;
  Value sample = readSample(generic, dimension.samples);
  if (of.binning == HistoNonZero)
    return {nullptr, generic.isNonZero(sample)};
  if (of.binning == HistoIds && !of.outliers) {
    Value bin = generic.toBin(sample, dimension.samples);
    // The op itself drops a bin that is beyond the output.
    if (!d.next && d.product == HistoTotals)
      return {bin, nullptr};
    return {bin,
            CmpIOp::create(region, CmpIPredicate::ult, bin, dimension.bins)};
  }

  Outliers outliers = kOutliers[of.outliers];
  Value bins = b.createOrFold<SubIOp>(
      dimension.bins,
      ConstantIndexOp::create(b, outliers == Outliers::Flow ? kFlowBins : 0));
  if (of.exactBounds)
    sample = excludeBeyond(generic, dimension, sample);
  else if (of.roundSamples)
    sample = convert(region, sample, dimension.samples, b.getF64Type());
  bool isUnsigned =
      sample.getType().isInteger() && hasUnsigned(dimension.samples);
  Operation *op;
  if (of.binning == HistoEdges) {
    op = RangeBinOp::create(region, sample,
                            generic.addParam(dimension.limits[0]), bins,
                            isUnsigned, getUpper(of), outliers);
  } else if (of.binning == HistoIds) {
    Value lo = ConstantIntOp::create(b, 0, 64),
          hi = IndexCastOp::create(b, b.getI64Type(), bins);
    op = EvenBinOp::create(region, sample, lo, hi, bins, isUnsigned,
                           b.getAttr<RuleAttr>(Rule::Exact), TypeAttr(),
                           /*fit=*/false, Upper::Open, outliers);
  } else {
    Value lo = readBound(generic, dimension.limits[0]),
          hi = readBound(generic, dimension.limits[1]);
    op = EvenBinOp::create(region, sample, lo, hi, bins, isUnsigned,
                           getRule(of), getPrecision(of), of.fit != 0,
                           getUpper(of), outliers);
  }
  return {op->getResult(0), op->getResult(1)};
}

/// Applies the masks, and puts the op in the function.
void FunctionBuilder::create(GenericBuilder &generic, bool overwrites) {
  Value &keep = generic.groups.front().keep;
  keep = generic.conjoin(keep, isInPiece);
  if (mask)
    keep = generic.conjoin(keep, generic.addInput(mask, axes));
  if (skipped)
    keep = generic.conjoin(
        keep, XOrIOp::create(generic.b, generic.addInput(skipped, axes),
                             ConstantIntOp::create(b, 1, 1)));
  GenericOp op = generic.create(function.front().getTerminator());
  op.setOverwrite(overwrites);
  op.setDeterministic(d.deterministic);
  op.setHintAttr(getHint());
}

//===----------------------------------------------------------------------===//
// The kinds of function
//===----------------------------------------------------------------------===//

static Value getOne(ImplicitLocOpBuilder &b, Type type) {
  return ConstantOp::create(b, b.getOneAttr(getSignlessType(type)));
}

static Value getLastSize(ImplicitLocOpBuilder &b, Value array) {
  return b.createOrFold<memref::DimOp>(
      array, cast<MemRefType>(array.getType()).getRank() - 1);
}

void FunctionBuilder::buildNamedOp() {
  Dimension dimension{d, declareInput("samples", d.sampleType)};
  declareWeightsAndMasks();
  declareLimits(dimension);
  Value out = declareOutput(d.binning == HistoNonZero ? std::nullopt
                                                      : std::optional(d.bins));
  SmallVector<int64_t> counted;
  llvm::copy_if(axes, std::back_inserter(counted), [&](unsigned axis) {
    return !llvm::is_contained(batch, axis);
  });
  // The ops differ in what comes before and after the operands that they share.
  auto make = [&](auto kind, auto limits, auto... clauses) {
    std::apply(
        [&](auto... limit) {
          decltype(kind)::create(b, Type(), dimension.samples, limit...,
                                 weights.empty() ? Value() : weights.front(),
                                 mask, out, b.getDenseI64ArrayAttr(counted),
                                 d.accumulate == 0, d.deterministic != 0,
                                 getHint(), PlanAttr(), clauses...);
        },
        limits);
  };
  Values &limits = dimension.limits;
  limits.resize(2);
  switch (d.binning) {
  case HistoIds:
    return make(BincountOp(), std::tuple());
  case HistoNonZero:
    return make(CountNonzeroOp(), std::tuple());
  case HistoEdges:
    return make(RangeOp(), std::tuple(limits[0]), getUpper(d),
                kOutliers[d.outliers]);
  case HistoEven:
    return make(EvenOp(), std::tuple(limits[0], limits[1]), getRule(d),
                getPrecision(d), d.fit != 0, getUpper(d),
                kOutliers[d.outliers]);
  }
}

void FunctionBuilder::buildGeneric() {
  std::vector<Dimension> dimensions;
  for (const HistoDescriptor *of = &d; of; of = of->next)
    dimensions.push_back({*of, declareSamples(of->sampleType)});
  declareWeightsAndMasks();
  bool numbersBins = d.product == HistoBinNumbers;
  for (Dimension &dimension : dimensions) {
    declareLimits(dimension);
    if (d.next || numbersBins)
      dimension.bins = declare("bins", b.getIndexType());
  }
  bool hasBins = !numbersBins && d.binning != HistoNonZero;
  Value out = declareOutput(hasBins ? std::optional(d.bins) : std::nullopt);
  Values outputs(std::max(d.stackedWeights, 1), out);
  if (outputs.size() > 1)
    for (auto [lane, output] : llvm::enumerate(outputs))
      output = getLane(out, lane, outputs.size(), /*dropsDimension=*/false);
  if (hasBins && !d.next)
    dimensions.front().bins = getLastSize(b, outputs.front());

  GenericBuilder generic(b.getLoc(), axes.size());
  ImplicitLocOpBuilder &region = generic.b;
  auto [bin, keep] = locate(generic, dimensions.front());
  for (const Dimension &dimension : llvm::drop_begin(dimensions)) {
    auto [inner, keepInner] = locate(generic, dimension);
    bin = AddIOp::create(region, MulIOp::create(region, bin, dimension.bins),
                         inner);
    keep = generic.conjoin(keep, keepInner);
  }
  Type total = getSignlessType(getType(d.totalType));
  Values updates = llvm::map_to_vector(weights, [&](Value array) {
    return convert(region, generic.addInput(array, axes), array, total);
  });
  if (weights.empty())
    updates = {getOne(region, total)};
  if (numbersBins)
    updates[0] = AddIOp::create(region, IndexCastOp::create(region, total, bin),
                                updates[0]);
  generic.groups.push_back(
      {batch, Values(hasBins, bin), keep, outputs, updates,
       SmallVector<Combiner>(outputs.size(), kCombiners[d.combiner])});
  create(generic, !d.accumulate);
}

/// `histo.minmax` has only floats, which would round 64-bit integers.
void FunctionBuilder::buildExtremes() {
  Value samples = declareSamples(d.sampleType);
  declareWeightsAndMasks();
  Value out = declareOutput(2);
  GenericBuilder generic(b.getLoc(), axes.size());
  Value sample = convert(generic.b, readSample(generic, samples), samples,
                         getSignlessType(getType(d.totalType)));
  Values outputs;
  for (int64_t lane : {0, 1})
    outputs.push_back(getLane(out, lane, 2, /*dropsDimension=*/true));
  generic.groups.push_back({batch,
                            {},
                            nullptr,
                            outputs,
                            {sample, sample},
                            {Combiner::Min, Combiner::Max}});
  create(generic, !d.accumulate);
}

void FunctionBuilder::buildChannels() {
  SmallVector<int64_t> shape(axes.size(), kDynamic), strides = shape;
  if (d.layout != HistoStrided)
    strides.back() = d.channels;
  shape.push_back(d.channels);
  strides.push_back(1);
  Value image = declare(
      "samples", MemRefType::get(shape, getType(d.sampleType),
                                 b.getAttr<StridedLayoutAttr>(0, strides)));
  std::vector<Dimension> channels;
  for (int lane : llvm::seq(d.activeChannels)) {
    channels.push_back(
        {d, getLane(image, lane, d.channels, /*dropsDimension=*/true)});
    declareLimits(channels.back());
  }

  // A float stops counting once one is less than its precision.
  Type total = getType(d.totalType), i64 = b.getI64Type();
  bool rounds = d.totalType == HistoF32 || d.totalType == HistoF64;
  GenericBuilder generic(b.getLoc(), axes.size());
  Value one = getOne(b, rounds ? i64 : total);
  Values outputs;
  for (Dimension &channel : channels) {
    Value counts = outputs.emplace_back(declareOutput(d.bins));
    channel.bins = getLastSize(b, counts);
    if (rounds)
      counts =
          memref::AllocOp::create(b, ArrayRef<OpFoldResult>(channel.bins), i64);
    auto [bin, keep] = locate(generic, channel);
    generic.groups.push_back(
        {{}, {bin}, keep, {counts}, {one}, {Combiner::Add}});
  }
  create(generic, rounds || !d.accumulate);
  if (!rounds)
    return;
  for (auto [group, out] : llvm::zip(generic.groups, outputs)) {
    GenericBuilder rounding(b.getLoc(), 1);
    Value count = UIToFPOp::create(
        rounding.b, total, rounding.addInput(group.outputs.front(), {0}));
    rounding.groups.push_back(
        {{0}, {}, nullptr, {out}, {count}, {Combiner::Add}});
    rounding.create(function.front().getTerminator())
        .setOverwrite(!d.accumulate);
  }
}

/// The arithmetic of numpy.linspace, which a framework's compiler would
/// contract.
void FunctionBuilder::buildEdges() {
  Dimension dimension{d, nullptr};
  declareLimits(dimension);
  Value out = declareOutput(0);
  Value bins =
      SubIOp::create(b, getLastSize(b, out), ConstantIndexOp::create(b, 1));
  Type real = getType(d.narrow ? HistoF32 : HistoF64);
  auto buildBody = [&](OpBuilder &builder, Location loc, ValueRange) {
    ImplicitLocOpBuilder body(loc, builder);
    Values entry;
    for (size_t loop : llvm::seq(batch.size() + 1))
      entry.push_back(linalg::IndexOp::create(body, loop));
    Value number = entry.pop_back_val();
    auto read = [&](Value bound) {
      Value value = bound;
      if (isa<MemRefType>(bound.getType()))
        value = loadSignless(body, bound, entry);
      return convert(body, value, bound, real);
    };
    auto toReal = [&](Value index) {
      return SIToFPOp::create(body, real,
                              IndexCastOp::create(body, b.getI64Type(), index));
    };
    auto constant = [&](double value) { return getFloat(body, real, value); };
    auto equal = [&](Value lhs, Value rhs) {
      return CmpFOp::create(body, CmpFPredicate::OEQ, lhs, rhs);
    };
    Value lo = read(dimension.limits[0]), hi = read(dimension.limits[1]);
    Value isEmpty = AndIOp::create(body, equal(lo, constant(HUGE_VAL)),
                                   equal(hi, constant(-HUGE_VAL)));
    Value margin =
        SelectOp::create(body, equal(lo, hi), constant(0.5), constant(0));
    lo = SelectOp::create(body, isEmpty, constant(0),
                          SubFOp::create(body, lo, margin));
    hi = SelectOp::create(body, isEmpty, constant(1),
                          AddFOp::create(body, hi, margin));
    Value step =
        DivFOp::create(body, SubFOp::create(body, hi, lo), toReal(bins));
    Value edge =
        AddFOp::create(body, MulFOp::create(body, toReal(number), step), lo);
    edge = SelectOp::create(
        body, CmpIOp::create(body, CmpIPredicate::eq, number, bins), hi, edge);
    linalg::YieldOp::create(body,
                            convert(body, edge, edge, getType(d.totalType)));
  };
  size_t loops = batch.size() + 1;
  linalg::GenericOp::create(
      b, ValueRange(), out, b.getMultiDimIdentityMap(loops),
      SmallVector(loops, utils::IteratorType::parallel), buildBody);
}

void FunctionBuilder::build() {
  if (isNamedOp(d))
    return buildNamedOp();
  if (d.channels)
    return buildChannels();
  if (d.product == HistoEvenEdges)
    return buildEdges();
  return d.product == HistoExtremes ? buildExtremes() : buildGeneric();
}

std::string histo::buildFunction(const HistoDescriptor &descriptor) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<ArithDialect, func::FuncDialect, HistoDialect,
                      memref::MemRefDialect>();
  if (descriptor.product == HistoEvenEdges)
    context.loadDialect<linalg::LinalgDialect>();
  OwningOpRef<func::FuncOp> function =
      func::FuncOp::create(UnknownLoc::get(&context), "histogram",
                           FunctionType::get(&context, {}, {}));
  FunctionBuilder(descriptor, *function).build();
  // As text, it is the key of the caches, and what diagnostics point into.
  std::string source;
  llvm::raw_string_ostream stream(source);
  function->print(stream,
                  OpPrintingFlags().printNameLocAsPrefix().useLocalScope());
  return source;
}
