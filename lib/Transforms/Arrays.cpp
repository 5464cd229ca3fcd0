//===- Arrays.cpp - Tensors and memrefs alike -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

OpFoldResult histo::getSize(OpBuilder &builder, Value array, int64_t dim) {
  return isa<TensorType>(array.getType())
             ? tensor::getMixedSize(builder, array.getLoc(), array, dim)
             : memref::getMixedSize(builder, array.getLoc(), array, dim);
}

Operation *histo::createSlice(OpBuilder &builder, Value array,
                              ArrayRef<Range> ranges) {
  auto [offsets, sizes, strides] = getOffsetsSizesAndStrides(ranges);
  if (isa<TensorType>(array.getType()))
    return tensor::ExtractSliceOp::create(builder, array.getLoc(), array,
                                          offsets, sizes, strides);
  return memref::SubViewOp::create(builder, array.getLoc(), array, offsets,
                                   sizes, strides);
}
