//===- Export.h - The steps of an export ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_EXPORT_EXPORT_H
#define HISTO_LIB_EXPORT_EXPORT_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::histo {

class Session;

/// A program that another compiler is to run, but for its histograms. A raised
/// op that cannot be replaced goes back to being the op that it was raised
/// from.
class Model {
public:
  explicit Model(Session &session) : session(session) {}

  /// Takes the session's module.
  void read();
  /// Has the op of this number stay as it is.
  void keep(size_t number);
  /// The model in generic form, once `replace` has erased each of histo's ops.
  /// It is empty after an error. `finish` may then change the result.
  std::optional<std::string>
  rewrite(function_ref<LogicalResult(Operation *)> replace,
          function_ref<void(ModuleOp)> finish, bool printsLocations);

  /// The number of the model's op that raising made `op` for, if any.
  std::optional<size_t> getOriginNumber(Operation *op) const;
  Operation *getOrigin(size_t number) const { return origins[number]; }

private:
  /// Fails if an op that the user wrote cannot be replaced. Otherwise it says
  /// whether all could be.
  FailureOr<bool> replaceAll(ModuleOp copy,
                             function_ref<LogicalResult(Operation *)> replace,
                             std::vector<Diagnostic> &heard);

  Session &session;
  OwningOpRef<ModuleOp> original;
  /// Its ops that may be raised, by their numbers.
  std::vector<Operation *> origins;
};

/// Whether raising made `op` in place of StableHLO, and it is not StableHLO.
bool standsForStableHLO(Operation *op);
/// The location of `op` for what replaces it, which then stands for nothing.
Location getPlainLocation(Operation *op);

/// One of histo's ops, with the producers that can fuse into it and that give
/// the same bits in any compiler, as a function of its own.
struct Cut {
  /// The function is made in `module`. Without `takesViews`, no op that changes
  /// the shape of the samples is taken.
  static Cut create(Operation *op, ModuleOp module, StringRef name,
                    bool takesViews = true);

  /// Whether it takes and gives only tensors with static shapes.
  bool isStatic();

  func::FuncOp function;
  /// The values of the model to call it with.
  SmallVector<Value> arguments;
  /// The model's ops that it has copies of, from the last to the first.
  SetVector<Operation *> ops;
};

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
