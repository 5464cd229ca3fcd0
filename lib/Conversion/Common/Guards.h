//===- Guards.h - Keep upstream ops from faulting ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_GUARDS_H
#define HISTO_LIB_CONVERSION_COMMON_GUARDS_H

#include "Common/Emitter.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::histo {

/// Makes each copy and `linalg` op under `root` fail the call, and do nothing,
/// if its operands disagree on a size.
void guardSizes(Operation *root);

/// Replaces each `cf.assert` under `root`. Where one would fail, `report` runs
/// in place of the rest of its loop's iteration.
void replaceAssertions(Operation *root,
                       function_ref<void(Emitter &, cf::AssertOp)> report);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_GUARDS_H
