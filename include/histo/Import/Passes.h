//===- Passes.h - Passes that take in other people's IR ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_IMPORT_PASSES_H
#define HISTO_IMPORT_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::histo {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "histo/ImportPasses.h.inc"

} // namespace mlir::histo

#endif // HISTO_IMPORT_PASSES_H
