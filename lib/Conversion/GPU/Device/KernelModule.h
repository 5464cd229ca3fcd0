//===- KernelModule.h - The GPU module that kernels go into -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_DEVICE_KERNELMODULE_H
#define HISTO_LIB_CONVERSION_GPU_DEVICE_KERNELMODULE_H

#include "Common/Emitter.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::histo {

class KernelModule {
public:
  KernelModule(ModuleOp host, TargetAttr target);

  /// Adds an empty kernel for `op`, named after its function and the `role`.
  /// The compiler must leave registers for `blocksPerSM` blocks of it.
  SymbolRefAttr declare(Operation *op, const Twine &role, int64_t threads,
                        int64_t blocksPerSM);

  /// Emits the body of a declared kernel. It may use any value of the host;
  /// returns those that a launch has to pass for it.
  SmallVector<Value> define(Emitter &e, SymbolRefAttr kernel,
                            Emitter::Body body);

private:
  Value copyConstant(Emitter &e, memref::GetGlobalOp constant);

  SymbolTable kernels;
  DenseMap<Operation *, StringAttr> constants;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_DEVICE_KERNELMODULE_H
