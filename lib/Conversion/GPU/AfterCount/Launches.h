//===- Launches.h - The ops after the count, on a GPU -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_AFTERCOUNT_LAUNCHES_H
#define HISTO_LIB_CONVERSION_GPU_AFTERCOUNT_LAUNCHES_H

#include "GPU/Device/ThreadBlock.h"
#include "GPU/Host/KernelModule.h"
#include "histo/IR/HistoOps.h"

namespace mlir::histo {

/// Emits an op as a series of plain launches, so that no block waits for
/// another.
class Launches {
public:
  using KernelBody = function_ref<void(ThreadBlock &)>;

  /// One way to run the op.
  struct Plan {
    StringRef name, summary;
    /// When it can run, and when it is the best. Only the first bind a forced
    /// plan.
    SmallVector<Requirement> needs, suits;
    std::function<void()> emit;
  };

  Launches(Operation *op, TargetAttr target, KernelModule &kernels)
      : e(op), target(target), op(op), kernels(kernels) {}

  /// Takes the first plan that can run and suits, and says why it skips others.
  /// `forced` is empty or names the only one to try.
  void choose(ArrayRef<Plan> plans, StringRef forced);

  /// The compiler leaves registers for `blocksPerSM` blocks.
  void launch(StringRef role, const Grid &grid, int64_t blocksPerSM,
              const BufferList &shared, KernelBody body);
  /// Launches a thread for each index. If `count` is a multiple of a warp,
  /// whole warps run.
  void forEach(StringRef role, Expr count, ThreadBlock::IndexBody body);

  /// What must hold for the rooms to fit in scratch memory.
  SmallVector<Requirement> requireRooms(ArrayRef<Room> rooms, StringRef what);
  /// Fails the call unless it does.
  void withRooms(ArrayRef<Room> rooms, StringRef what, RoomUser use);

  /// Enough to fill the device with `perSM` on each SM.
  int64_t countBlocks(int64_t perSM) const;

  Emitter e;
  const TargetAttr target;

private:
  Operation *op;
  KernelModule &kernels;
};

/// Calls `use` for every `step`th index, with several of `read`'s loads in
/// flight.
void loopInBatches(Emitter &e, Expr first, Expr end, int64_t step,
                   int64_t depth, function_ref<Expr(Expr index)> read,
                   function_ref<void(Expr value, Expr index)> use);

/// The name of an op's plan, or nothing if it has none.
template <typename OpTy>
StringRef getForcedPlan(OpTy op) {
  auto plan = op.getPlan();
  return plan ? stringifyEnum(*plan) : "";
}

/// These emit an op's kernels, and before it the host code that launches them.
void emitOnGpu(QuantileOp op, Launches &launches);
void emitOnGpu(ScanOp op, Launches &launches);
void emitOnGpu(SegmentOp op, Launches &launches);
void emitOnGpu(SortByBinOp op, Launches &launches);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_AFTERCOUNT_LAUNCHES_H
