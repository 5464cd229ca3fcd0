//===- Placement.h - Whose functions are histo's ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_HOST_PLACEMENT_H
#define HISTO_LIB_CONVERSION_GPU_HOST_PLACEMENT_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::histo {

/// The functions that calls join to one with an op that `isWanted`.
SetVector<Operation *>
findJoinedFunctions(ModuleOp module, function_ref<bool(Operation *)> isWanted);

/// Those whose arrays are all on the GPU: they are joined to one of histo's
/// ops, and to nothing that may move arrays between the host and the GPU.
SetVector<Operation *> findDeviceFunctions(ModuleOp module);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_HOST_PLACEMENT_H
