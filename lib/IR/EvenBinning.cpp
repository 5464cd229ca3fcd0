//===- EvenBinning.cpp - The arithmetic that even bins use ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/EvenBinning.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::histo;

FloatType EvenBinning::getDefaultPrecision(Type sampleType) {
  if (sampleType.isInteger() || sampleType.isF64())
    return Float64Type::get(sampleType.getContext());
  return Float32Type::get(sampleType.getContext());
}

EvenBinning::EvenBinning(Type sampleType, bool unsignedSample, Type boundType,
                         std::optional<Rule> rule,
                         std::optional<Type> precision)
    : sampleType(getSignlessType(sampleType)),
      boundType(getSignlessType(boundType)),
      unsignedSample(unsignedSample || sampleType.isInteger(1)),
      unsignedBounds(boundType.isUnsignedInteger() ||
                     (this->unsignedSample && boundType == this->sampleType)),
      rule(rule.value_or(boundType.isInteger() ? Rule::Exact : Rule::Edges)) {
  if (precision)
    this->precision = cast<FloatType>(*precision);
  else if (this->rule != Rule::Exact)
    this->precision = getDefaultPrecision(sampleType);
}

static LogicalResult verifyExact(const EvenBinning &binning, Operation *op,
                                 Value lo, Value hi) {
  if (!binning.sampleType.isInteger())
    return op->emitOpError("has float samples, so it needs float bounds and "
                           "rule 'edges', 'histc' or 'scale'");
  if (!binning.boundType.isInteger())
    return op->emitOpError("needs integer bounds for rule 'exact'; change "
                           "them, or use rule 'edges'");
  if (binning.boundType.getIntOrFloatBitWidth() <
      binning.sampleType.getIntOrFloatBitWidth())
    return op->emitOpError(
               "has bounds narrower than its samples; widen them to ")
           << binning.sampleType;
  if (binning.precision)
    return op->emitOpError("does not round under rule 'exact'; remove "
                           "'precision'");

  APInt low, high;
  if (!matchPattern(lo, m_ConstantInt(&low)) ||
      !matchPattern(hi, m_ConstantInt(&high)))
    return success();
  APSInt first(low, binning.unsignedBounds), last(high, binning.unsignedBounds);
  if (first >= last)
    return op->emitOpError("needs lo < hi, but the range is from ")
           << llvm::toString(first, 10) << " to " << llvm::toString(last, 10);
  return success();
}

static APFloat roundTo(APFloat value, const llvm::fltSemantics &semantics) {
  bool losesInfo;
  value.convert(semantics, APFloat::rmNearestTiesToEven, &losesInfo);
  return value;
}

static LogicalResult verifyFloatRule(const EvenBinning &binning, Operation *op,
                                     Value lo, Value hi) {
  FloatType precision = binning.precision;
  if (!isa<FloatType>(binning.boundType))
    return op->emitOpError("needs float bounds for rule '")
           << stringifyRule(binning.rule) << "'; write them as f32 or f64";
  if (binning.sampleType.isF64() && !precision.isF64())
    return op->emitOpError("cannot narrow the precision of ")
           << binning.sampleType << " samples; remove 'precision'";

  if (binning.rule == Rule::NarrowEdges)
    precision = Float32Type::get(op->getContext());
  const llvm::fltSemantics &semantics = precision.getFloatSemantics();
  APFloat low(0.0), high(0.0);
  bool knowsLow = lo && matchPattern(lo, m_ConstantFloat(&low));
  bool knowsHigh = hi && matchPattern(hi, m_ConstantFloat(&high));
  APFloat first = roundTo(low, semantics), last = roundTo(high, semantics);
  if (!first.isFinite() || !last.isFinite())
    return op->emitOpError("needs bounds that are finite in ") << precision;
  if (!knowsLow || !knowsHigh)
    return success();
  if (first >= last)
    return op->emitOpError("needs lo < hi in ")
           << precision << ", but the range is from " << low.convertToDouble()
           << " to " << high.convertToDouble();
  bool widthIsFinite =
      binning.rule == Rule::Edges
          ? std::isfinite(high.convertToDouble() - low.convertToDouble())
          : (last - first).isFinite();
  if (!widthIsFinite)
    return op->emitOpError("has a range whose width overflows ")
           << precision << "; narrow it";
  return success();
}

LogicalResult EvenBinning::verify(Operation *op, Value lo, Value hi) const {
  if (unsignedSample && !sampleType.isInteger())
    return op->emitOpError("has a float sample; remove 'unsigned'");
  return rule == Rule::Exact ? verifyExact(*this, op, lo, hi)
                             : verifyFloatRule(*this, op, lo, hi);
}

LogicalResult EvenBinning::verifyFit(Operation *op, Upper upper) const {
  if (rule == Rule::Exact)
    return op->emitOpError("fits its range to the samples, which needs float "
                           "bounds and rule 'edges', 'histc' or 'scale'");
  if (upper == Upper::Open)
    return op->emitOpError("would drop the greatest sample of a fitted range; "
                           "remove 'upper open'");
  return verify(op, nullptr, nullptr);
}
