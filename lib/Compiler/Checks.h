//===- Checks.h - What a module must be like to be compiled -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_COMPILER_CHECKS_H
#define HISTO_LIB_COMPILER_CHECKS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::histo {

/// Each emits an error if it fails.
LogicalResult checkOpsAreKnown(ModuleOp module, bool onlyWithRegions);

/// That the functions are within the limits once their calls are inlined.
LogicalResult checkInlinedSize(ModuleOp module);

/// That the constants are, once they are bufferized.
LogicalResult checkConstantSize(ModuleOp module);

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_CHECKS_H
