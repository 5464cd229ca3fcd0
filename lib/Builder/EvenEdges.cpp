//===- EvenEdges.cpp - A function that makes edges ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArgumentBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::histo;

void histo::buildEvenEdges(ArgumentBuilder &arguments) {
  const HistoDescriptor &d = arguments.d;
  ImplicitLocOpBuilder &b = arguments.b;
  Dimension dimension{d, nullptr};
  arguments.declareLimits(dimension);
  Value out = arguments.declareOutput(0);
  Value bins =
      SubIOp::create(b, getLastSize(b, out), ConstantIndexOp::create(b, 1));
  Type real = arguments.getType(d.narrow ? HistoF32 : HistoF64);
  auto buildBody = [&](OpBuilder &builder, Location loc, ValueRange) {
    ImplicitLocOpBuilder body(loc, builder);
    SmallVector<Value> entry;
    for (size_t loop : llvm::seq(arguments.batch.size() + 1))
      entry.push_back(linalg::IndexOp::create(body, loop));
    Value number = entry.pop_back_val();
    auto read = [&](Value bound) {
      Value value = bound;
      if (isa<MemRefType>(bound.getType()))
        value = loadSignless(body, bound, entry);
      return convert(body, value, bound, real);
    };
    auto toReal = [&](Value index) {
      return SIToFPOp::create(body, real,
                              IndexCastOp::create(body, b.getI64Type(), index));
    };
    auto constant = [&](double value) { return getFloat(body, real, value); };
    auto equal = [&](Value lhs, Value rhs) {
      return CmpFOp::create(body, CmpFPredicate::OEQ, lhs, rhs);
    };
    Value lo = read(dimension.limits[0]), hi = read(dimension.limits[1]);
    Value isEmpty = AndIOp::create(body, equal(lo, constant(HUGE_VAL)),
                                   equal(hi, constant(-HUGE_VAL)));
    Value margin =
        SelectOp::create(body, equal(lo, hi), constant(0.5), constant(0));
    lo = SelectOp::create(body, isEmpty, constant(0),
                          SubFOp::create(body, lo, margin));
    hi = SelectOp::create(body, isEmpty, constant(1),
                          AddFOp::create(body, hi, margin));
    Value step =
        DivFOp::create(body, SubFOp::create(body, hi, lo), toReal(bins));
    Value edge =
        AddFOp::create(body, MulFOp::create(body, toReal(number), step), lo);
    edge = SelectOp::create(
        body, CmpIOp::create(body, CmpIPredicate::eq, number, bins), hi, edge);
    linalg::YieldOp::create(
        body, convert(body, edge, edge, arguments.getType(d.totalType)));
  };
  size_t loops = arguments.batch.size() + 1;
  linalg::GenericOp::create(
      b, ValueRange(), out, b.getMultiDimIdentityMap(loops),
      SmallVector(loops, utils::IteratorType::parallel), buildBody);
}
