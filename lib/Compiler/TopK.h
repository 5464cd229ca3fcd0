//===- TopK.h - A top-k that IREE gets right ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_COMPILER_TOPK_H
#define HISTO_LIB_COMPILER_TOPK_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::histo {

/// Rewrites each `chlo.top_k` to a `linalg.generic`. On a GPU, the threads of
/// IREE's own kernel race (iree-org/iree#20358), and a router would then count
/// wrong experts.
void expandTopK(ModuleOp model);

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_TOPK_H
