//===- Workload.h - What the planner knows about an op ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PLANNING_WORKLOAD_H
#define HISTO_PLANNING_WORKLOAD_H

#include "histo/IR/Chips.h"
#include "histo/Planning/Layout.h"

namespace mlir::histo {

/// The width of a counter that a block keeps to itself.
constexpr int64_t kCounterBytes = 4;
/// The width of a cell in a table over explicit edges.
constexpr int64_t kCellBytes = 4;
/// A table has no more cells than this for each bin, whatever the plan allows.
constexpr int64_t kMaxCellsPerBin = 8;

/// Memory that grows linearly with the number of bins and edges.
struct Footprint {
  int64_t fixed = 0;
  int64_t perBin = 0;
  /// For each table whose edges are copied.
  SmallVector<int64_t> perEdge;
};

/// The facts about a histo.generic that planning and GPU lowering agree on.
struct Workload {
  /// The edges of one histo.range_bin.
  struct Table {
    int64_t edgeBytes;
    /// Empty if known only at run time.
    std::optional<int64_t> edges;
  };

  /// Emits an error if the GPU lowering cannot handle `op`.
  static FailureOr<Workload> get(GenericOp op);

  /// The shared memory that a block needs. A field that the variant does not
  /// set counts as its cheapest value.
  Footprint getSharedMemory(const Variant &variant) const;

  /// The same in bytes. Edges that are not yet known are taken to be those of
  /// an equal share of the bins.
  int64_t getSharedBytes(const Variant &variant, int64_t withBins) const;

  /// Emits an error on `op` unless the fields that are set can run on `target`.
  LogicalResult verify(Operation *op, const Variant &variant,
                       TargetAttr target) const;

  Layout layout;
  /// The points of the index space, and the bins of all outputs. Empty if known
  /// only at run time.
  std::optional<int64_t> samples, bins;
  int64_t outputs;
  SmallVector<Table> tables;
  bool overwrite;
};

} // namespace mlir::histo

#endif // HISTO_PLANNING_WORKLOAD_H
