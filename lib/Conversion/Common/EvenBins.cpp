//===- EvenBins.cpp - The four rules for even bins ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Once for a range:
//   convert the bounds to the rule's type, and widen them if they are fitted
//   check that they are finite and in order
//   work out the rule's constants, such as its scale
//
// For each sample:
//   convert it to the same type
//   apply the rule's formula, which is safe but meaningless outside the range
//   cap the result at the last bin, which is where a closed upper bound goes
//   compare it with the bounds, to drop it, clamp it or count it as an outlier
//
// Each formula must give the bits that its library gives, so none of this
// arithmetic may be reordered or fused.
//
//===----------------------------------------------------------------------===//

#include "Common/BinRule.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
/// The bounds in the type that samples are compared in, and the count in i32.
struct Bounds {
  Expr lo, hi, bins;
  /// Whether integers compare as signed.
  bool isSigned;
};

/// The part of binning that differs between the rules.
struct Formula {
  /// The conditions on the range beyond `lo < hi`.
  Expr valid;
  /// The bin of a sample in range, as an i32 that may exceed the last bin. It
  /// is unspecified but safe to compute for any other sample.
  std::function<Expr(Expr)> bin;
  /// The same in fewer steps, and when that is right. Under rule `exact` it
  /// takes the sample's offset from the lower bound.
  std::function<Expr(Expr)> quickBin = nullptr;
  Expr isQuick = {};
};
} // namespace

/// Truncates to an i32 from 0 to `limit`. NaN gives 0.
static Expr saturate(Emitter &e, Expr real, Expr limit) {
  Type i32 = e.getI32Type();
  if (real.getType().isF32())
    return real.max(0).min(limit).to(i32);
  // A GPU has no minimum of f64s.
  return (real > 0).select((real < limit).select(real.to(i32), limit.to(i32)),
                           0);
}

/// The exact bin in 32 bits, for an offset from the lower bound. Three
/// roundings move the estimate by under 3/8 of a bin, so it rounds to the bin
/// or the next. The remainder is then smaller than the width, and its sign says
/// which.
static void addNarrowExact(Emitter &e, const Bounds &range, Formula &formula) {
  Type i32 = e.getI32Type(), f32 = e.getF32Type(), f64 = e.getF64Type();
  Expr width = range.hi - range.lo;
  formula.isQuick = (range.bins <= 1 << 21) & (width <= INT32_MAX);
  formula.quickBin = [=, &e,
                      scale = (range.bins.to(f64) / width.to(f64)).to(f32),
                      width = width.to(i32)](Expr offset) {
    offset = offset.to(i32);
    Expr nearest = Rounded(e, offset.to(f32, /*isSigned=*/true), scale).integer;
    return nearest - ((offset * range.bins - nearest * width) >> 31);
  };
}

/// floor((x - lo) * n / (hi - lo)) without rounding.
static Formula setUpExact(Emitter &e, const Bounds &range) {
  Type i32 = e.getI32Type(), i64 = e.getI64Type(), f64 = e.getF64Type();
  Expr width = range.hi - range.lo;
  Formula formula{e.boolean(true), nullptr};
  addNarrowExact(e, range, formula);

  // LLVM turns a division by a constant into a multiplication.
  std::optional<int64_t> knownWidth = width.getConstant();
  uint64_t mostBins = range.bins.getConstant().value_or(kMaxBins);
  bool overflows = false;
  uint64_t product = llvm::SaturatingMultiply<uint64_t>(knownWidth.value_or(0),
                                                        mostBins, &overflows);
  if (product != 0 && !overflows) {
    Type type = llvm::isUInt<32>(product) ? i32 : i64;
    formula.bin = [=](Expr x) {
      Expr scaled = (x - range.lo).to(type) * range.bins.to(type);
      return (scaled / width.to(type)).to(i32);
    };
    return formula;
  }

  // Otherwise f64 finds the nearest edge, as its error is far below half a bin,
  // and products twice as wide as the bounds tell which side of it x is on.
  Type wide = e.getIntegerType(2 * width.getType().getIntOrFloatBitWidth());
  Expr limit = range.bins.to(f64);
  Expr scale = limit / width.to(f64);
  formula.bin = [=, &e](Expr x) {
    Expr offset = x - range.lo;
    Expr edge = Rounded(e, offset.to(f64), scale).integer;
    Expr scaled = offset.to(wide) * range.bins.to(wide);
    return edge - (scaled < edge.to(wide) * width.to(wide)).to(i32);
  };
  return formula;
}

