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
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr StringLiteral kNoSamples = "there are no samples to pick from";
/// The layout of an f64.
static constexpr int64_t kFractionBits = 52, kBias = 1023;

/// Integers have no NaN to stand for the quantile of no samples.
static bool needsSamples(GenericQuantileOp op) {
  return !op.getBinned() &&
         op.getOutput().getType().getElementType().isInteger();
}

bool histo::maySamplesFail(GenericQuantileOp op) {
  return op.isWeighted() || (needsSamples(op) && op.mayDropSamples());
}

Quantiles::Quantiles(GenericQuantileOp op, const IndexSpace &space)
    : e(space.e), keys(e, op.getSampleType()), locates(op.getLocate()),
      interpolates(histo::interpolates(op.getMethod())),
      isWeighted(op.isWeighted()), isBinned(op.getBinned()),
      mayDrop(op.mayDropSamples()),
      entries(space.countPoints(*StructuredOp(op).getBatchLoops())),
      length(space.countPoints(~*StructuredOp(op).getBatchLoops())),
      bins(isBinned ? OutputShape(e, op, 0).binShape.front() : e.index(1)),
      fractions(e.index(op.getFractions().size())), op(op),
      output(RowMajor::byLastDim(e, op.getOutput())) {
  if (Value first = op.getFractions().front(); isa<MemRefType>(first.getType()))
    fractions = fractionArray.emplace(e, first).size();
  requirements.push_back({output.columns == fractions,
                          "the output needs an element for each fraction"});
  Type result = output.view.elements.getElementType();
  if (needsSamples(op)) {
    Expr isIdle = entries * fractions == 0;
    requirements.push_back({isIdle | (length != 0), kNoSamples.str()});
  }
  if (isBinned)
    requirements.push_back(
        {(entries * length).max(entries * bins) <= kMaxBins,
         "quantiles of bins take up to 2^31 - 1 samples, and as many bins"});
  if (locates && result.isInteger(32))
    requirements.push_back(
        {length <= INT32_MAX, "the places do not fit in an i32"});
  if (!fractionArray)
    for (size_t number : llvm::seq(op.getFractions().size()))
      requirements.push_back(checkFraction(e.index(number)));
}

Keyed Quantiles::getKeyed(const Contribution &sample) const {
  Keyed keyed{sample.keep.select(keys.encode(sample.updates.front()),
                                 keys.getGreatest()),
              sample.keep};
  if (!isWeighted)
    return keyed;
  Expr given = sample.updates.back(), weight = given;
  if (op.getNans() == Nans::Omit)
    weight = (!keys.isNaN(keyed.key)).select(given, 0);
  weight = (!(given < 0)).select(weight, std::nan(""));
  keyed.weight = sample.keep.select(weight, 0);
  return keyed;
}

/// A power of two whose square takes the sum to between 2^60 and 2^62; the
/// square itself may not be an f64. It is 0 if the weights are not valid.
Expr Quantiles::getScale(Expr sum) const {
  Expr exponent = sum.abs().reinterpret(e.getI64Type()) >> kFractionBits;
  Expr scale = ((exponent.like(3 * kBias + 61) - exponent) / 2)
               << kFractionBits;
  return sum.isFinite().select(scale.reinterpret(sum.getType()), 0);
}

