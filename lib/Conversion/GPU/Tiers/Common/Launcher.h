//===- Launcher.h - The host code that launches a variant -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_LAUNCHER_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_LAUNCHER_H

#include "GPU/Device/KernelModule.h"
#include "GPU/Tiers/Common/SideJobs.h"
#include "GPU/Tiers/Common/TierEmitter.h"

namespace mlir::histo {

/// One launch of a series.
struct Step {
  /// It goes into the kernel's name.
  StringRef role;
  Grid grid;
  BufferList shared = {};
  /// The compiler leaves registers for so many blocks.
  int64_t blocksPerSM = 1;
  /// Whether the kernel runs the op's region, and so sets up its tables.
  bool readsInput = false;
};

/// Emits the kernels of one variant, and the host code that launches them.
class Launcher {
public:
  using KernelBody = function_ref<void(Kernel &)>;

  Launcher(const Call &call, TargetAttr target, KernelModule &kernels,
           SideJobs &sideJobs);

  /// What the tier requires of the arguments, and that they meet the guards of
  /// one of the `alike` variants. Failing that, the message is the last one's.
  SmallVector<Requirement> checkSizes(ArrayRef<Variant> alike);
  /// Asks the device how many blocks it can run, and returns what must hold of
  /// it, and of scratch memory.
  SmallVector<Requirement> prepare();
  void launch();

  // These are for a tier's `emitLaunches`.

  void launch(const Step &step, KernelBody body);
  /// Launches a thread for each index. If `count` is a multiple of a warp,
  /// whole warps run.
  void forEach(StringRef role, Expr count,
               function_ref<void(Kernel &, Expr)> body);
  /// The value of one of the planner's formulas in this call.
  Expr compute(const Size &size) {
    return getBuffers({}, getDivision()).sizes.emit(size);
  }
  Array getScratch(const Buffer::Name &name) {
    return current->scratch.view(name);
  }
  const Division &getDivision() const {
    return current ? current->division : undivided;
  }

  const Call &call;
  Emitter &e;
  const Variant &variant;

private:
  /// A grid: how it divides the input, and the scratch memory that it takes.
  struct Split {
    /// It has at most `blocks`, if those are enough. A series passes null.
    Split(Launcher &launcher, Expr blocks);
    Split(const Split &) = delete;

    Division division;
    Buffers scratch;
    SmallVector<Requirement> requirements;
  };

  Buffers getBuffers(BufferList declared, const Division &divided);
  SmallVector<Requirement> checkGuards(const Variant &guarded);
  /// Of the kernel that `emitBody` makes.
  Expr getSharedBytes();
  SmallVector<Value> define(SymbolRefAttr kernel, const Grid &grid,
                            const BufferList &declared, KernelBody body);
  Grid getGridOverBins() const;
  void fillEdgeTables();
  void launchOnce();
  void launchIfResident(Value memory);

  StructuredOp op;
  TargetAttr target;
  KernelModule &kernels;
  SideJobs &sideJobs;
  TierEmitter tier;
  LaunchNeeds needs;
  /// Before the number of blocks is known.
  Division undivided;
  BufferList shared;

  /// `prepare` sets these. `fewerBlocks` is for a failed co-residency check.
  SymbolRefAttr name;
  Expr mostBlocks, fewerBlocks, freeScratch, scratchBytes, sms;
  /// Of the launches that are being emitted.
  std::optional<Split> current;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_LAUNCHER_H
