//===- Combiners.h - What add, min and max are for each type ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_IR_COMBINERS_H
#define HISTO_IR_COMBINERS_H

#include "histo/IR/HistoDialect.h"
#include "mlir/IR/Builders.h"

namespace mlir::histo {

/// These take the element type of an output, which states its signedness. Their
/// values are signless.
TypedAttr getIdentity(Combiner combiner, Type element);
Value combine(OpBuilder &builder, Location loc, Combiner combiner, Type element,
              Value lhs, Value rhs);

/// Whether the order of the updates can change `output`.
bool isFloatSum(Value output, Combiner combiner);

} // namespace mlir::histo

#endif // HISTO_IR_COMBINERS_H
