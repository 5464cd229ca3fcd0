//===- Arrays.h - Tensors and memrefs alike ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_TRANSFORMS_ARRAYS_H
#define HISTO_LIB_TRANSFORMS_ARRAYS_H

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Builders.h"

namespace mlir::histo {

/// The size of a dimension of a tensor or a memref.
OpFoldResult getSize(OpBuilder &builder, Value array, int64_t dim);

/// A slice of a tensor, or a view of a memref, of the same rank.
Operation *createSlice(OpBuilder &builder, Value array, ArrayRef<Range> ranges);

} // namespace mlir::histo

#endif // HISTO_LIB_TRANSFORMS_ARRAYS_H
