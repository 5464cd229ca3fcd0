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

enum class Memory : uint8_t { Shared, Global, Slice, Scratch };

namespace field {
/// Where a kernel reads explicit edges from: a copy of all of them, the array
/// itself, or a copy of those of the block's slice. `scratch` reads the array
/// too, but has one large table for all blocks in scratch memory.
inline constexpr Field<Memory> kEdges{{"edges", "shared global slice scratch"}};
/// The 32-bit words of the table that finds the edges near a sample.
inline constexpr Field<> kCells{{"cells", "", fitsSomeChip, "at most 1048576"}};
} // namespace field

inline bool hasOwnEdges(const Variant &variant) {
  return variant.get(field::kEdges) == Memory::Slice;
}

/// The counters leave room for this many words of a table.
constexpr int64_t kFewestCells = 256;
/// These fill quickly, and leave L1 for edges that are in global memory.
constexpr int64_t kCheapCells = 4096;
/// A copy of the edges needs this much of a table for each, which is two cells.
constexpr int64_t kTableBytesPerBin = 4;
/// The cells for a copy of all edges have 14 bits for a bin. More bins are
/// bisected.
constexpr int64_t kMostCopiedBins = 1 << 14;
/// The loads that a thread has in flight while it reads all the edges.
constexpr int64_t kEdgesInFlight = 4;
/// The grid that fills a table in scratch memory.
constexpr int64_t kTableBlocks = 128, kTableThreads = 1024;

/// For working out what fits beside tables whose size is not yet chosen.
inline Variant withCheapCells(Variant variant) {
  variant.setDefault(field::kCells, kCheapCells);
  return variant;
}

/// Declares shared memory for each histo.range_bin: its "spans" and "largest
/// error", its "cells" unless those are in scratch memory, and any copy of its
/// "edges".
void declareEdgeTables(BufferList &buffers, const Workload &workload,
                       const Variant &variant);
/// With `edges = scratch`: its "spans", "cells", and each block's "errors".
void declareScratchTables(BufferList &buffers, const Workload &workload,
                          const Variant &variant);

/// What a block does with a table.
struct TableUse {
  /// The cells that it fills.
  Size cells;
  /// It has time to read every edge if there are fewer than this.
  Size mostReadEdges;
  /// 1 if it fills no cells, and bisects its copy of the edges for each sample.
  Size bisects;
  /// The bins of a slice, if it copies only the edges of its own.
  std::optional<Size> slice;
};
TableUse getTableUse(const Workload &workload, const Variant &variant,
                     unsigned table);

/// The most bins for which `variant` has room for a copy of the edges.
int64_t getMostBinsWithEdges(const Planner &planner, Variant variant);

/// Adds `variant` with the fields for explicit edges, which take the shared
/// memory that the counters leave.
void addWithTables(Planner &planner, Variant variant, const Twine &reason = "");

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_PARTS_EDGETABLES_H
