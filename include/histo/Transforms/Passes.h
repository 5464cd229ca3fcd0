//===- Passes.h - Passes of the front stage -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TRANSFORMS_PASSES_H
#define HISTO_TRANSFORMS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir {
class BufferViewFlowAnalysis;
} // namespace mlir

namespace mlir::histo {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "histo/TransformPasses.h.inc"

/// Lets one-shot bufferization handle histo's ops.
void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);

/// Lets a host tile histo.generic.
void registerTilingInterfaceExternalModels(DialectRegistry &registry);

/// Whether a bufferized function writes to `argument`, or to a view of it.
bool isWritten(BlockArgument argument, const BufferViewFlowAnalysis &flow);

/// The function that gives the dynamic sizes of the outputs of `function`.
inline std::string getSizesFunctionName(StringRef function) {
  return (function + ".sizes").str();
}

/// The function that gives those of them that depend on the data.
inline std::string getMeasuringFunctionName(StringRef function) {
  return (function + ".measure").str();
}

} // namespace mlir::histo

#endif // HISTO_TRANSFORMS_PASSES_H
