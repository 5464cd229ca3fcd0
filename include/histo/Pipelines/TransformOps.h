//===- TransformOps.h - histo's ops in the transform dialect ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PIPELINES_TRANSFORMOPS_H
#define HISTO_PIPELINES_TRANSFORMOPS_H

#include "histo/IR/HistoDialect.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/IR/OpImplementation.h"

#define GET_OP_CLASSES
#include "histo/TransformOps.h.inc"

namespace mlir::histo {

/// `registerDialects` calls this.
void registerTransformDialectExtension(DialectRegistry &registry);

} // namespace mlir::histo

#endif // HISTO_PIPELINES_TRANSFORMOPS_H
