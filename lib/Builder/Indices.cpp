//===- Indices.cpp - Indices that must be in range ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FunctionBuilder.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::histo;

Expr histo::resolveIndex(Expr index, Indices indices, Expr size) {
  if (indices != Indices::Wrapped)
    return index;
  return index.lessThan(0, /*isSigned=*/true).select(index + size, index);
}

void histo::assertInBounds(Emitter &e, Expr holds) {
  cf::AssertOp::create(e, holds, "an index is out of bounds")
      ->setAttr(kFatalAttrName, e.getUnitAttr());
}

void histo::assertForEach(FunctionBuilder &f, ValueRange arrays,
                          function_ref<Expr(Emitter &, ValueRange)> holds) {
  Emitter e(f.getEnd());
  unsigned rank = cast<MemRefType>(arrays.front().getType()).getRank();
  linalg::GenericOp::create(
      e, arrays, /*outputs=*/ValueRange(),
      SmallVector(arrays.size(), e.getMultiDimIdentityMap(rank)),
      SmallVector(rank, utils::IteratorType::parallel),
      [&](OpBuilder &, Location, ValueRange elements) {
        auto signless =
            llvm::map_to_vector(elements, [&](Value element) -> Value {
              return e.castSign(element, getSignlessType(element.getType()));
            });
        assertInBounds(e, holds(e, signless));
        linalg::YieldOp::create(e);
      });
}
