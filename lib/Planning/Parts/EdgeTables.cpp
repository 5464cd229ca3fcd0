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

/// A block with few samples has no time to fill many cells. It has time to read
/// several edges for each sample, as that may save it a search.
static constexpr int64_t kSamplesPerCell = 4, kEdgesPerSample = 2;
/// With this many, even random edges hardly ever share a cell. In scratch
/// memory, more would crowd L2.
static constexpr int64_t kMostCellsPerBin = 32, kScratchCellsPerBin = 4,
                         kMostScratchCells = 1 << 22;
/// The limits of a CellMap. More spans would only take longer to fill.
static constexpr int64_t kFewestUsedCells = 16, kMostUsedCells = 65535,
                         kMostSpans = 1024 + 1;
/// Finding a sample's cell, and filling a small table, take as long as so many
/// steps of a bisection.
static constexpr int64_t kStepsPerCell = 4, kStepsPerTable = 1 << 17;
/// Up to this many samples do not pay for two more launches.
static constexpr int64_t kFewSamples = 1 << 19;

namespace {
/// How the words that a variant gives a table are divided.
struct Shape {
  Shape(const Workload::Table &table, const Variant &variant)
      : memory(variant.get(field::kEdges).value_or(Memory::Global)) {
    int64_t words =
        std::max(variant.get(field::kCells).value_or(0), kFewestCells);
    spans =
        memory == Memory::Scratch ? words : std::min(words / 8 + 1, kMostSpans);
    cells = words - spans;
    if (isCopied())
      cells = 2 * (cells - kSpareEdges * table.edgeBytes / kCellBytes);
  }

  bool isCopied() const {
    return memory == Memory::Shared || memory == Memory::Slice;
  }

  /// A copy of the edges may be shuffled within runs of a warp.
  static constexpr int64_t kSpareEdges = kWarpSize;
  Memory memory;
  /// In shared memory.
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
    if (shape.memory != Memory::Scratch)
      buffers.push_back({{"cells", number},
                         shape.isCopied() ? builder.getI16Type() : word,
                         shape.cells});
    if (!shape.isCopied())
      continue;
    Size edges = hasOwnEdges(variant) ? getSliceOf(table.group.value_or(0)) + 3
                                      : Size(Size::Unknown::Edges, number);
    buffers.push_back({{"edges", number},
                       table.edgeType,
                       edges + Shape::kSpareEdges,
                       /*padding=*/0});
  }
}

void histo::declareScratchTables(BufferList &buffers, const Workload &workload,
                                 const Variant &variant) {
  if (variant.get(field::kEdges) != Memory::Scratch)
    return;
  Builder builder(workload.getContext());
  for (auto [number, table] : llvm::enumerate(workload.tables)) {
    buffers.push_back({{"errors", number}, builder.getF32Type(), kTableBlocks});
    buffers.push_back(
        {{"spans", number}, builder.getI32Type(), Shape(table, variant).spans});
    buffers.push_back({{"cells", number},
                       builder.getI32Type(),
                       getTableUse(workload, variant, number).cells + 1});
  }
}

TableUse histo::getTableUse(const Workload &workload, const Variant &variant,
                            unsigned number) {
  const Workload::Table &table = workload.tables[number];
  Shape shape(table, variant);
  Size edges(Size::Unknown::Edges, number);
  if (shape.memory == Memory::Scratch) {
    Size points = Size(Size::Unknown::Samples) * Size(Size::Unknown::Entries);
    return {(edges * kScratchCellsPerBin + shape.spans)
                .min(points / 4)
                .min(kMostScratchCells /
                     static_cast<int64_t>(workload.tables.size()))
                .max(kFewestUsedCells),
            kMaxBins, /*bisects=*/0, std::nullopt};
  }

  std::optional<Size> slice;
  if (hasOwnEdges(variant))
    slice = getSliceOf(*table.group);
  Size samples = getBlockSamples(workload);
  // The first cell only says where the one after it starts.
  Size cells = (slice.value_or(edges) * kMostCellsPerBin)
                   .min(samples / kSamplesPerCell)
                   .max(kFewestUsedCells)
                   .min(std::min(shape.cells - 1, kMostUsedCells));
  if (!shape.isCopied())
    return {cells, samples * kEdgesPerSample, /*bisects=*/0, slice};
  Size steps = slice.value_or(edges - 2).bitWidth().max(kStepsPerCell);
  Size repays = ((steps - kStepsPerCell) * samples).exceeds(kStepsPerTable);
  return {cells, kMaxBins, Size(1) - repays, slice};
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
      int64_t wanted = kMostUsedCells / 2 + kMostSpans;
      if (copy.get(field::kEdges) == Memory::Global)
        wanted = kCheapCells;
      else if (copy.get(field::kEdges) == Memory::Scratch)
        wanted = kMostSpans;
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
  // A partition takes all the scratch memory that there is.
  if (planner.getExpectedSamples(variant) > kFewSamples &&
      variant.tier != Tier::Partitioned &&
      planner.target.getScratchLimit() >= 2 * kMostScratchCells * kCellBytes) {
    variant.set(field::kEdges, Memory::Scratch);
    add(variant, "one load then places most samples among many edges");
    // A call that has no scratch memory needs a variant that it can always run.
    if (variant.runsTogether() ||
        !planner.covers(variant, variant.withoutGuards()))
      return;
  }
  variant.set(field::kEdges, Memory::Global);
  add(variant, "for edges that do not fit beside the counters");
}
