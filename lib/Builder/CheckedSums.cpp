//===- CheckedSums.cpp - Integer totals that may not fit ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArgumentBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::histo;

/// `old` plus the i64 `sum`, in the type of `old`. It is the least value of
/// that type if it does not fit, or if `old` already is.
static Value addOrMark(ImplicitLocOpBuilder &b, Value old, Value sum) {
  Type type = old.getType(), wide = sum.getType();
  auto differ = [&](Value lhs, Value rhs) -> Value {
    return CmpIOp::create(b, CmpIPredicate::ne, lhs, rhs);
  };
  auto isLess = [&](Value lhs, Value rhs) -> Value {
    return CmpIOp::create(b, CmpIPredicate::slt, lhs, rhs);
  };
  auto widen = [&](Value value) {
    return type == wide ? value : ExtSIOp::create(b, wide, value);
  };
  Value before = widen(old), total = AddIOp::create(b, before, sum);
  Value narrow = type == wide ? total : TruncIOp::create(b, type, total);
  Value mark = ConstantIntOp::create(
      b, type, llvm::minIntN(type.getIntOrFloatBitWidth()));
  Value hasWrapped = differ(isLess(total, before),
                            isLess(sum, ConstantIntOp::create(b, wide, 0)));
  Value isLost = OrIOp::create(b, hasWrapped, differ(widen(narrow), total));
  return SelectOp::create(b, differ(old, mark),
                          SelectOp::create(b, isLost, mark, narrow), mark);
}

static void fitTotals(ArgumentBuilder &arguments, Value sums, Value out,
                      bool overwrites) {
  ImplicitLocOpBuilder &b = arguments.b;
  b.setInsertionPoint(arguments.function.front().getTerminator());
  auto buildBody = [&](OpBuilder &builder, Location loc, ValueRange elements) {
    ImplicitLocOpBuilder body(loc, builder);
    Value old = elements[1];
    if (overwrites)
      old = ConstantIntOp::create(body, old.getType(), 0);
    linalg::YieldOp::create(body, addOrMark(body, old, elements[0]));
  };
  unsigned rank = cast<MemRefType>(out.getType()).getRank();
  linalg::GenericOp::create(
      b, sums, out, SmallVector(2, b.getMultiDimIdentityMap(rank)),
      SmallVector(rank, utils::IteratorType::parallel), buildBody);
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
  fitTotals(arguments, sums, out, /*overwrites=*/!narrow.accumulate);
}
