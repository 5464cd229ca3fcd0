//===- Registry.h - The dialects of the tools for IR ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_TOOLS_REGISTRY_H
#define HISTO_LIB_TOOLS_REGISTRY_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::histo {

/// Registers histo's dialects, and upstream's transform ops that match and
/// tile.
void registerToolDialects(DialectRegistry &registry);

} // namespace mlir::histo

#endif // HISTO_LIB_TOOLS_REGISTRY_H