/// trunc((x - lo) * n / (hi - lo)), rounding after each step.
static Formula setUpHistc(Emitter &e, const Bounds &range,
                          Processor processor) {
  Expr width = range.hi - range.lo;
  Expr bins = range.bins.to(width.getType());
  if (processor == Processor::CPU)
    return {width.isFinite(), [=, &e](Expr x) {
              return saturate(e, (x - range.lo) * bins / width, bins);
            }};

  // A GPU has no instruction that divides. A product with the rounded
  // reciprocal, corrected by its remainder, is the rounded quotient
  // (Brisebarre, Muller and Raina, 2004). A power of two keeps the remainder
  // from underflow.
  double far = width.getType().isF32() ? 0x1p64 : 0x1p512;
  Expr stretch = (width > far).select(width.like(1 / far), 1);
  stretch = (width < 1 / far).select(width.like(far), stretch);
  Expr divisor = width * stretch, reciprocal = width.like(1) / divisor;
  return {width.isFinite(), [=, &e, negated = divisor * -1](Expr x) {
            Expr dividend = (x - range.lo) * bins * stretch;
            Expr quotient = dividend * reciprocal;
            Expr rest = e.emit<math::FmaOp>(quotient, negated, dividend);
            quotient = e.emit<math::FmaOp>(rest, reciprocal, quotient);
            // A dividend that overflows gives NaN here, and the last bin.
            Expr bin = (quotient > 0).select(quotient.to(e.getI32Type()), 0);
            return (quotient < bins).select(bin, range.bins);
          }};
}

/// trunc((x - lo) * (n / (hi - lo))), rounding after each step.
static Formula setUpScale(Emitter &e, const Bounds &range) {
  Expr width = range.hi - range.lo;
  Expr bins = range.bins.to(width.getType());
  Expr scale = bins / width;
  return {width.isFinite(), [=, &e](Expr x) {
            return saturate(e, (x - range.lo) * scale, bins);
          }};
}

/// The last i with edge(i) <= x. `lo` and `hi` are the bounds in the type
/// that the edges are computed in.
///
/// Scaling x gives a guess that is off by at most `error` bins. With `reach` a
/// power of two above `error + 1/2`, the true bin is among the `2 * reach`
/// round the guess, and bisecting their edges finds it. Unless bins are only a
/// few floats wide, `reach` is 1 and a single comparison decides.
static Formula setUpEdges(Emitter &e, const Bounds &range, Expr lo, Expr hi) {
  auto type = cast<FloatType>(range.lo.getType());
  auto real = cast<FloatType>(lo.getType());
  FloatType coarsest = real.isF32() ? real : type;
  Type f64 = e.getF64Type();
  Expr width = hi - lo;
  Expr step = width / range.bins.to(real);
  Scale scale(range.bins.to(f64), width.to(f64), type);

  // With u the unit roundoff and m the larger magnitude of the bounds, so that
  // the width is at most 2m, the roundings move an edge by under 13um and the
  // position by under 16um. Subnormals round as the smallest normal does.
  double smallestNormal =
      APFloat::getSmallestNormalized(coarsest.getFloatSemantics())
          .convertToDouble();
  double roundoff =
      std::ldexp(1.0, -static_cast<int>(coarsest.getFPMantissaWidth()));
  Expr magnitude = lo.abs().max(hi.abs()).max(smallestNormal).to(f64);
  Expr error = magnitude / step.to(f64) * (32 * roundoff);

  // If scaling overflows or tells nothing, bisect all the bins.
  constexpr int64_t fullReach = (kMaxBins + 1) / 2;
  Expr usable = scale.factor.isFinite() & (range.hi - range.lo).isFinite() &
                (error < fullReach / 2);
  if (real == coarsest) {
    // The rounding of a subnormal step grows with each edge.
    usable = usable & (scale.stretch == 1) & (step >= smallestNormal);
    scale.stretch = scale.stretch.like(1);
  }
  Expr needed = saturate(e, error + 0.5, error.like(fullReach / 2));
  needed = usable.select(needed, (range.bins >> 1).min(fullReach - 1));
  Expr reach =
      e.i32(1) << (e.i32(32) - e.emit<math::CountLeadingZerosOp>(needed));
  scale.factor = usable.select(scale.factor, 0);
  Expr shift = scale.factor.like(0.5) - reach.to(type);
  Expr limit = range.bins.to(type);

  auto getEdge = [=](Expr number) {
    return (number.to(real) * step + lo).to(type);
  };
  auto bisect = [=, &e](Expr x) {
    Variable bin = e.variable(saturate(e, scale(x - range.lo) + shift, limit)),
             stride = e.variable(reach);
    e.loopWhile([&] { return stride.get() != 0; },
                [&] {
                  Expr next = bin.get() + stride.get();
                  bin.set((getEdge(next) <= x).select(next, bin.get()));
                  stride.set(stride.get() >> 1);
                });
    // A subnormal step can round up so far that edges pass hi.
    return real == coarsest ? (x == range.hi).select(range.bins, bin.get())
                            : bin.get();
  };
  auto compareNearest = [=, &e](Expr x) {
    Rounded nearest(e, x - range.lo, scale.factor);
    return nearest.integer - (x < getEdge(nearest.real)).to(e.getI32Type());
  };
  return {width.isFinite(), bisect, compareNearest,
          usable & (reach == 1) & (scale.stretch == 1)};
}

