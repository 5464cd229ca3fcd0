//===- ThreadBlock.h - What the threads of a block share --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_DEVICE_THREADBLOCK_H
#define HISTO_LIB_CONVERSION_GPU_DEVICE_THREADBLOCK_H

#include "GPU/Device/Buffers.h"

namespace mlir::histo {

/// The shape of a launch, in values of the host.
struct Grid {
  int64_t threads;
  Expr blocks;
  /// Whether its blocks run at once, so that they may wait for each other.
  bool runsTogether = false;
  /// A word that counts arrivals at grid barriers, from 0. Without one, the
  /// launch must be cooperative, and the driver's word is used.
  Array arrivals = {};
};

/// The view from inside any kernel that is being emitted.
class ThreadBlock {
public:
  using IndexBody = function_ref<void(Expr)>;

  ThreadBlock(const Grid &grid, Buffers shared);

  /// Loops that share `count` iterations among a block's or the grid's threads.
  void forEachInBlock(Expr count, IndexBody body) const;
  void forEachInGrid(Expr count, IndexBody body) const;

  void syncBlock() const;
  /// For a grid that runs together, or one whose blocks share nothing.
  void syncGrid() const { awaitGrid(nullptr); }
  /// The same in two halves, each of which is a block barrier.
  Value arriveAtGrid() const;
  void awaitGrid(Value ticket) const;

  Expr getLane() const { return thread.to(e.getI32Type()) % kWarpSize; }
  /// The lanes for which `condition` holds. Every lane of the warp calls this.
  Expr ballot(Expr condition) const;

  Emitter &e;
  const Grid grid;
  const Expr thread, block;
  Buffers shared;

private:
  /// With `grid.arrivals`: what it comes to at the latest barrier.
  std::optional<Variable> expected;
};

/// Calls `use` for every `step`th index, with `depth` reads in flight. It gets
/// what `read` gives, and the index.
template <typename Read, typename Use>
void loopInBatches(Emitter &e, Expr first, Expr end, Term step, int64_t depth,
                   Read read, Use use) {
  Expr stride = end.like(step);
  Variable rest = e.variable(first);
  e.loop(first, end - stride * (depth - 1), stride * depth, [&](Expr start) {
    auto values = llvm::map_to_vector<8>(llvm::seq(depth), [&](int64_t ahead) {
      return read(start + stride * ahead);
    });
    for (auto [ahead, value] : llvm::enumerate(values))
      use(value, start + stride * ahead);
    rest.set(start + stride * depth);
  });
  e.loop(rest.get(), end, stride, [&](Expr index) { use(read(index), index); });
}

/// The same where latency matters most: the last batch is masked, so that its
/// reads are in flight together too. It reads the last index again for those
/// that it lacks.
template <typename Read, typename Use>
void loopInMaskedBatches(Emitter &e, Expr first, Expr end, Term step,
                         int64_t depth, Read read, Use use) {
  Expr stride = end.like(step);
  e.loop(first, end, stride * depth, [&](Expr start) {
    auto values = llvm::map_to_vector<8>(llvm::seq(depth), [&](int64_t ahead) {
      return read((start + stride * ahead).min(end - 1));
    });
    for (int64_t ahead : llvm::seq(depth)) {
      Expr index = start + stride * ahead;
      e.when(ahead == 0 ? e.boolean(true) : index < end,
             [&] { use(values[ahead], index); });
    }
  });
}

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_DEVICE_THREADBLOCK_H
