//===- Builder.cpp - The function that a descriptor stands for ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArgumentBuilder.h"

#include "Conversion/Common/Keys.h"
#include "Transforms/GenericBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::histo;

using Values = SmallVector<Value>;

static constexpr int64_t kDynamic = ShapedType::kDynamic;

// Each is in the order of its enum in C.
static constexpr std::optional<Rule> kRules[] = {
    std::nullopt, Rule::Edges, Rule::Exact, Rule::Histc, Rule::Scale};
static constexpr Outliers kOutliers[] = {Outliers::Drop, Outliers::Clamp,
                                         Outliers::Flow};
static constexpr std::optional<Hint> kHints[] = {std::nullopt, Hint::Flat,
                                                 Hint::Skewed, Hint::Sorted};

bool histo::isNamedOp(const HistoDescriptor &d) {
  return d.product == HistoTotals && !d.channels && !d.next &&
         !d.stackedWeights && !d.skipped && d.combiner == HistoSum &&
         !d.exactBounds && !d.roundSamples && !d.inPieces && !d.producer &&
         d.binning != HistoDigits && (d.binning != HistoIds || !d.outliers) &&
         (d.weightType || !isFloat(d.totalType));
}

static Upper getUpper(const HistoDescriptor &d) {
  return d.upperOpen ? Upper::Open : Upper::Closed;
}

namespace {
class FunctionBuilder : public ArgumentBuilder {
public:
  using ArgumentBuilder::ArgumentBuilder;
  void build();

private:
  RuleAttr getRule(const HistoDescriptor &of);
  TypeAttr getPrecision(const HistoDescriptor &of);
  HintAttr getHint();
  Value readSample(GenericBuilder &generic, Value samples);
  Value readBound(GenericBuilder &generic, Value bound);
  Value excludeBeyond(GenericBuilder &generic, const Dimension &dimension,
                      Value sample);
  std::pair<Value, Value> findDigit(GenericBuilder &generic,
                                    const Dimension &dimension, Value sample);
  std::pair<Value, Value> locate(GenericBuilder &generic,
                                 const Dimension &dimension);
  void create(GenericBuilder &generic, bool overwrites);

  void buildNamedOp();
  void buildGeneric();
  void buildExtremes();
  void buildChannels();

  /// For samples in pieces, a value of the region.
  Value isInPiece;
};
} // namespace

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
  if (producer)
    return inlineProducer(generic.b, producer,
                          llvm::map_to_vector(producerInputs, [&](Value input) {
                            return generic.addInput(input, axes);
                          }));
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

std::pair<Value, Value> FunctionBuilder::findDigit(GenericBuilder &generic,
                                                   const Dimension &dimension,
                                                   Value sample) {
  Value first = readBound(generic, dimension.limits[0]),
        shift = readBound(generic, dimension.limits[1]);
  Emitter e(generic.b);
  Expr key = Keys(e, getType(dimension.d.sampleType))
                 .encode(e.wrap(sample))
                 .to(e.getI64Type());
  Expr digit = (key - e.wrap(first)) >> (e.wrap(shift) % 64);
  return {digit.to(e.getIndexType()), key >= e.wrap(first)};
}

/// A sample's bin, and whether to keep it. Either may be null.
std::pair<Value, Value> FunctionBuilder::locate(GenericBuilder &generic,
                                                const Dimension &dimension) {
  ImplicitLocOpBuilder &region = generic.b;
  const HistoDescriptor &of = dimension.d;
  Value sample = readSample(generic, dimension.samples);
  if (of.binning == HistoNonZero)
    return {nullptr, generic.isNonZero(sample)};
  if (of.binning == HistoDigits)
    return findDigit(generic, dimension, sample);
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
  keep = generic.conjoin(keep, readMasks(generic, axes));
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

void FunctionBuilder::buildNamedOp() {
  Dimension dimension{d, declareInput("samples", d.sampleType)};
  declareWeightsAndMasks();
  declareLimits(dimension);
  Value out = declareOutput(d.binning == HistoNonZero ? std::nullopt
                                                      : std::optional(d.bins));
  // The ops differ in what comes before and after the operands that they share.
  auto make = [&](auto kind, auto limits, auto... clauses) {
    std::apply(
        [&](auto... limit) {
          decltype(kind)::create(b, Type(), dimension.samples, limit...,
                                 weights.empty() ? Value() : weights.front(),
                                 mask, out, getCountedAxes(), d.accumulate == 0,
                                 d.deterministic != 0, getHint(), PlanAttr(),
                                 clauses...);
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
  case HistoDigits:
    llvm_unreachable("digits have no named op");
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
       SmallVector<Combiner>(outputs.size(), getCombiner())});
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
  auto round = [&](ImplicitLocOpBuilder &region, ValueRange counts) -> Value {
    return SIToFPOp::create(region, total, counts[0]);
  };
  for (auto [group, out] : llvm::zip(generic.groups, outputs))
    GenericBuilder::createElementwise(function.front().getTerminator(),
                                      group.outputs, out, Combiner::Add, round)
        .setOverwrite(!d.accumulate);
}

void FunctionBuilder::build() {
  if (isNamedOp(d))
    return buildNamedOp();
  if (d.product >= HistoOrder)
    return buildOrderOp(*this);
  if (d.channels)
    return buildChannels();
  if (d.product == HistoEvenEdges)
    return buildEvenEdges(*this);
  return d.product == HistoExtremes ? buildExtremes() : buildGeneric();
}

llvm::Expected<std::string>
histo::buildFunction(const HistoDescriptor &descriptor) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<ArithDialect, func::FuncDialect, HistoDialect,
                      memref::MemRefDialect, scf::SCFDialect>();
  if (descriptor.product == HistoEvenEdges || descriptor.checkedSums)
    context.loadDialect<linalg::LinalgDialect>();
  OwningOpRef<func::FuncOp> function =
      func::FuncOp::create(UnknownLoc::get(&context), "histogram",
                           FunctionType::get(&context, {}, {}));
  HistoDescriptor built =
      descriptor.checkedSums ? widenTotals(descriptor) : descriptor;
  FunctionBuilder builder(built, *function);
  OwningOpRef<func::FuncOp> producer;
  if (descriptor.producer)
    if (llvm::Error error =
            parseProducer(descriptor.producer,
                          builder.getType(descriptor.sampleType))
                .moveInto(producer))
      return error;
  builder.producer = producer.get();
  builder.build();
  if (descriptor.checkedSums)
    narrowOutput(builder, descriptor);
  // As text, it is the key of the caches, and what diagnostics point into.
  std::string source;
  llvm::raw_string_ostream stream(source);
  function->print(stream,
                  OpPrintingFlags().printNameLocAsPrefix().useLocalScope());
  return source;
}
