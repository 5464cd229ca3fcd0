//===- Format.h - Floats as pairs of integer digits -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// If a bin has an infinity or a NaN, its finite updates do not matter. Its high
// digit then counts +inf and NaN, and its low digit -inf and NaN.
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_FIXEDPOINT_FORMAT_H
#define HISTO_LIB_CONVERSION_FIXEDPOINT_FORMAT_H

#include "Common/Emitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::histo {

constexpr int64_t kDigitBits = 28;
/// The sum of so many digits fits in an i64.
constexpr int64_t kMostAddends = int64_t{1} << (62 - kDigitBits);

/// The arithmetic, for f32 or f64.
class Format {
public:
  Format(Emitter &e, Type type)
      : e(e), type(type), bits(e.getIntegerType(type.getIntOrFloatBitWidth())),
        fractionBits(cast<FloatType>(type).getFPMantissaWidth() - 1),
        bias(APFloat::semanticsMaxExponent(
            cast<FloatType>(type).getFloatSemantics())) {
    assert((type.isF32() || type.isF64()) && "sums are in f32 or f64");
  }

  /// Biased. Subnormals have that of the least normal number.
  Expr getExponent(Expr x) const {
    return (x.abs().reinterpret(bits) >> fractionBits)
        .to(e.getI32Type())
        .max(1);
  }
  std::pair<Expr, Expr> toDigits(Expr x, Expr top) const {
    Type i32 = e.getI32Type();
    // In two steps, as the whole power of two may not be in the type.
    Expr toUnderFour = (e.i32(2 * bias + 1) - top).to(bits) << fractionBits;
    Expr scaled =
        x * toUnderFour.reinterpret(type) * std::ldexp(1.0, kDigitBits - 2);
    Expr whole = e.emit<math::TruncOp>(scaled);
    Expr rest = (scaled - whole) * std::ldexp(1.0, kDigitBits);
    Expr high = whole.to(i32, /*isSigned=*/true),
         low = rest.to(i32, /*isSigned=*/true);
    if (type.isF64()) {
      // Only three bits are kept below an f64's own. The last is set if any
      // were cut off, so that the final rounding is not taken for a tie.
      Expr floor = e.emit<math::FloorOp>(rest), isCut = floor != rest;
      isCut = isCut & (scaled.abs() >= std::ldexp(1.0, -kDigitBits));
      low = isCut.select(floor.to(i32, /*isSigned=*/true) | 1, low);
    }

    double infinity = std::numeric_limits<double>::infinity();
    Expr special = isSpecial(top);
    high = special.select((!(x < infinity)).to(i32), high);
    low = special.select((!(x > -infinity)).to(i32), low);
    return {high.to(e.getI64Type(), /*isSigned=*/true),
            low.to(e.getI64Type(), /*isSigned=*/true)};
  }

  Expr fromDigits(Expr high, Expr low, Expr top) const {
    Type f64 = e.getF64Type();
    double infinity = std::numeric_limits<double>::infinity();
    // A GPU's add turns any NaN into this one, and a CPU's add keeps it.
    Expr special = (e.constant(bits, -1) >> 1).reinterpret(type);
    special = (high != 0).select(special, -infinity);
    special = (low == 0).select(special.like(infinity), special);

    // Two parts that f64 holds exactly, so that only their sum rounds.
    constexpr int64_t movedBits = (1 << 20) - 1,
                      digit = int64_t{1} << kDigitBits;
    high = high + e.emit<arith::ShRSIOp>(low, low.like(kDigitBits));
    low = low & (digit - 1);
    low = low | (high & movedBits) << kDigitBits;
    Expr sum = (high & ~movedBits).to(f64, /*isSigned=*/true) * digit;
    sum = sum + low.to(f64);
    // A bin with no update has the least i32 as its largest exponent.
    Expr exponent = top.lessThan(0, /*isSigned=*/true).select(e.i32(0), top) -
                    (bias + 2 * kDigitBits - 1);
    return isSpecial(top).select(special,
                                 Format(e, f64).scale(sum, exponent).to(type));
  }

private:
  /// x times 2^exponent, in two steps, as that power may not be in the type.
  Expr scale(Expr x, Expr exponent) const {
    Expr half = e.emit<arith::ShRSIOp>(exponent, e.i32(1));
    for (Expr part : {half, exponent - half})
      x = x * ((part + bias).to(bits) << fractionBits).reinterpret(type);
    return x;
  }

  Expr isSpecial(Expr top) const { return top == 2 * bias + 1; }

  Emitter &e;
  Type type, bits;
  int64_t fractionBits, bias;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_FIXEDPOINT_FORMAT_H
