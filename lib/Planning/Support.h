//===- Support.h - Which ops the GPU lowering handles -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_SUPPORT_H
#define HISTO_LIB_PLANNING_SUPPORT_H

#include "histo/IR/HistoOps.h"

namespace mlir::histo {

/// Emits an error that names what the GPU lowering cannot handle in `op`.
LogicalResult checkSupported(GenericOp op);

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_SUPPORT_H