/// It rounds up, so that each sample with any weight has a rank.
Expr Quantiles::getMass(const Keyed &sample, Expr scale) const {
  if (!isWeighted)
    return {};
  Expr mass = e.emit<math::CeilOp>(sample.weight * scale * scale),
       counts = sample.weight > 0;
  return (counts & (scale > 0)).select(mass.to(e.getI64Type()).max(1), 0);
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

/// NumPy takes the first sample whose share of the mass, rounded to the type of
/// the fraction, is at least that. So it is from halfway to the float below.
static Expr getWeightedRank(Emitter &e, Expr fraction, FloatType given,
                            Expr mass) {
  constexpr int64_t leadingBit = int64_t{1} << kFractionBits;
  Type i128 = e.getIntegerType(128);
  Expr bits = fraction.max(0).min(1).abs().reinterpret(e.getI64Type()),
       rest = bits & (leadingBit - 1);
  // In quarters of the last place, as the step below a power of two is half.
  Expr halfStep = (rest == 0).select(rest.like(1), 2)
                  << (kFractionBits + 1 - given.getFPMantissaWidth());
  Expr halfway = (rest | leadingBit) * 4 - halfStep;
  Expr shift = bits.like(kBias + kFractionBits + 2) - (bits >> kFractionBits);
  return ((mass.to(i128) * halfway.to(i128)) >> shift.min(127).to(i128))
      .to(e.getI64Type())
      .to(e.getIndexType());
}

Target Quantiles::findTarget(const Census &census, Expr number,
                             Binner::FaultHandler onFault) const {
  Expr nans = isa<FloatType>(op.getSampleType()) ? census.nans : e.index(0);
  Expr ranked = op.getNans() == Nans::Omit ? census.kept - nans : census.kept;
  Expr isEmpty = ranked == 0, isVoid = isEmpty;
  if (needsSamples(op) && mayDrop)
    onFault({!isEmpty, kNoSamples.str()});
  Expr givesNaN =
      op.getNans() == Nans::Propagate ? nans != 0 : e.boolean(false);
  if (!locates)
    isVoid = isVoid | givesNaN;
  if (isWeighted) {
    auto given =
        cast<FloatType>(getElementTypeOrSelf(op.getFractions().front()));
    Expr hasMass = census.mass != 0, fraction = getFraction(number);
    onFault({isEmpty | hasMass, "weights must not be negative, and their sum "
                                "must be finite and positive"});
    return {census.row,
            number,
            getWeightedRank(e, fraction, given, census.mass),
            e.boolean(false),
            fraction.like(0),
            isVoid | !hasMass};
  }

  Expr count = ranked.max(1).to(e.getF64Type()), last = count - 1;
  Expr between = getVirtualRank(getFraction(number), count),
       below = e.emit<math::FloorOp>(between);
  Expr weight = between - below, isWhole = weight == 0,
       isAfterFirst = between >= 0;
  Expr needsNext =
      interpolates ? isAfterFirst & (between < last) : e.boolean(false);
  Expr half = weight.like(0.5);
  if (op.getMethod() == QuantileMethod::Mean)
    needsNext = needsNext & !isWhole;
  if (llvm::is_contained({QuantileMethod::Midpoint, QuantileMethod::Mean},
                         op.getMethod()))
    weight = isWhole.select(weight, half);
  else if (op.getMethod() == QuantileMethod::AveragedInvertedCdf)
    weight = isWhole.select(half, 1);
  // NaNs rank last, and are all alike.
  if (locates)
    below = givesNaN.select(last, below);
  return {census.row, number, below.max(0).min(last).to(e.getIndexType()),
          needsNext,  weight, isVoid};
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
  store(target, value);
}

void Quantiles::writePlace(const Target &target, Expr place) const {
  store(target, place.to(output.view.elements.getElementType()));
}

void Quantiles::store(const Target &target, Expr value) const {
  bool isUnsigned =
      isUnsignedElement(op.getOutput().getType().getElementType());
  Expr mark =
      isBinned && isUnsigned ? value.like(0) : getMark(e, value.getType());
  output.store(target.row, target.number, target.isVoid.select(mark, value));
}

void Quantiles::selectInOrder(SampleReader read, Expr row, Expr number,
                              Binner::FaultHandler onFault) const {
  Type index = e.getIndexType();
  auto addUp = [&](Type type, function_ref<Expr(const Keyed &)> getAddend) {
    Variable sum = e.variable(e.constant(type, 0));
    e.loop(0, length, 1, [&](Expr column) {
      sum.set(sum.get() + getAddend(getKeyed(read(column))).to(type));
    });
    return sum.get();
  };
  Expr scale;
  auto countRanks = [&](function_ref<Expr(Expr key)> holds) {
    return addUp(index, [&](const Keyed &sample) {
      return isWeighted ? holds(sample.key).select(getMass(sample, scale), 0)
                        : holds(sample.key);
    });
  };
  Census census{row, addUp(index, std::mem_fn(&Keyed::keep)),
                addUp(index, [&](const Keyed &sample) {
                  return sample.keep & keys.isNaN(sample.key);
                })};
  if (isWeighted) {
    scale = getScale(addUp(e.getF64Type(), std::mem_fn(&Keyed::weight)));
    census.mass =
        countRanks([&](Expr) { return e.boolean(true); }).to(e.getI64Type());
  }
  Target target = findTarget(census, number, onFault);

  // The greatest key that has at most `rank` ranks below it.
  Variable found = e.variable(e.constant(keys.type, 0));
  e.loop(0, e.i32(keys.bits), 1, [&](Expr step) {
    Expr guess =
        found.get() | (keys.getMask(step.like(keys.bits - 1) - step) + 1);
    Expr below = countRanks([&](Expr key) { return key < guess; });
    found.set((below <= target.rank).select(guess, found.get()));
  });

  Expr wanted = found.get();
  Variable above = e.variable(keys.getGreatest()), place = e.variable(length);
  e.loop(0, length, 1, [&](Expr column) {
    Keyed sample = getKeyed(read(column));
    above.set(
        (sample.key > wanted).select(sample.key.min(above.get()), above.get()));
    place.set(((sample.key == wanted) & sample.keep)
                  .select(column.min(place.get()), place.get()));
  });
  if (locates)
    return writePlace(target, place.get());
  Expr repeats =
      countRanks([&](Expr key) { return key <= wanted; }) > target.rank + 1;
  write(target, wanted, repeats.select(wanted, above.get()));
}
