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

  Expr getExponent(Expr x) const {
    return (x.abs().reinterpret(bits) >> fractionBits).to(e.getI32Type());
  }
  std::pair<Expr, Expr> toDigits(Expr x, Expr peak) const;
  Expr fromDigits(Expr high, Expr low, Expr peak) const;

private:
  Expr scale(Expr x, Expr exponent) const;
  Expr isSpecial(Expr peak) const { return peak == 2 * bias + 1; }

  Emitter &e;
  Type type, bits;
  int64_t fractionBits, bias;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_FIXEDPOINT_FORMAT_H
