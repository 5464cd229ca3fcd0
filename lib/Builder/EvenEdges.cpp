//===- EvenEdges.cpp - A function that makes edges ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArgumentBuilder.h"

#include "Conversion/Common/BinRule.h"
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
  arguments.mapInto(out, {}, [&](Emitter &e, ValueRange) {
    SmallVector<Value> entry;
    for (size_t loop : llvm::seq(arguments.batch.size() + 1))
      entry.push_back(linalg::IndexOp::create(e, loop));
    Expr number = e.wrap(entry.pop_back_val());
    auto read = [&](Value bound) {
      bool isArray = isa<MemRefType>(bound.getType());
      return e.wrap(convert(e, isArray ? loadSignless(e, bound, entry) : bound,
                            bound, real));
    };
    Expr lo = read(dimension.limits[0]), hi = read(dimension.limits[1]);
    fitRange(e, lo, hi, Rule::Edges);
    Expr step = hi - lo;
    step = step / e.wrap(bins).to(real, /*isSigned=*/true);
    Expr edge = number.to(real, /*isSigned=*/true) * step + lo;
    return (number == e.wrap(bins))
        .select(hi, edge)
        .to(arguments.getType(d.totalType));
  });
}
