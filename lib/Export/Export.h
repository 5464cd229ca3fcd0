//===- Export.h - The steps of the export to IREE ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_EXPORT_EXPORT_H
#define HISTO_LIB_EXPORT_EXPORT_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::histo {

/// Copies `op` to a new function in `module`, with the producers that can fuse
/// into it and that round no float. Returns the values to call that with.
SmallVector<Value> copyWithProducers(Operation *op, ModuleOp module,
                                     StringRef name);

/// What a function launches, for a runtime that has no host code of ours.
struct LaunchSchedule {
  struct Launch {
    /// A GPU module with one kernel, which takes a pointer for each buffer.
    OwningOpRef<ModuleOp> kernel;
    SmallVector<unsigned> buffers;
    int64_t blocks, threads, sharedBytes;
  };

  /// Runs the host code of a function that histo-to-gpu has lowered, for a GPU
  /// of so many SMs. A buffer may start at any element.
  static FailureOr<LaunchSchedule> get(func::FuncOp function, int64_t sms);

  /// The buffers are the function's arguments, and then these.
  SmallVector<int64_t> scratchBytes;
  std::vector<Launch> launches;
};

/// Rewrites each `chlo.top_k` to a `linalg.generic`. On a GPU, the threads of
/// IREE's own kernel race (iree-org/iree#20358), and a router would then count
/// wrong experts.
void expandTopK(ModuleOp model);

} // namespace mlir::histo

#endif // HISTO_LIB_EXPORT_EXPORT_H
