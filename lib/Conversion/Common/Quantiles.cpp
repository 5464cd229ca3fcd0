//===- Quantiles.cpp - The definition of histo.quantile -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The arithmetic is NumPy's, step by step, so that the results have its bits,
// except where one of its steps overflows or meets an infinity.
//
//===----------------------------------------------------------------------===//

#include "Common/Quantiles.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::histo;

Quantiles::Quantiles(GenericQuantileOp op, const IndexSpace &space)
    : e(space.e), keys(e, op.getSampleType()), locates(op.getLocate()),
      interpolates(histo::interpolates(op.getMethod())),
      entries(space.countPoints(*StructuredOp(op).getBatchLoops())),
      length(space.countPoints(~*StructuredOp(op).getBatchLoops())),
      fractions(e.index(op.getFractions().size())), op(op),
      output(RowMajor::byLastDim(e, op.getOutput())) {
  if (Value first = op.getFractions().front(); isa<MemRefType>(first.getType()))
    fractions = fractionArray.emplace(e, first).size();
  requirements.push_back({output.columns == fractions,
                          "the output needs an element for each fraction"});
  Type result = output.view.elements.getElementType();
  if (result.isInteger()) {
    Expr isIdle = entries * fractions == 0;
    requirements.push_back(
        {isIdle | (length != 0), "there are no samples to pick from"});
  }
  if (locates && result.isInteger(32))
    requirements.push_back(
        {length <= INT32_MAX, "the places do not fit in an i32"});
  if (!fractionArray)
    for (size_t number : llvm::seq(op.getFractions().size()))
      requirements.push_back(checkFraction(e.index(number)));
}

Expr Quantiles::getFraction(Expr number) const {
  if (fractionArray)
    return fractionArray->load(number).to(e.getF64Type());
  Expr fraction = e.wrap(op.getFractions().front());
  for (auto [which, scalar] :
       llvm::drop_begin(llvm::enumerate(op.getFractions())))
    fraction = (number == which).select(e.wrap(scalar), fraction);
  return fraction;
}

Requirement Quantiles::checkFraction(Expr number) const {
  Expr fraction = getFraction(number), isPositive = fraction >= 0;
  if (op.getMethod() == QuantileMethod::Rank)
    return {isPositive & (fraction < length.to(e.getF64Type())),
            "a rank must be from 0 to one less than the samples"};
  return {isPositive & (fraction <= 1),
          "a quantile's fraction must be from 0 to 1"};
}

/// It may be between two ranks, or outside them all.
Expr Quantiles::getVirtualRank(Expr fraction, Expr count) const {
  auto plot = [&](double alpha, double beta) {
    Expr whole = count * fraction;
    return whole + (fraction * (1 - alpha - beta) + alpha) - 1;
  };
  Expr linear = (count - 1) * fraction;
  switch (op.getMethod()) {
  case QuantileMethod::Linear:
  case QuantileMethod::Midpoint:
  case QuantileMethod::Mean:
  case QuantileMethod::Lower:
    return linear;
  case QuantileMethod::Higher:
    return e.emit<math::CeilOp>(linear);
  case QuantileMethod::Nearest:
    return e.emit<math::RoundEvenOp>(linear);
  case QuantileMethod::AveragedInvertedCdf:
    return count * fraction - 1;
  case QuantileMethod::InvertedCdf:
    return e.emit<math::CeilOp>(count * fraction - 1);
  case QuantileMethod::ClosestObservation: {
    Expr between = count * fraction - 1 - 0.5,
         below = e.emit<math::FloorOp>(between);
    Expr isOdd = e.emit<math::FloorOp>(below / 2) * 2 != below;
    return (isOdd & (below == between)).select(below, below + 1);
  }
  case QuantileMethod::InterpolatedInvertedCdf:
    return plot(0, 1);
  case QuantileMethod::Hazen:
    return plot(0.5, 0.5);
  case QuantileMethod::Weibull:
    return plot(0, 0);
  case QuantileMethod::MedianUnbiased:
    return plot(1.0 / 3, 1.0 / 3);
  case QuantileMethod::NormalUnbiased:
    return plot(3.0 / 8, 3.0 / 8);
  case QuantileMethod::Rank:
    return fraction;
  }
  llvm_unreachable("unknown method");
}

Target Quantiles::findTarget(Expr entry, Expr number, Expr greatest,
                             Expr dropped) const {
  Expr nans =
           isa<FloatType>(op.getSampleType()) ? greatest - dropped : e.index(0),
       kept = length - dropped;
  Expr ranked = op.getNans() == Nans::Omit ? kept - nans : kept;
  Expr isVoid = ranked == 0;
  if (op.getNans() == Nans::Propagate)
    isVoid = isVoid | (nans != 0);
  Expr count = ranked.max(1).to(e.getF64Type()), last = count - 1;
  Expr between = getVirtualRank(getFraction(number), count),
       below = e.emit<math::FloorOp>(between);
  Expr weight = between - below, isWhole = weight == 0,
       isAfterFirst = between >= 0;
  Expr needsNext =
      interpolates ? isAfterFirst & (between < last) : e.boolean(false);
  Expr half = weight.like(0.5);
  if (op.getMethod() == QuantileMethod::Midpoint)
    weight = isWhole.select(weight, half);
  else if (op.getMethod() == QuantileMethod::AveragedInvertedCdf)
    weight = isWhole.select(half, 1);
  else if (op.getMethod() == QuantileMethod::Mean)
    needsNext = needsNext & !isWhole;
  return {entry,     number, below.max(0).min(last).to(e.getIndexType()),
          needsNext, weight, isVoid};
}