/// `x + step` or, if that rounds to `x`, the next finite float that way.
static Expr moveBy(Emitter &e, Expr x, Expr step) {
  Type type = x.getType();
  Expr bits = x.reinterpret(e.getIntegerType(type.getIntOrFloatBitWidth()));
  Expr outwards = x * step > 0;
  Expr next = (bits + outwards.select(bits.like(1), -1)).reinterpret(type);
  Expr sum = x + step, isStuck = sum == x;
  isStuck = isStuck & (step != 0);
  return (isStuck & next.isFinite()).select(next, sum);
}

void histo::fitRange(Emitter &e, Expr &lo, Expr &hi, Rule rule) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Expr isEmpty = lo == infinity;
  isEmpty = isEmpty & (hi == -infinity);
  Expr margin = lo.like(rule == Rule::Histc ? 1 : 0.5);
  margin = (lo == hi).select(margin, 0);
  bool isHistc = rule == Rule::Histc;
  lo = isHistc ? moveBy(e, lo, margin.like(0) - margin) : lo - margin;
  hi = isHistc ? moveBy(e, hi, margin) : hi + margin;
  lo = (!isEmpty).select(lo, 0);
  hi = (!isEmpty).select(hi, 1);
}

/// If just one of the sample and the bounds is signed, a sample whose top bit
/// is set lies outside the bounds' type: below it, or above it.
static bool haveDifferentSigns(const EvenBinning &binning,
                               const Bounds &range) {
  return binning.rule == Rule::Exact &&
         (binning.unsignedSample
              ? range.isSigned && binning.sampleType == range.lo.getType()
              : !range.isSigned);
}

/// Whether every outlier can be taken for the upper bound, whose bin is one
/// past the last. That is where a GPU counts the samples that it drops.
static bool dropsPastLastBin(EvenBinOp op, const Bounds &range) {
  return op.getUpper() == Upper::Open && op.getOutliers() == Outliers::Drop &&
         !haveDifferentSigns(op.getBinning(), range) &&
         llvm::all_of(op.getBin().getUsers(), llvm::IsaPred<YieldOp>);
}

/// Adds the handling of outliers to a formula for the samples in `range`.
static Bin locate(Emitter &e, EvenBinOp op, const Bounds &range, Expr sample,
                  function_ref<Expr(Expr)> findBin) {
  EvenBinning binning = op.getBinning();
  Type type = range.lo.getType();
  bool isOpen = op.getUpper() == Upper::Open, isSigned = range.isSigned;
  bool signsDiffer = haveDifferentSigns(binning, range);
  Expr x = sample.to(type, !binning.unsignedSample);
  Expr isBeyond = signsDiffer ? x.lessThan(0, /*isSigned=*/true) : Expr();
  Expr last = range.bins - 1, bin = findBin(x).min(last), keep;
  if (op.getOutliers() != Outliers::Drop) {
    Expr below = x.lessThan(range.lo, isSigned);
    Expr above = range.hi.lessThan(x, isSigned);
    if (isOpen)
      above = above | (x == range.hi);
    if (signsDiffer) {
      below = isBeyond.select(e.boolean(!isSigned), below);
      above = isBeyond.select(e.boolean(isSigned), above);
    }
    keep = x == x; // NOLINT(misc-redundant-expression): false for NaN.
    if (op.getOutliers() == Outliers::Clamp) {
      bin = above.select(last, bin);
      bin = below.select(e.i32(0), bin);
    } else {
      bin = addFlowBins(bin, range.bins, below, above, keep);
      keep = e.boolean(true);
    }
  } else if (binning.rule == Rule::Exact) {
    // Samples below lo wrap round to large offsets.
    Expr offset = x - range.lo, width = range.hi - range.lo;
    keep = isOpen ? offset < width : offset <= width;
    if (signsDiffer)
      keep = keep & !isBeyond;
  } else {
    keep = isOpen ? x < range.hi : x <= range.hi;
    keep = keep & (x >= range.lo);
  }
  return {bin.to(e.getIndexType()), keep};
}

