//===- Launcher.h - The host code that launches a variant -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_HOST_LAUNCHER_H
#define HISTO_LIB_CONVERSION_GPU_HOST_LAUNCHER_H

#include "GPU/Host/KernelModule.h"
#include "GPU/Tiers/Common/TierEmitter.h"

namespace mlir::histo {

/// Emits the kernels of one variant, and the host code that launches them.
class Launcher {
public:
  Launcher(GenericOp op, const Call &call, TargetAttr target,
           KernelModule &kernels);

  /// What the variant's guards and its tier require of the arguments.
  SmallVector<Requirement> checkSizes();
  /// Asks the device how many blocks it can run, and returns what must hold of
  /// it, and of scratch memory.
  SmallVector<Requirement> prepare();
  void launch();

private:
  /// A grid: how it divides the input, and the scratch memory that it takes.
  struct Split {
    /// It has at most `blocks`, if those are enough.
    Split(Launcher &launcher, Expr blocks);
    Split(const Split &) = delete;

    Division division;
    Buffers scratch;
    SmallVector<Requirement> requirements;
  };
  using KernelBody = function_ref<void(Kernel &)>;

  Buffers getBuffers(BufferList declared, const Division &divided);
  Expr getSharedBytes(const BufferList &declared);
  SmallVector<Value> define(SymbolRefAttr kernel, Split &split,
                            const Grid &grid, const BufferList &declared,
                            KernelBody body);
  void launchOverBins(StringRef role, Split &split, KernelBody body);
  void launchOnce(Split &split);
  void launchWithRollCall(Value memory);

  GenericOp op;
  const Call &call;
  Emitter &e;
  const Variant &variant;
  TargetAttr target;
  KernelModule &kernels;
  TierEmitter tier;
  LaunchNeeds needs;
  /// Before the number of blocks is known.
  Division undivided;
  BufferList shared;

  /// `prepare` sets these. Only a roll call has `fewerBlocks`, to fall back on.
  SymbolRefAttr name;
  Expr mostBlocks, fewerBlocks, scratchRoom, scratchBytes;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_HOST_LAUNCHER_H
