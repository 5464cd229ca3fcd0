//===- EdgeTables.cpp - Plan the search among explicit edges --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Parts/EdgeTables.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

/// A block with few samples has no time to fill many cells, or read many edges.
static constexpr int64_t kSamplesPerCell = 16, kSamplesPerEdge = 2;
/// With this many, even random edges hardly ever share a cell.
static constexpr int64_t kMostCellsPerBin = 32;
/// The limits of a CellMap. More spans would only take longer to fill.
static constexpr int64_t kFewestUsedCells = 16, kMostUsedCells = 65535,
                         kMostSpans = 1024;

namespace {
/// How the words that a variant gives a table are divided.
struct Shape {
  Shape(const Workload::Table &table, const Variant &variant)
      : isCopied(variant.get(field::kEdges).value_or(Memory::Global) !=
                 Memory::Global) {
    int64_t words =
        std::max(variant.get(field::kCells).value_or(0), kFewestCells);
    spans = std::min<int64_t>(llvm::bit_floor<uint64_t>(words / 8), kMostSpans);
    words -= spans;
    cells = isCopied ? 2 * (words - kSpareEdges * table.edgeBytes / kCellBytes)
                     : words / 2;
  }

  /// A copy of the edges is shuffled within runs of a warp.
  static constexpr int64_t kSpareEdges = kWarpSize;
  bool isCopied;
  int64_t spans, cells;
};
} // namespace

void histo::declareEdgeTables(BufferList &buffers, const Workload &workload,
                              const Variant &variant) {
  Builder builder(workload.getContext());
  Type word = builder.getI32Type();
  for (auto [number, table] : llvm::enumerate(workload.tables)) {
    Shape shape(table, variant);
    // Enough to align a copy of edges of any type, and the words after it.
    buffers.push_back({{"spans", number}, word, shape.spans, /*padding=*/8});
    buffers.push_back({{"largest error", number}, word, 1});
    if (!shape.isCopied) {
      for (StringRef name : {"cells", "lines"})
        buffers.push_back({{name, number}, word, shape.cells});
      continue;
    }
    buffers.push_back({{"cells", number}, builder.getI16Type(), shape.cells});
    Size edges = hasOwnEdges(variant) ? getSliceOf(table.group.value_or(0)) + 3
                                      : Size(Size::Unknown::Edges, number);
    buffers.push_back({{"edges", number},
                       table.edgeType,
                       edges + Shape::kSpareEdges,
                       /*padding=*/0});
  }
}

TableUse histo::getTableUse(const Workload &workload, const Variant &variant,
                            unsigned number) {
  const Workload::Table &table = workload.tables[number];
  std::optional<Size> slice;
  if (hasOwnEdges(variant))
    slice = getSliceOf(*table.group);
  Size samples = Size(Size::Unknown::Share) *
                 Size(Size::Unknown::EntriesPerWindow) *
                 workload.layout.pointsPerVector;
  Shape shape(table, variant);
  // The last cell only says where the one before it ends.
  Size cells =
      (slice.value_or(Size(Size::Unknown::Edges, number)) * kMostCellsPerBin)
          .min(samples / kSamplesPerCell)
          .max(kFewestUsedCells)
          .min(std::min(shape.cells - 1, kMostUsedCells));
  return {cells, shape.isCopied ? Size(kMaxBins) : samples / kSamplesPerEdge,
          slice};
}

int64_t histo::getMostBinsWithEdges(const Planner &planner, Variant variant) {
  auto tables =
      static_cast<int64_t>(planner.getWorkload(variant).tables.size());
  if (tables == 0)
    return planner.getMostBins(variant);
  variant.setDefault(field::kEdges, Memory::Shared);
  return planner.getMostBins(
      variant, variant.get(field::kCells) ? 0 : kTableBytesPerBin);
}

void histo::addWithTables(Planner &planner, Variant variant,
                          const Twine &reason) {
  const Workload &workload = planner.getWorkload(variant);
  auto tables = static_cast<int64_t>(workload.tables.size());
  if (tables == 0 || (variant.get(field::kEdges) && variant.get(field::kCells)))
    return planner.add(variant, reason);

  auto add = [&](Variant copy, StringRef why) {
    if (!copy.get(field::kCells)) {
      int64_t bins = planner.getExpectedBins(copy);
      int64_t room = kFewestCells +
                     planner.getSpareBytes(copy, bins) / kCellBytes / tables;
      int64_t wanted = copy.get(field::kEdges) == Memory::Global
                           ? kCheapCells
                           : kMostUsedCells / 2 + kMostSpans;
      copy.set(field::kCells,
               std::max(std::min({room, wanted, kMostCellsPerBin * bins}),
                        kFewestCells));
    }
    if (!planner.admits(copy))
      return;
    planner.explain(reason);
    planner.add(copy, formatv("edges {0}, {1} cells: {2}",
                              field::kEdges.print(*copy.get(field::kEdges)),
                              *copy.get(field::kCells), why));
  };
  if (variant.get(field::kEdges))
    return add(variant, "forced");

  // With run-time sizes, tiers that are not on chip are for many bins.
  if (variant.isOnChip() || workload.bins) {
    Variant copied = variant;
    copied.set(field::kEdges, Memory::Shared);
    tighten(copied.maxBins, getMostBinsWithEdges(planner, copied));
    add(copied, "one cell and one edge then place most samples");
    if (planner.covers(copied, variant) &&
        llvm::all_of(workload.tables,
                     [](auto &table) { return table.edges.has_value(); }))
      return;
  }
  variant.set(field::kEdges, Memory::Global);
  add(variant, "for edges that do not fit beside the counters");
}