/// Cuts bounds of 64 bits to 32 if the samples have no more, and returns
/// whether that loses nothing.
static Expr narrow(Emitter &e, const EvenBinning &binning, Bounds &range) {
  if (!range.lo.getType().isInteger(64) || binning.sampleType.isInteger(64))
    return e.boolean(true);
  bool isSigned = !binning.unsignedSample || !binning.sampleType.isInteger(32);
  Expr fits = e.boolean(true);
  for (Expr *bound : {&range.lo, &range.hi}) {
    Expr wide = std::exchange(*bound, bound->to(e.getI32Type()));
    fits = fits & (bound->to(wide.getType(), isSigned) == wide);
    if (!range.isSigned)
      fits = fits & (wide <= UINT32_MAX);
  }
  range.isSigned = isSigned;
  return fits;
}

BinRule histo::setUpEvenBins(Emitter &e, EvenBinOp op, Expr lo, Expr hi,
                             Expr bins, Processor processor) {
  EvenBinning binning = op.getBinning();
  bool isSigned = !binning.unsignedBounds;
  Type type = binning.precision;
  if (binning.rule == Rule::Exact)
    type = binning.boundType.isInteger(64) ? e.getI64Type() : e.getI32Type();
  lo = e.castSign(lo, binning.boundType);
  hi = e.castSign(hi, binning.boundType);
  // Edges come from the bounds as they are, even if samples are compared with
  // rounded ones.
  Type real = binning.rule == Rule::NarrowEdges ? e.getF32Type()
              : binning.rule == Rule::Edges && binning.boundType.isF64()
                  ? e.getF64Type()
                  : type;
  lo = lo.to(real, isSigned);
  hi = hi.to(real, isSigned);
  if (op.getFit())
    fitRange(e, lo, hi, binning.rule);
  Bounds range{lo.to(type, isSigned), hi.to(type, isSigned),
               bins.to(e.getI32Type()), isSigned};

  Formula formula = [&] {
    switch (binning.rule) {
    case Rule::Exact:
      return setUpExact(e, range);
    case Rule::Histc:
      return setUpHistc(e, range, processor);
    case Rule::Scale:
      return setUpScale(e, range);
    case Rule::Edges:
      return setUpEdges(e, range, lo.to(e.getF64Type()), hi.to(e.getF64Type()));
    case Rule::NarrowEdges:
      return setUpEdges(e, range, lo, hi);
    }
    llvm_unreachable("unknown rule");
  }();

  Expr isInOrder = range.lo.lessThan(range.hi, isSigned);
  // Equal bounds may be too large to move apart. numpy.histogramdd then counts
  // every sample in the last bin.
  if (op.getFit() && (binning.rule == Rule::NarrowEdges ||
                      (binning.rule == Rule::Edges && real.isF64())))
    isInOrder = isInOrder | (lo == hi);
  Expr valid = formula.valid & isInOrder;
  if (binning.rule != Rule::Exact)
    valid = valid & range.lo.isFinite() & range.hi.isFinite();
  valid = valid & (bins - 1 < kMaxBins);

  BinRule rule{{valid, "even bins need a finite range with lo < hi, and from 1 "
                       "to 2147483647 bins"},
               [=, &e](Expr sample) -> Bin {
                 Bin bin = locate(e, op, range, sample, formula.bin);
                 return {bin.index, bin.keep & valid};
               }};
  if (!formula.quickBin)
    return rule;

  Expr applies = narrow(e, binning, range) & formula.isQuick & valid;
  bool isExact = binning.rule == Rule::Exact;
  auto locateQuickly = [=, &e](Expr sample) -> Bin {
    if (!isExact || !dropsPastLastBin(op, range))
      return locate(e, op, range, sample, [&](Expr x) {
        return formula.quickBin(isExact ? x - range.lo : x);
      });
    Expr offset =
        sample.to(range.lo.getType(), !binning.unsignedSample) - range.lo;
    Expr bin = formula.quickBin(offset.min(range.hi - range.lo));
    return {bin.to(e.getIndexType()), bin != bins.to(e.getI32Type())};
  };
  rule.shortcuts.push_back({applies, locateQuickly});
  return rule;
}
