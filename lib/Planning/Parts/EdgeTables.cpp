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

/// A block with few samples has no time to fill many cells.
static constexpr int64_t kSamplesPerCell = 4;

void histo::declareEdgeTables(BufferList &buffers, const Workload &workload,
                              const Variant &variant) {
  // Enough to align a copy of edges of any type, and the cells after it.
  constexpr int64_t padding = 8;
  Type cell = IntegerType::get(workload.getContext(), 8 * kCellBytes);
  for (auto [number, table] : llvm::enumerate(workload.tables)) {
    if (variant.get(field::kEdges) == Memory::Shared)
      buffers.push_back({{"edges", number},
                         table.edgeType,
                         Size(Size::Unknown::Edges, number),
                         /*padding=*/0});
    buffers.push_back({{"cells", number},
                       cell,
                       variant.get(field::kCells).value_or(kFewestCells) + 1,
                       padding});
  }
}

TableUse histo::getTableUse(const Workload &workload, const Variant &variant,
                            unsigned table) {
  Size bins = Size(Size::Unknown::Edges, table) - 1;
  Size samples = Size(Size::Unknown::Share) *
                 Size(Size::Unknown::EntriesPerWindow) *
                 workload.layout.pointsPerVector;
  Size affordable = samples / kSamplesPerCell + 1;
  Size cells = (bins * kMaxCellsPerBin).min(affordable);
  if (variant.get(field::kEdges) == Memory::Shared ||
      *variant.get(field::kCells) < 2)
    return {cells.min(*variant.get(field::kCells)), std::nullopt};
  return {cells.min(*variant.get(field::kCells) / 2), affordable};
}

void histo::addWithTables(Planner &planner, Variant variant,
                          const Twine &reason) {
  const Workload &workload = planner.getWorkload(variant);
  auto tables = static_cast<int64_t>(workload.tables.size());
  if (tables == 0 || (variant.get(field::kEdges) && variant.get(field::kCells)))
    return planner.add(variant, reason);

  auto add = [&](Variant copy, StringRef why) {
    if (!copy.get(field::kCells)) {
      copy.set(field::kCells, 0);
      int64_t bins = planner.getExpectedBins(copy);
      int64_t room = planner.getSpareBytes(copy, bins) / kCellBytes / tables;
      int64_t wanted = kCheapCells;
      if (copy.get(field::kEdges) == Memory::Shared)
        wanted = std::max(wanted, kCellsPerBin * bins);
      copy.set(field::kCells, std::min(std::clamp(room, kFewestCells, wanted),
                                       kMaxCellsPerBin * bins));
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
    int64_t mostBins = planner.getMostBins(
        copied, variant.get(field::kCells) ? 0 : kCellsPerBin * kCellBytes);
    tighten(copied.maxBins, mostBins);
    add(copied, "one cell and one edge then place most samples");
    if (planner.covers(copied, variant) &&
        llvm::all_of(workload.tables,
                     [](auto &table) { return table.edges.has_value(); }))
      return;
  }
  variant.set(field::kEdges, Memory::Global);
  add(variant, "for edges that do not fit beside the counters");
}
