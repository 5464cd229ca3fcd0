//===- Arrays.h - Tensors and memrefs alike ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_TRANSFORMS_ARRAYS_H
#define HISTO_LIB_TRANSFORMS_ARRAYS_H

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::histo {

/// The size of a dimension of a tensor or a memref.
OpFoldResult getSize(OpBuilder &builder, Value array, int64_t dim);

/// A slice of a tensor, or a view of a memref, of the same rank.
Operation *createSlice(OpBuilder &builder, Value array, ArrayRef<Range> ranges);

/// Whether the arrays of the function round `op` are all on the GPU.
bool isInDeviceFunction(Operation *op);

/// Keeps bufferization from writing to the tensors that `function` takes.
void protectArguments(FunctionOpInterface function);

/// The same, but for those that are the destination of one of histo's ops, and
/// those that are marked writable.
void protectUnnamedArguments(FunctionOpInterface function);

/// The tensor that `tensor` is an update of, through any number of ops.
Value getDestination(Value tensor);

/// Adds or removes the signedness of an integer. Pairs of these fold away.
Value castSign(OpBuilder &builder, Value value, Type type);

/// Whether `op` can be copied from a `linalg` op's body to a histogram's
/// region, given the same operands.
bool canMoveToRegion(Operation &op);

/// Takes a signless element of each input, and gives one, or null to give up.
using ElementBuilder = function_ref<Value(ImplicitLocOpBuilder &, ValueRange)>;

/// A new tensor, from a `linalg.generic` that reads each input through its map.
/// If `compute` gives up, this creates nothing and returns null.
Value mapElements(ImplicitLocOpBuilder &b, ArrayRef<OpFoldResult> sizes,
                  Type element, ValueRange inputs, ArrayRef<AffineMap> maps,
                  ElementBuilder compute);

/// A tensor whose dimension `i` is dimension `order[i]` of `tensor`.
Value transpose(ImplicitLocOpBuilder &builder, Value tensor,
                ArrayRef<int64_t> order);

} // namespace mlir::histo

#endif // HISTO_LIB_TRANSFORMS_ARRAYS_H
