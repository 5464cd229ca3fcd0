//===- EdgeTable.h - Find a bin among edges by a table ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_BINNER_EDGETABLE_H
#define HISTO_LIB_CONVERSION_GPU_BINNER_EDGETABLE_H

#include "Common/BinRule.h"
#include "GPU/Device/ThreadBlock.h"
#include "Planning/Parts/EdgeTables.h"

namespace mlir::histo {

/// Fills the table that `declareEdgeTables` gave this number. A block barrier
/// must come before the rule's use. Each thread checks the order of only some
/// edges.
BinRule setUpEdgeTable(ThreadBlock &block, RangeBinOp op, size_t number,
                       const TableUse &use);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_BINNER_EDGETABLE_H
