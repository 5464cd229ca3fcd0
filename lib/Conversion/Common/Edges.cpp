//===- Edges.cpp - Compare samples with explicit edges --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Edges.h"

using namespace mlir;
using namespace mlir::histo;

/// Whether `wide` has every value of `narrow`. Both state their signedness.
static bool holds(Type wide, Type narrow) {
  unsigned width = narrow.getIntOrFloatBitWidth();
  if (auto real = dyn_cast<FloatType>(wide))
    return width <=
           (narrow.isInteger() ? real.getFPMantissaWidth() : real.getWidth());
  if (!narrow.isInteger())
    return false;
  if (isUnsignedElement(wide))
    return isUnsignedElement(narrow);
  return width + isUnsignedElement(narrow) <= wide.getIntOrFloatBitWidth();
}

Edges::Edges(Emitter &e, RangeBinOp op)
    : values(e, op.getParam()), e(e), op(op) {
  bins = (values.size() - 1).to(e.getI32Type());

  Type sample = op.getSample().getType();
  if (op.getIsUnsigned())
    sample =
        e.getIntegerType(sample.getIntOrFloatBitWidth(), /*isSigned=*/false);
  Type edge = op.getEdges().getType().getElementType();
  Type cheapestFirst[] = {e.getI32Type(), e.getF32Type(), e.getI64Type(),
                          e.getIntegerType(64, /*isSigned=*/false),
                          e.getF64Type()};
  Type *common = llvm::find_if(cheapestFirst, [&](Type candidate) {
    return holds(candidate, sample) && holds(candidate, edge);
  });
  needsResidual = common == std::end(cheapestFirst);
  Type chosen = needsResidual ? e.getF64Type() : *common;
  type = getSignlessType(chosen);
  isSignedType = !isUnsignedElement(chosen);
}

Requirement Edges::checkSize(Emitter &e, RangeBinOp op) {
  Expr bins = Array(e, op.getParam()).size() - 1;
  Expr holds = bins - 1 < kMaxBins;
  if (Value given = op.getBins()) {
    // A constant may be inside the region.
    std::optional<int64_t> constant = e.wrap(given).getConstant();
    holds = holds & (bins == (constant ? e.index(*constant) : e.wrap(given)));
  }
  return {
      holds,
      "there must be one more edge than bins, and from 1 to 2147483647 bins"};
}

Edges::Number Edges::convert(Expr scalar, bool isSigned) const {
  if (!needsResidual)
    return {scalar.to(type, isSigned)};
  if (!scalar.getType().isInteger(64)) {
    Expr value = scalar.to(type, isSigned);
    return {value, value.like(0)};
  }
  // Both parts are exact in f64, and so is the error of their sum.
  constexpr int64_t lowBits = 0x7ff;
  Expr high = (scalar & ~lowBits).to(type, isSigned);
  Expr low = (scalar & lowBits).to(type);
  Expr value = high + low;
  return {value, high - value + low};
}

Edges::Number Edges::operator[](Expr position) const {
  Type element = op.getEdges().getType().getElementType();
  return convert(values.load(arrange ? arrange(position) : position),
                 !isUnsignedElement(element));
}

Expr Edges::isAtMost(const Number &a, const Number &b) const {
  if (type.isInteger())
    return !b.value.lessThan(a.value, isSignedType);
  if (!needsResidual)
    return a.value <= b.value;
  Expr isTie = a.value == b.value;
  Expr winsTie = a.residual <= b.residual;
  return isTie.select(winsTie, a.value < b.value);
}

Expr Edges::approximate(const Number &number) const {
  Type real = type.getIntOrFloatBitWidth() == 32 ? Type(e.getF32Type())
                                                 : e.getF64Type();
  return number.value.to(real, isSignedType);
}

Expr Edges::bisect(function_ref<Expr(const Number &)> isBelow) const {
  Variable least = e.variable(e.i32(0)), most = e.variable(bins - 1);
  e.loopWhile([&] { return least.get() < most.get(); },
              [&] {
                Expr middle = (least.get() + most.get() + 1) >> 1;
                Expr below = isBelow((*this)[middle]);
                least.set(below.select(middle, least.get()));
                most.set(below.select(most.get(), middle - 1));
              });
  return least.get();
}

SmallVector<Expr> Edges::bisectEach(ArrayRef<Number> numbers) const {
  auto counts = e.variables(SmallVector<Expr>(numbers.size(), e.i32(0)));
  Variable choices = e.variable(bins);
  e.loopWhile([&] { return choices.get() > 1; },
              [&] {
                // Exact halves of a power of two would keep to a few banks of a
                // GPU's memory.
                Expr step = (choices.get() >> 1) - (choices.get() >> 6);
                for (auto [count, x] : llvm::zip(counts, numbers)) {
                  Expr next = count.get() + step;
                  count.set(
                      isAtMost((*this)[next], x).select(next, count.get()));
                }
                choices.set(choices.get() - step);
              });
  return getValues(counts);
}

Expr Edges::gallop(function_ref<Expr(const Number &)> isBelow, Expr least,
                   Expr most, Expr guess) const {
  Variable low = e.variable(least), high = e.variable(most);
  Variable next = e.variable(guess), step = e.variable(e.i32(1));
  e.loopWhile([&] { return low.get() < high.get(); },
              [&] {
                Expr probe = next.get().min(high.get());
                Expr below = isBelow((*this)[probe]);
                low.set(below.select(probe, low.get()));
                high.set(below.select(high.get(), probe - 1));
                Expr reach = step.get().min((high.get() - low.get() + 1) >> 1);
                next.set(below.select(probe + reach, probe - reach));
                step.set(reach << 1);
              });
  return low.get();
}

Edges::Number Edges::convertSample(Expr sample) const {
  return convert(sample, !op.getIsUnsigned() && !sample.getType().isInteger(1));
}

Edges::Finisher Edges::loadEnds() const {
  Number first = (*this)[e.i32(0)], last = (*this)[bins];
  return [=, *this](const Number &x, Expr bin) -> Bin {
    // The search already puts outliers in the end bins. Only NaN fails x <= x.
    Expr keep = isAtMost(x, x);
    Expr isUnderTop =
        op.getUpper() == Upper::Open ? !isAtMost(last, x) : isAtMost(x, last);
    Expr isOverBottom = isAtMost(first, x);
    if (op.getOutliers() == Outliers::Drop) {
      keep = isUnderTop & isOverBottom;
    } else if (op.getOutliers() == Outliers::Flow) {
      Expr isBelow = !isOverBottom;
      bin = addFlowBins(bin, bins, isBelow, !isUnderTop, keep);
      keep = e.boolean(true);
    }
    return {bin.to(e.getIndexType()), keep};
  };
}

BinRule
Edges::makeRule(const Requirement &valid,
                const std::function<Expr(const Number &)> &findBin) const {
  return {valid, [=, *this, finish = loadEnds()](Expr sample) {
            Number x = convertSample(sample);
            return finish(x, findBin(x));
          }};
}
