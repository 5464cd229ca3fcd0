//===- Kernel.h - What every tier is written with ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_KERNEL_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_KERNEL_H

#include "GPU/Binner/KernelBinner.h"
#include "GPU/Combiner/Merging.h"
#include "GPU/Tiers/Common/HostValues.h"

namespace mlir::histo {

/// What the host knows of a call of one variant.
struct Call {
  Emitter &e;
  const HostValues &host;
  const Workload &workload;
  const Variant &variant;
  const Input &input;
};

/// The view from inside a kernel of a variant, with the parts put together.
class Kernel : public ThreadBlock {
public:
  /// `scratch` is in values of the host.
  Kernel(const Call &call, const Division &division, const Grid &grid,
         Buffers shared, Buffers &scratch);

  /// Has the host work out one of the planner's sizes, as an i32.
  Expr computeOnHost(const Size &size) const;

  /// Finishes the set-up of the binner. A block barrier must follow.
  void setUpBinner(const Reader &reader) { setUpBinner(reader.getFixed()); }
  void setUpBinner(const Point &fixed) {
    binner.setUp(*this, scratch, fixed, threadGroup.slice);
  }

  /// What any one sample of an entry contributes, in an op that has one group.
  Contribution read(Expr entry, Expr sample) const {
    return binner.contribute(division.input.load(entry, sample));
  }

  /// Calls `handle` with what the thread's samples do to each group.
  /// `needsLanes` says that it may call `mergeInWarp`. `hasEnds` is the
  /// reader's.
  void forEachUpdate(Reader &reader, UpdateHandler handle,
                     bool needsLanes = false, Expr hasEnds = {});

  Update mergeInWarp(const Update &update) const {
    return histo::mergeInWarp(*this, getTotals(update.group), update);
  }
  /// The same if that seems to pay. `crowded` is null for a tile's first
  /// update, which decides for the others.
  Update mergeIfCrowded(const Update &update, Expr &crowded) const;
  HeldBins holdBins() const {
    return {*this, host.groups, threadGroup.hasWholeWarps};
  }

  /// The key of a bin, for one of the block's entries and a point of its
  /// vectors.
  Expr getKey(unsigned group, Expr bin, Expr local, Expr point) const;
  void addToOutputs(const Update &update) const {
    e.when(update.keep, [&] {
      host.groups[update.group].mergeInto(update.bin, update.state);
    });
  }
  /// Takes the samples that no vector load covers straight to the outputs.
  void addHeadsAndTails(Reader &reader) const;

  /// Fills the outputs with their identities, sharing the work among the grid.
  void clearOutputs();
  /// Clears the outputs if this launch has to, and synchronizes the block.
  /// Other blocks may not have cleared their part yet.
  void beginClearing();
  /// Synchronizes the block, and waits until all the outputs are cleared.
  void awaitClearing();

  const Totals &getTotals(unsigned group) const {
    return host.groups[group].totals;
  }
  auto getGroupNumbers() const {
    return llvm::seq<unsigned>(host.groups.size());
  }

  const HostValues &host;
  const Workload &workload;
  const Division &division;
  const Variant &variant;
  const ThreadGroup threadGroup;
  KernelBinner binner;
  Buffers &scratch;

private:
  bool clearsOutputs() const;

  /// From arriving at the grid barrier that follows the clearing.
  Value ticket;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_KERNEL_H
