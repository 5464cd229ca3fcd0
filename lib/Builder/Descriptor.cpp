//===- Descriptor.cpp - Check a descriptor --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Descriptor.h"

#include "histo/IR/HistoDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;

/// As many as NumPy's arrays have. It also ends a cycle.
static constexpr int kMostDimensions = 64;

HistoType histo::toHistoType(ElementType type) {
  // In the order of the enum.
  static constexpr StringLiteral kTypes[] = {
      "",     "i1",   "i8",   "i16", "i32",  "i64", "ui8",
      "ui16", "ui32", "ui64", "f16", "bf16", "f32", "f64"};
  return static_cast<HistoType>(llvm::find(kTypes, type.str()) - kTypes);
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
  bool isAlone = !whole.channels && !whole.next && whole.product == HistoTotals;
  bool isEven = d.binning == HistoEven,
       makesEdges = whole.product == HistoEvenEdges;
  bool hasBounds =
      d.binning == HistoEdges || (isEven && d.bounds != HistoAutoBounds);
  bool hasIntegers = d.sampleType >= HistoI8 && d.sampleType <= HistoU64;
  return check({
      {"binning", d.binning, makesEdges ? HistoEven : 0,
       makesEdges ? HistoEven
       : isAlone  ? HistoDigits
                  : HistoEdges},
      {"sampleType", d.sampleType, !makesEdges, HistoF64},
      {"boundType", d.boundType, hasBounds, HistoF64},
      {"bounds", d.bounds, 0,
       whole.channels     ? 0
       : isNamedOp(whole) ? HistoAutoBounds
                          : HistoArrayBounds},
      {"rule", d.rule, 0, HistoRuleScale},
      {"narrow", d.narrow != 0, 0, d.widen == 0},
      {"typedBounds", d.typedBounds != 0, 0, d.bounds == HistoScalarBounds},
      {"outliers", d.outliers, 0, d.binning == HistoNonZero ? 0 : HistoFlow},
      {"exactBounds", d.exactBounds != 0, 0,
       isEven && hasIntegers && !whole.channels},
  });
}

static llvm::Error checkWhole(const HistoDescriptor &d) {
  bool isPlain = d.channels == 0,
       hasTotals = isPlain && d.product == HistoTotals;
  bool hasSamples = isPlain && d.product != HistoEvenEdges;
  bool numbersBins = d.product == HistoBinNumbers;
  int allAxes = (1 << std::clamp<int>(d.rank, 1, kMaxRank)) - 1;
  return check({
      {"product", d.product, 0, isPlain ? HistoEvenEdges : 0},
      {"totalType", d.totalType, d.product == HistoEvenEdges ? HistoF32 : 1,
       numbersBins ? HistoU64 : HistoF64},
      {"bins", d.bins, 0, hasTotals || !isPlain ? kMaxBins : 0},
      {"weightType", d.weightType, 0, hasTotals ? HistoF64 : 0},
      {"combiner", d.combiner, 0, d.weightType ? HistoMax : 0},
      {"stackedWeights", d.stackedWeights, 0,
       d.weightType && d.binning != HistoNonZero ? int{kMaxArrays} : 0},
      {"masked", d.masked != 0, 0, hasSamples},
      {"skipped", d.skipped != 0, 0, hasSamples},
      {"next", d.next != nullptr, 0, hasTotals || numbersBins},
      {"inPieces", d.inPieces != 0, 0,
       hasSamples && !d.weightType && !d.masked && !d.skipped && !d.next},
      {"producer", d.producer != nullptr, 0,
       hasSamples && !d.inPieces && !d.next},
      {"hint", d.hint, 0, HistoSorted},
      {"rank", d.rank, 0, kMaxRank},
      {"batchAxes", d.batchAxes, numbersBins ? allAxes : 0,
       isPlain ? allAxes : 0},
      {"layout", d.layout, 0, HistoStrided},
      {"channels", d.channels, 0, kMaxArrays},
      {"activeChannels", d.activeChannels, !isPlain, d.channels},
  });
}

static llvm::Error checkOrderOp(const HistoDescriptor &d) {
  bool hasTiles = d.product == HistoTiledOrder,
       sorts = d.product == HistoOrder || hasTiles,
       reduces = d.product == HistoRows, selects = d.product == HistoQuantiles;
  return check({
      {"product", d.product, HistoOrder, HistoTiledOrder},
      {"binning", d.binning, 0, 0},
      {"sampleType", d.sampleType, 1, HistoF64},
      {"totalType", d.totalType, 1, HistoF64},
      {"weightType", d.weightType, reduces, sorts ? 0 : HistoF64},
      {"boundType", d.boundType, selects && !d.fractions ? HistoF32 : 0,
       HistoF64},
      {"combiner", d.combiner, 0, reduces ? HistoMax : 0},
      {"accumulate", d.accumulate != 0, 0, reduces},
      {"rank", d.rank, 0, selects ? kMaxRank : 1},
      {"batchAxes", d.batchAxes, 0,
       selects ? (1 << std::clamp<int>(d.rank, 1, kMaxRank)) - 1 : 0},
      {"layout", d.layout, 0, HistoStrided},
      {"omitted", d.omitted, 0,
       sorts ? 2 * HistoPartPosition - 2 + hasTiles : 0},
      {"method", d.method, 0, selects ? HistoMethodRank : 0},
      {"omitsNans", d.omitsNans, 0, HistoNansLast},
      {"inPercent", d.inPercent != 0, 0, selects && !d.fractions},
      {"bins", d.bins, 0, 0},
      {"outliers", d.outliers, 0, 0},
      {"masked", d.masked != 0, 0, selects},
      {"skipped", d.skipped != 0, 0, selects},
      {"channels", d.channels, 0, 0},
      {"stackedWeights", d.stackedWeights, 0, 0},
      {"inPieces", d.inPieces, 0, 0},
      {"producer", d.producer != nullptr, 0, 0},
      {"next", d.next != nullptr, 0, !sorts},
      {"next->sampleType", d.next ? d.next->sampleType : 1, selects, HistoU64},
      {"next->weightType", d.next ? d.next->weightType : 0, 0,
       reduces ? HistoF64 : 0},
  });
}

llvm::Expected<std::string> histo::getSource(const HistoDescriptor &whole) {
  bool isSum = (whole.product == HistoTotals || whole.product == HistoRows) &&
               whole.combiner == HistoSum && !whole.channels;
  bool canCheck = whole.totalType == HistoI32 || whole.totalType == HistoI64;
  if (llvm::Error error = check(
          {{"checkedSums", whole.checkedSums != 0, 0, isSum && canCheck}}))
    return error;
  if (whole.product >= HistoOrder) {
    if (llvm::Error error = checkOrderOp(whole))
      return error;
    return buildFunction(whole);
  }
  int dimensions = 0;
  for (const HistoDescriptor *d = &whole; d; d = d->next) {
    if (++dimensions > kMostDimensions)
      return llvm::createStringError(llvm::formatv(
          "the descriptor has over {0} dimensions", kMostDimensions));
    if (llvm::Error error = checkDimension(*d, whole))
      return error;
  }
  if (llvm::Error error = checkWhole(whole))
    return error;
  return buildFunction(whole);
}
