//===- BinRule.h - The arithmetic from a sample to a bin ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_BINRULE_H
#define HISTO_LIB_CONVERSION_COMMON_BINRULE_H

#include "Common/Emitter.h"
#include "histo/IR/HistoOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include <functional>

namespace mlir::histo {

enum class Processor { CPU, GPU };

struct Bin {
  Expr index;
  Expr keep;
};

/// A binning op whose set-up has been emitted.
struct BinRule {
  /// If this fails, `locate` is safe to run but means nothing.
  Requirement valid;
  /// Emits the work for one sample.
  std::function<Bin(Expr)> locate;

  /// A quicker way to the same bin, and when it may be used. It has no loop, so
  /// a CPU can vectorise it. The fastest comes first. A GPU has at most one,
  /// and always takes it if it applies.
  struct Shortcut {
    Expr applies;
    std::function<Bin(Expr)> locate;
  };
  std::vector<Shortcut> shortcuts = {};
  /// A GPU's rule may have this in place of `locate`, so that the loads for
  /// several samples are in flight at once.
  std::function<SmallVector<Bin>(ArrayRef<Expr>)> locateTogether = nullptr;

  SmallVector<Bin> locateEach(ArrayRef<Expr> samples) const {
    return locateTogether ? locateTogether(samples)
                          : llvm::to_vector(llvm::map_range(samples, locate));
  }
  BinRule take(const Shortcut &shortcut) const {
    return {valid, shortcut.locate};
  }
};

/// Renumbers `bin` for an output that has an underflow bin, then `bins`, then
/// bins for overflow and for NaN. For a NaN, the other flags are ignored.
inline Expr addFlowBins(Expr bin, Expr bins, Expr isBelow, Expr isAbove,
                        Expr isNumber) {
  bin = isAbove.select(bins, bin) + 1;
  bin = isBelow.select(bin.like(0), bin);
  return isNumber.select(bin, bins + 2);
}

/// Takes the numbers from 0 to a width to those from 0 to a length.
class Scale {
public:
  Scale() = default;
  /// It works in `type`, to which the ratio is rounded once.
  Scale(Expr length, Expr width, Type type) {
    // The ratio would overflow for a subnormal width, so that is first made
    // normal, which is exact.
    Expr fits = (length / width).to(type).isFinite();
    stretch = fits.select(width.like(1), 0x1p96);
    factor = (length / (width * stretch)).to(type);
    stretch = stretch.to(type);
  }

  Expr operator()(Expr offset) const { return offset * stretch * factor; }

  Expr stretch, factor;
};

/// Rounds a float to the nearest integer by an addition, since conversions are
/// slow on a GPU. An f32 must be below 2^22, and an f64 below 2^31; any other
/// float gives some integer.
struct Rounded {
  /// Rounds `x` times any `factor`, whose product may be rounded first or not.
  Rounded(Emitter &e, Expr x, Expr factor = {}) {
    // The sum has no bits left for a fraction, and ends in the integer's.
    Type type = x.getType(),
         bits = e.getIntegerType(type.getIntOrFloatBitWidth());
    Expr offset = x.like(type.isF32() ? 0x1.8p23 : 0x1.8p52), sum;
    constexpr auto fuses = arith::FastMathFlags::contract;
    if (Value(factor))
      sum = e.emit<arith::AddFOp>(e.emit<arith::MulFOp>(x, factor, fuses),
                                  offset, fuses);
    else
      sum = x + offset;
    real = sum - offset;
    integer =
        (sum.reinterpret(bits) - offset.reinterpret(bits)).to(e.getI32Type());
  }
  Expr real, integer;
};

/// Makes a range of the least and the greatest sample, as NumPy and PyTorch do.
void fitRange(Emitter &e, Expr &lo, Expr &hi, Rule rule);

/// Emits all of `op` that does not depend on the sample. The CPU and every GPU
/// tier use this, which is why they agree.
BinRule setUpEvenBins(Emitter &e, EvenBinOp op, Expr lo, Expr hi, Expr bins,
                      Processor processor);

/// The logarithm of an f32 that nothing but `rule` uses, or null.
Operation *findBinnedLogarithm(EvenBinOp rule);
/// Emits both that logarithm and the rule, for less than they cost apart.
Bin locateLogarithm(Emitter &e, EvenBinOp op, const BinRule &rule,
                    const IRMapping &values);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_BINRULE_H
