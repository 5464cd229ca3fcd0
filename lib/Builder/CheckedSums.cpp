//===- CheckedSums.cpp - Integer totals that may not fit ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArgumentBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::arith;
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

HistoDescriptor histo::widenTotals(const HistoDescriptor &narrow) {
  HistoDescriptor wide = narrow;
  wide.totalType = HistoI64;
  wide.accumulate = false;
  return wide;
}

void histo::narrowOutput(ArgumentBuilder &arguments,
                         const HistoDescriptor &narrow) {
  ImplicitLocOpBuilder &b = arguments.b;
  func::FuncOp function = arguments.function;
  BlockArgument wide = function.getArguments().back();
  auto type = cast<MemRefType>(wide.getType());
  Value out =
      arguments.declare("out", type.clone(arguments.getType(narrow.totalType)));
  b.setInsertionPointToStart(&function.front());
  Value sums = memref::AllocOp::create(
      b, memref::getMixedSizes(b, b.getLoc(), out), type.getElementType());
  wide.replaceAllUsesWith(b.createOrFold<memref::CastOp>(type, sums));
  std::ignore = function.eraseArgument(wide.getArgNumber());
  arguments.mapInto(out, sums, [&](Emitter &e, ValueRange elements) {
    Expr old = e.wrap(elements[1]);
    return addOrMark(narrow.accumulate ? old : old.like(0),
                     e.wrap(elements[0]));
  });
}
