//===- Kernel.h - What every tier is written with ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_KERNEL_H
#define HISTO_LIB_CONVERSION_GPU_KERNEL_H

#include "GPU/Partition.h"
#include "GPU/Reader.h"

namespace mlir::histo {

/// No bin has this number.
constexpr int64_t kNoBin = -1;

/// What one or more samples do to one bin.
struct Update {
  unsigned group;
  /// An i32. Under a flat mapping, it is a key.
  Expr bin;
  /// If not, `bin` and `state` may be poison.
  Expr keep;
  State state;
  /// The sample's place in its chunk.
  int64_t point = 0;
  /// The lanes that have an update at the same time.
  Expr lanes = {};
};

using UpdateHandler = function_ref<void(const Update &)>;

/// The shape of a launch, in values of the host.
struct Grid {
  int64_t threads;
  Expr blocks;
  /// For each output of each group: its private copies, one after another.
  SmallVector<SmallVector<Array, 1>> copies = {};
  Expr numCopies = {};
  const Partition *partition = nullptr;
};

/// The view from inside a kernel that is being emitted.
class Kernel {
public:
  using IndexBody = function_ref<void(Expr)>;

  Kernel(Emitter &e, const Histogram &histogram, const Workload &workload,
         const Division &division, const Grid &grid);

  /// Loops that share `count` iterations among a block's or the grid's threads.
  void forEachInBlock(Expr count, IndexBody body);
  void forEachInGrid(Expr count, IndexBody body);

  /// The next `count` elements of the block's shared memory.
  Array allocateShared(Type element, Expr count);
  /// The same shared memory as other elements.
  Array viewAs(Array shared, Type element, Expr count);
  void syncBlock();
  /// For a launch that is not plain.
  void syncGrid();

  Expr getLane() const { return thread.to(e.getI32Type()) % kWarpSize; }
  /// The lanes for which `condition` holds. Every lane of the warp calls this.
  Expr ballot(Expr condition) const;

  /// Finishes the set-up of the binner. A block barrier must follow.
  void setUpBinner(const Point &fixed);
  void setUpBinner(const Reader &reader) { setUpBinner(reader.getFixed()); }

  /// What a point does to each group.
  SmallVector<Update, 1> evaluate(const Point &point);

  /// Calls `handle` with what the thread's samples do to each group.
  void forEachUpdate(Reader &reader, UpdateHandler handle);

  /// Fills the outputs with their identities, sharing the work among the grid.
  void clearOutputs();
  /// A block barrier, before which the outputs are cleared if this launch has
  /// to do that. Other blocks may not have done their part yet.
  void beginClearing();
  /// A block barrier, after which the outputs can be added to.
  void awaitClearing();

  const Totals &getTotals(unsigned group) const {
    return histogram.groups[group].totals;
  }
  auto getGroupNumbers() const {
    return llvm::seq<unsigned>(histogram.groups.size());
  }

  Emitter &e;
  const Histogram &histogram;
  const Workload &workload;
  const Division &division;
  const Variant &variant;
  const Grid grid;
  const Expr thread, block;
  const Team team;

private:
  void check(const Requirement &requirement);
  bool clearsOutputs() const;

  Binner binner;
  Expr sharedBytesUsed;
  Value ticket;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_KERNEL_H