/// An f64 that is not negative, as an f32 that rounds to the same f16.
static Expr roundToOdd(Emitter &e, Expr wide) {
  Expr near = wide.to(e.getF32Type()), back = near.to(wide.getType());
  Expr below = near.toStored();
  below = below - (back > wide).to(below.getType());
  return (below | (back != wide).to(below.getType()))
      .fromStored(near.getType());
}

/// A weighted mean that cannot overflow, and ignores a side of no weight.
static Expr blend(Expr a, Expr b, Expr weight) {
  Expr mean = a * (weight.like(1) - weight) + b * weight;
  mean = (weight == 1).select(b, mean);
  return ((weight == 0) | (a == b)).select(a, mean);
}

Expr Quantiles::interpolate(const Target &target, Expr lower,
                            Expr upper) const {
  Type from = op.getSampleType(), to = output.view.elements.getElementType();
  bool isSigned = !isUnsignedElement(from);
  Type wide =
      from.isInteger() || to.isF64() ? Type(e.getF64Type()) : e.getF32Type();
  Expr a = lower.to(wide, isSigned), b = upper.to(wide, isSigned);
  auto rescue = [&](Expr found) {
    Expr safe =
        blend(a.to(e.getF64Type()), b.to(e.getF64Type()), target.weight);
    return found.to(to).to(wide).isFinite().select(found, safe.to(wide)).to(to);
  };
  if (op.getMethod() == QuantileMethod::Mean)
    return rescue(target.needsNext.select((a + b) / 2, a));

  // NumPy rounds each step to its type. It has no bf16.
  auto roundTo = [&](Expr value, Type type) {
    return type.isF16() || (type.isF32() && !from.isInteger())
               ? value.to(type).to(wide)
               : value;
  };
  Expr span =
      from.isInteger() ? (upper - lower).to(wide) : roundTo(b - a, from);
  auto scale = [&](Expr weight) {
    weight = to.isF16() ? roundToOdd(e, weight) : weight.to(wide);
    return roundTo(span * roundTo(weight, to), to);
  };
  Expr fromAbove = b - scale(target.weight.like(1) - target.weight),
       fromBelow = a + scale(target.weight);
  return rescue((target.weight >= 0.5).select(fromAbove, fromBelow));
}

void Quantiles::write(const Target &target, Expr key, Expr next) const {
  Type type = output.view.elements.getElementType();
  Expr value = keys.decode(key);
  value = interpolates
              ? interpolate(target, value,
                            keys.decode(target.needsNext.select(next, key)))
              : value.to(type, !isUnsignedElement(op.getSampleType()));
  if (isa<FloatType>(type))
    value = target.isVoid.select(
        value.like(std::numeric_limits<double>::quiet_NaN()), value);
  writePlace(target, value);
}

void Quantiles::writePlace(const Target &target, Expr column) const {
  output.store(target.entry, target.number, column);
}

void Quantiles::selectInOrder(SampleReader read, Expr entry,
                              Expr number) const {
  auto countSamples = [&](function_ref<Expr(const Contribution &)> holds) {
    Variable count = e.variable(e.index(0));
    e.loop(0, length, 1, [&](Expr column) {
      count.set(count.get() + holds(read(column)).to(e.getIndexType()));
    });
    return count.get();
  };
  auto countIf = [&](function_ref<Expr(Expr key)> holds) {
    return countSamples(
        [&](const Contribution &sample) { return holds(getKey(sample)); });
  };
  Expr nans = countIf([&](Expr key) { return keys.isNaN(key); });
  Target target = findTarget(
      entry, number, nans,
      countSamples([](const Contribution &sample) { return !sample.keep; }));

  // The greatest key that has at most `rank` keys below it.
  Variable found = e.variable(e.constant(keys.type, 0));
  e.loop(0, e.i32(keys.bits), 1, [&](Expr step) {
    Expr guess =
        found.get() | (keys.getMask(step.like(keys.bits - 1) - step) + 1);
    Expr below = countIf([&](Expr key) { return key < guess; });
    found.set((below <= target.rank).select(guess, found.get()));
  });

  Expr wanted = found.get();
  Variable above = e.variable(keys.getGreatest()), place = e.variable(length);
  e.loop(0, length, 1, [&](Expr column) {
    Contribution sample = read(column);
    Expr key = getKey(sample);
    above.set((key > wanted).select(key.min(above.get()), above.get()));
    place.set(((key == wanted) & sample.keep)
                  .select(column.min(place.get()), place.get()));
  });
  if (locates)
    return writePlace(target, place.get());
  Expr repeats =
      countIf([&](Expr key) { return key <= wanted; }) > target.rank + 1;
  write(target, wanted, repeats.select(wanted, above.get()));
}
