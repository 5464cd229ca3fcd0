//===- KernelModule.h - The GPU module that kernels go into -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_DEVICE_KERNELMODULE_H
#define HISTO_LIB_CONVERSION_GPU_DEVICE_KERNELMODULE_H

#include "Common/Emitter.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::histo {

/// Emits a launch that histo-to-gpu will make a kernel of.
gpu::LaunchOp emitLaunch(Emitter &e, Expr blocks, int64_t threads,
                         Emitter::Body body);

class KernelModule {
public:
  KernelModule(ModuleOp host, TargetAttr target);

  /// Adds an empty kernel for `op`, named after its function and the `role`.
  /// The compiler must leave registers for `blocksPerSM` blocks of it.
  SymbolRefAttr declare(Operation *op, const Twine &role, int64_t threads,
                        int64_t blocksPerSM);

  /// Outlines `launch` as the body of a declared kernel, and erases it. Returns
  /// the values of the host that a launch of the kernel has to pass.
  SmallVector<Value> define(SymbolRefAttr kernel, gpu::LaunchOp launch);
  /// The same for the code that `body` emits.
  SmallVector<Value> define(Emitter &e, SymbolRefAttr kernel,
                            Emitter::Body body) {
    return define(kernel, emitLaunch(e, e.index(1), /*threads=*/1, body));
  }

private:
  void copyConstant(memref::GetGlobalOp constant);

  SymbolTable kernels;
  DenseMap<Operation *, StringAttr> constants;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_DEVICE_KERNELMODULE_H
