//===- Convert.cpp - Totals that end in another type ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FunctionBuilder.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

/// `old` plus the i64 `sum`, in the type of `old`. It is the least value of
/// that type if it does not fit, or if `old` already is.
static Expr addOrMark(Expr old, Expr sum) {
  Type type = old.getType(), wide = sum.getType();
  Expr before = old.to(wide, /*isSigned=*/true), total = before + sum;
  Expr narrow = total.to(type),
       mark = old.like(llvm::minIntN(type.getIntOrFloatBitWidth()));
  Expr hasFallen = total.lessThan(before, /*isSigned=*/true);
  Expr isLost = hasFallen != sum.lessThan(0, /*isSigned=*/true);
  isLost = isLost | (narrow.to(wide, /*isSigned=*/true) != total);
  return (isLost | (old == mark)).select(mark, narrow);
}

void histo::storeConverted(FunctionBuilder &f, Value totals, Value out) {
  f.mapInto(out, totals, [&](Emitter &e, ValueRange elements) {
    Expr old = e.wrap(elements[1]);
    auto read = [&](Type type) {
      return e.wrap(convert(e, elements[0], totals, type));
    };
    if (isa<FloatType>(old.getType()))
      return f.forms.accumulates ? old + read(old.getType())
                                 : read(old.getType());
    return addOrMark(f.forms.accumulates ? old : old.like(0),
                     read(e.getI64Type()));
  });
}
