//===- Descriptor.cpp - The request that a descriptor stands for ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Builder.h"

#include "FunctionBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;

/// As many as NumPy's arrays have. It also ends a cycle.
static constexpr int kMostDimensions = 64;

static HistoType parseType(StringRef name) {
  // In the order of the enum.
  static constexpr StringLiteral kTypes[] = {
      "",     "i1",   "i8",   "i16", "i32",  "i64", "ui8",
      "ui16", "ui32", "ui64", "f16", "bf16", "f32", "f64"};
  return static_cast<HistoType>(llvm::find(kTypes, name) - kTypes);
}

HistoType histo::toHistoType(ElementType type) { return parseType(type.str()); }

static HistoType toSigned(HistoType type) {
  bool isUnsigned = type >= HistoU8 && type <= HistoU64;
  return isUnsigned ? static_cast<HistoType>(type - HistoU8 + HistoI8) : type;
}

namespace {
struct Field {
  StringRef name;
  int64_t value, least, most;
};
} // namespace

static llvm::Error check(ArrayRef<Field> fields) {
  for (const Field &field : fields)
    if (field.value < field.least || field.value > field.most)
      return llvm::createStringError(llvm::formatv(
          "the descriptor's {0} is {1}, but with its other fields must be from "
          "{2} to {3}",
          field.name, field.value, field.least, field.most));
  return llvm::Error::success();
}

/// The fields for the samples and the binning of one dimension of `whole`.
static llvm::Error checkDimension(const HistoDescriptor &d,
                                  const HistoDescriptor &whole) {
  bool isAlone = !whole.channels && !whole.next,
       isEven = d.binning == HistoEven;
  bool hasBounds =
      d.binning == HistoEdges || (isEven && d.bounds != HistoAutoBounds);
  bool hasIntegers = d.sampleType >= HistoI8 && d.sampleType <= HistoU64;
  return check({
      {"binning", d.binning, 0, isAlone ? HistoDigits : HistoEdges},
      {"sampleType", d.sampleType, 1, HistoF64},
      {"boundType", d.boundType, hasBounds, HistoF64},
      {"bounds", d.bounds, 0, whole.channels ? 0 : HistoAutoBounds},
      {"rule", d.rule, 0, HistoRuleNarrowEdges},
      {"narrow", d.narrow != 0, 0, d.widen == 0},
      {"typedBounds", d.typedBounds != 0, 0, d.bounds == HistoScalarBounds},
      {"outliers", d.outliers, 0, d.binning == HistoNonZero ? 0 : HistoFlow},
      {"exactBounds", d.exactBounds != 0, 0,
       isEven && hasIntegers && !whole.channels},
  });
}

static llvm::Error checkWhole(const HistoDescriptor &d) {
  bool isPlain = d.channels == 0;
  int allAxes = (1 << std::clamp<int>(d.rank, 1, kMaxRank)) - 1;
  return check({
      {"totalType", d.totalType, 1, HistoF64},
      {"bins", d.bins, 0, kMaxBins},
      {"weightType", d.weightType, 0, isPlain ? HistoF64 : 0},
      {"combiner", d.combiner, 0, d.weightType ? HistoMax : 0},
      {"stackedWeights", d.stackedWeights, 0,
       d.weightType && d.binning != HistoNonZero ? int{kMaxArrays} : 0},
      {"masked", d.masked != 0, 0, isPlain},
      {"skipped", d.skipped != 0, 0, isPlain},
      {"next", d.next != nullptr, 0, isPlain},
      {"inPieces", d.inPieces != 0, 0,
       isPlain && !d.weightType && !d.masked && !d.skipped && !d.next},
      {"producer", d.producer != nullptr, 0, isPlain && !d.inPieces && !d.next},
      {"hint", d.hint, 0, HistoSorted},
      {"rank", d.rank, 0, kMaxRank},
      {"batchAxes", d.batchAxes, 0, isPlain ? allAxes : 0},
      {"layout", d.layout, 0, HistoStrided},
      {"channels", d.channels, 0, kMaxArrays},
      {"activeChannels", d.activeChannels, !isPlain, d.channels},
  });
}

static Binning getBinning(const HistoDescriptor &d) {
  Binning binning;
  binning.kind = d.binning;
  binning.outliers = d.outliers;
  binning.upperOpen = d.upperOpen;
  binning.hasExactBounds = d.exactBounds;
  binning.roundsSamples = d.roundSamples;
  binning.rule = d.rule;
  binning.precision = d.widen ? HistoF64 : d.narrow ? HistoF32 : HistoNoType;
  binning.bounds = d.bounds;
  binning.fit = d.fit;
  binning.typedBounds = d.typedBounds;
  return binning;
}

