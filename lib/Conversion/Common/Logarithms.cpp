//===- Logarithms.cpp - Even bins of a logarithm --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// On a GPU a logarithm takes longer than reading its operand. libdevice also
// has a quick one, whose error is known, so it gives the same bin unless the
// sample is near an edge:
//
//   place = (quick log - lo) * bins / (hi - lo)
//   if place is farther than its error from a whole number: take its floor
//   else apply the rule to the accurate logarithm
//
//===----------------------------------------------------------------------===//

#include "Common/BinRule.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::histo;

/// The error of a place, as a part of one more than the larger bound's size. In
/// units of 2^-23 it is 3 for the quick logarithm and 2 for the other, 5 for
/// the scaling here and 4 for that of any rule.
static constexpr double kError = 16 * 0x1p-23;

Operation *histo::findBinnedLogarithm(EvenBinOp rule) {
  Value sample = rule.getSample();
  Operation *op = sample.getDefiningOp();
  return isa_and_present<math::Log10Op, math::Log2Op, math::LogOp>(op) &&
                 sample.getType().isF32() && sample.hasOneUse() &&
                 !rule.getFit()
             ? op
             : nullptr;
}

Bin histo::locateLogarithm(Emitter &e, EvenBinOp op, const BinRule &rule,
                           const IRMapping &values) {
  Type f32 = e.getF32Type(), i32 = e.getI32Type();
  auto get = [&](Value value) { return e.wrap(values.lookupOrDefault(value)); };
  auto takeLogarithm = [&](arith::FastMathFlags flags) {
    Operation *original = findBinnedLogarithm(op), *copy = e.clone(*original);
    copy->setOperand(0, get(original->getOperand(0)));
    copy->setAttr("fastmath", e.getAttr<arith::FastMathFlagsAttr>(flags));
    return e.wrap(copy->getResult(0));
  };
  Expr lo = get(op.getLo()).to(f32), hi = get(op.getHi()).to(f32),
       bins = get(op.getBins()).to(i32);
  Expr scale = bins.to(f32) / (hi - lo);
  Expr margin = lo.like(0.5) - (lo.abs().max(hi.abs()) + 1) * scale * kError;

  // From the middle of bin 0. An infinity or a NaN comes out beyond the bins.
  Expr place = e.emit<math::FmaOp>(
      takeLogarithm(arith::FastMathFlags::afn) - lo, scale, lo.like(-0.5));
  Rounded rounded(e, place);
  Expr bin = rounded.integer;
  Expr isUnsure = (place - rounded.real).abs() >= margin;
  isUnsure = isUnsure | !(rule.valid.holds & (margin > 0) & (scale > 0));
  if (op.getOutliers() != Outliers::Drop)
    isUnsure = isUnsure | (bin >= bins);

  Variable index =
      e.variable(bin + int64_t{op.getOutliers() == Outliers::Flow});
  e.when(isUnsure, [&] {
    Bin exact = rule.locate(takeLogarithm(arith::FastMathFlags::none));
    index.set(exact.keep.select(exact.index.to(i32), -1));
  });
  Expr found = index.get();
  return {found.to(e.getIndexType()),
          found < bins + (op.getOutliers() == Outliers::Flow ? kFlowBins : 0)};
}
