//===- Dialect.h - histo in MLIR's C API ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_C_DIALECT_H
#define HISTO_C_DIALECT_H

// Link Histo::Pipelines, or load HistoPlugin.so. Either has to share its MLIR
// with the caller.

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The handle also registers the interfaces and the dialects that histo's
/// passes need.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Histo, histo);

/// Registers histo's passes and pipelines, for `mlirParsePassPipeline`.
MLIR_CAPI_EXPORTED void mlirRegisterHistoPasses(void);

#ifdef __cplusplus
}
#endif

#endif // HISTO_C_DIALECT_H
