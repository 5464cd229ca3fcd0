//===- Combiners.cpp - What add, min and max are for each type ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/Combiners.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

bool histo::isFloatSum(Value output, Combiner combiner) {
  return combiner == Combiner::Add &&
         isa<FloatType>(getElementTypeOrSelf(output));
}

/// Upstream's name for a combiner.
static arith::AtomicRMWKind getReduction(Combiner combiner, Type element) {
  using Kind = arith::AtomicRMWKind;
  auto pick = [&](Kind forFloat, Kind forUnsigned, Kind forSigned) {
    if (isa<FloatType>(element))
      return forFloat;
    return isUnsignedElement(element) ? forUnsigned : forSigned;
  };
  switch (combiner) {
  case Combiner::Add:
    return pick(Kind::addf, Kind::addi, Kind::addi);
  case Combiner::Min:
    return pick(Kind::minimumf, Kind::minu, Kind::mins);
  case Combiner::Max:
    return pick(Kind::maximumf, Kind::maxu, Kind::maxs);
  }
  llvm_unreachable("unknown combiner");
}

TypedAttr histo::getIdentity(Combiner combiner, Type element) {
  OpBuilder builder(element.getContext());
  return arith::getIdentityValueAttr(getReduction(combiner, element),
                                     getSignlessType(element), builder,
                                     builder.getUnknownLoc());
}

Value histo::combine(OpBuilder &builder, Location loc, Combiner combiner,
                     Type element, Value lhs, Value rhs) {
  return arith::getReductionOp(getReduction(combiner, element), builder, loc,
                               lhs, rhs);
}
