//===- EdgeTable.h - Find a bin among edges by a table ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_EDGETABLE_H
#define HISTO_LIB_CONVERSION_GPU_EDGETABLE_H

#include "GPU/Kernel.h"

namespace mlir::histo {

/// Builds a table over the edges in shared memory. A block barrier must come
/// before the rule's use. Each thread checks the order of only some edges.
BinRule setUpEdgeTable(Kernel &kernel, RangeBinOp op);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_EDGETABLE_H