static CountRequest getRequest(const HistoDescriptor &d) {
  CountRequest request;
  for (const HistoDescriptor *dimension = &d; dimension;
       dimension = dimension->next)
    request.binnings.push_back(getBinning(*dimension));
  request.type = d.totalType;
  request.samples = {d.masked != 0, d.skipped != 0, d.inPieces != 0,
                     d.producer ? d.producer : ""};
  request.weights = d.weightType ? std::max(d.stackedWeights, 1) : 0;
  request.isStacked = d.stackedWeights != 0;
  request.combiner = d.combiner;
  request.deterministic = d.deterministic;
  request.hint = d.hint;
  request.staticBins = d.bins;
  request.channels = d.channels;
  request.activeChannels = d.activeChannels;
  return request;
}

/// The element type of each array that the descriptor's producer reads.
static llvm::Expected<SmallVector<HistoType>>
getProducerInputs(const HistoDescriptor &d) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<arith::ArithDialect, func::FuncDialect>();
  std::string fault = "the producer's result must be the sampleType";
  context.getDiagEngine().registerHandler(
      [&](Diagnostic &error) { fault = error.str(); });
  OwningOpRef<func::FuncOp> producer = parseProducer(d.producer, &context);
  auto convert = [](Type type) { return parseType(debugString(type)); };
  if (!producer || convert(producer->getResultTypes().front()) != d.sampleType)
    return llvm::createStringError(fault);
  return llvm::map_to_vector(producer->getArgumentTypes(), convert);
}

/// The parameters in the order that the header documents.
static Forms getForms(const HistoDescriptor &whole, const CountRequest &request,
                      ArrayRef<HistoType> sampleTypes) {
  Forms forms{
      {}, std::max(whole.rank, 1), whole.batchAxes, whole.accumulate != 0};
  int batch = llvm::popcount(whole.batchAxes);
  HistoLayout rest = whole.stridedRest ? HistoStrided : HistoContiguous;
  auto add = [&](int count, Form::Role role, int rank, HistoType type,
                 HistoLayout layout = HistoContiguous) {
    forms.parameters.insert(forms.parameters.end(), count,
                            {role, static_cast<int8_t>(rank), type, layout});
  };
  auto addLimits = [&](const HistoDescriptor &d) {
    bool areArrays = d.bounds == HistoArrayBounds;
    int rank = areArrays ? batch : Form::kScalar;
    if (d.binning == HistoEdges)
      add(1, Form::Table, 1, d.boundType, rest);
    if ((d.binning == HistoEven || d.binning == HistoDigits) &&
        d.bounds != HistoAutoBounds)
      add(2, areArrays ? Form::Array : Form::Number, rank,
          d.binning == HistoDigits ? HistoI64
          : areArrays              ? toSigned(d.boundType)
                                   : d.boundType,
          rest);
    if (d.exactBounds)
      add(2, Form::Table, rank, toSigned(d.sampleType), rest);
    if (whole.next)
      add(1, Form::Size, Form::kScalar, HistoI64);
  };

  for (HistoType type : sampleTypes)
    add(1, Form::Array, forms.rank, whole.inPieces ? HistoI32 : type,
        whole.layout);
  if (whole.inPieces) {
    add(1, Form::Table, 1, whole.sampleType);
    add(2, Form::Array, batch, HistoI64, rest);
  }
  add(request.weights, Form::Array, forms.rank, whole.weightType, whole.layout);
  add(request.samples.masked + request.samples.skipped, Form::Array, forms.rank,
      HistoBool, whole.layout);
  int histograms = std::max(whole.activeChannels, 1);
  for (int channel = 0; channel < histograms; ++channel)
    for (const HistoDescriptor *d = &whole; d; d = d->next)
      addLimits(*d);
  bool hasBins = whole.binning != HistoNonZero;
  add(histograms, Form::Result, batch + hasBins, whole.totalType,
      whole.stridedRest && batch && hasBins ? HistoPaddedRows
      : batch                               ? rest
                                            : HistoContiguous);
  return forms;
}

llvm::Expected<Source> histo::getSource(const HistoDescriptor &whole) {
  SmallVector<HistoType> sampleTypes;
  for (const HistoDescriptor *d = &whole; d; d = d->next) {
    if (sampleTypes.size() == kMostDimensions)
      return llvm::createStringError(llvm::formatv(
          "the descriptor has over {0} dimensions", kMostDimensions));
    if (llvm::Error error = checkDimension(*d, whole))
      return error;
    sampleTypes.push_back(d->sampleType);
  }
  if (llvm::Error error = checkWhole(whole))
    return error;
  if (whole.producer)
    if (llvm::Error error = getProducerInputs(whole).moveInto(sampleTypes))
      return error;
  CountRequest request = getRequest(whole);
  return getSource(request, getForms(whole, request, sampleTypes));
}
