//===- StableHLO.h - Read StableHLO without linking it ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_IMPORT_STABLEHLO_H
#define HISTO_LIB_IMPORT_STABLEHLO_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::histo {

/// Foreign ops are matched by name, so they may be registered or not.
inline bool hasName(Operation *op, StringRef name) {
  return op && op->getName().getStringRef() == name;
}

/// An attribute or a property of a foreign op, or null.
Attribute getField(Operation *op, StringRef name);

/// The signless value of every element, if `array` is a broadcast constant.
TypedAttr getSplat(Value array);

/// Whether `op` is one of the ops that `importStableHLO` may take.
bool isSimpleStableHLO(Operation *op);

/// Builds upstream ops that equal `op`, and returns their result. It builds
/// nothing and returns null unless `op` is well formed, with static shapes.
Value importStableHLO(OpBuilder &builder, Operation *op);

/// The scalar that an elementwise op of StableHLO makes of these, or null.
Value importScalar(ImplicitLocOpBuilder &b, Operation *op, ValueRange scalars);
bool isElementwiseStableHLO(Operation *op);

/// Front ends put a few ops, such as a clip, in a function. If `op` calls one
/// that has only simple StableHLO, this copies those ops and gives the result.
Value expandSimpleCall(OpBuilder &builder, Operation *op);

/// Erases `op` if nothing uses it, and then what only it used. That may be
/// unregistered StableHLO, which nothing else removes.
void eraseIfUnused(Operation *op);

/// Whether these are dimensions of an array of that rank, with none twice.
inline bool areDistinctDims(ArrayRef<int64_t> dims, int64_t rank) {
  llvm::SmallDenseSet<int64_t> seen;
  return llvm::all_of(dims, [&](int64_t dim) {
    return dim >= 0 && dim < rank && seen.insert(dim).second;
  });
}

} // namespace mlir::histo

#endif // HISTO_LIB_IMPORT_STABLEHLO_H
