//===- EdgeTables.h - Plan the search among explicit edges ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_PARTS_EDGETABLES_H
#define HISTO_LIB_PLANNING_PARTS_EDGETABLES_H

#include "Planning/Buffer.h"
#include "Planning/Planner.h"

namespace mlir::histo {

enum class Memory : uint8_t { Shared, Global };

namespace field {
/// Where a kernel reads explicit edges from.
inline constexpr Field<Memory> kEdges{{"edges", "shared global"}};
/// The most cells in the table that finds the edges near a sample.
inline constexpr Field<> kCells{{"cells", "", fitsSomeChip, "at most 1048576"}};
} // namespace field

/// The counters leave room for this many cells over explicit edges.
constexpr int64_t kFewestCells = 256;
/// With two cells for each bin, no cell has two edges unless bins are under
/// half their mean width. Three fill more slowly: 7% at 12,000 bins.
constexpr int64_t kCellsPerBin = 2;
/// These fill quickly, and leave L1 for edges that are in global memory.
constexpr int64_t kCheapCells = 4096;

/// For working out what fits beside tables whose size is not yet chosen.
inline Variant withCheapCells(Variant variant) {
  variant.setDefault(field::kCells, kCheapCells);
  return variant;
}

/// Declares shared memory for each histo.range_bin: its "cells" and, if the
/// variant copies them, its "edges".
void declareEdgeTables(BufferList &buffers, const Workload &workload,
                       const Variant &variant);

/// What a block does with the words of a table.
struct TableUse {
  Size cells;
  /// If set, each cell has a second word, for a line through its edges. A block
  /// has time to fit those if there are fewer bins than this.
  std::optional<Size> mostFittedBins;
};
TableUse getTableUse(const Workload &workload, const Variant &variant,
                     unsigned table);

/// Adds `variant` with the fields for explicit edges, which take the shared
/// memory that the counters leave.
void addWithTables(Planner &planner, Variant variant, const Twine &reason = "");

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_PARTS_EDGETABLES_H
