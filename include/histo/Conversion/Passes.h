//===- Passes.h - Passes that lower histo ops -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_CONVERSION_PASSES_H
#define HISTO_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::gpu {
class GPUModuleOp;
} // namespace mlir::gpu

namespace mlir::histo {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "histo/ConversionPasses.h.inc"

/// Whether `op` allocates an array that only histo's ops use, which
/// histo-to-gpu therefore puts in scratch memory.
bool isTemporary(Operation *op);

/// The kernels of `module`, in order.
SmallVector<StringRef> getKernelNames(gpu::GPUModuleOp module);

/// Compiles a module that histo-to-nvvm has lowered, on all cores. Gives a PTX
/// module for each kernel, in order.
FailureOr<std::vector<std::string>> translateEachToPTX(gpu::GPUModuleOp module);

/// The same as one PTX module.
FailureOr<std::string> translateToPTX(gpu::GPUModuleOp module);

/// Appends to `host` a copy of `module` with no kernel but the one named.
gpu::GPUModuleOp extractKernel(gpu::GPUModuleOp module, StringRef kernel,
                               ModuleOp host);

/// The globals that histo-to-runtime makes for a kernel.
inline std::string getKernelGlobalName(StringRef kernel) {
  return (kernel + ".kernel").str();
}
inline std::string getPTXGlobalName(StringRef kernel) {
  return (kernel + ".ptx").str();
}

} // namespace mlir::histo

#endif // HISTO_CONVERSION_PASSES_H
