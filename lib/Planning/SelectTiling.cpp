//===- SelectTiling.cpp - Choose the shape of blocks and tiles ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planner.h"
#include "Tuning.h"
#include "histo/Planning/Passes.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOSELECTTILINGPASS
#include "histo/PlanningPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

/// A partition's tile is what its block loads at a time, and large ones cost
/// less.
static int64_t getPartitionItems(const Workload &workload, int64_t keys) {
  int64_t points = workload.layout.pointsPerChunk;
  int64_t items = std::min<int64_t>(keys / workload.groups.size(),
                                    tuning::kPartitionBytes /
                                        workload.layout.getPointBytes());
  return std::clamp<int64_t>(items / points, 1, tuning::kElementsInFlight) *
         points;
}

static void selectPartitionTiling(Planner &planner, Variant variant) {
  const Workload &workload = planner.getWorkload(variant);
  if (!variant.threads && !variant.blocksPerSM && !variant.slice &&
      !variant.items) {
    for (const tuning::PartitionShape &shape : tuning::kPartitionShapes) {
      Variant small = variant;
      small.threads = shape.threads;
      small.blocksPerSM = shape.blocksPerSM;
      small.items = getPartitionItems(workload, shape.keys);
      tighten(small.maxBins, shape.maxBins);
      if (planner.getLargestSlice(small) < shape.slice ||
          workload.getTileKeys(small) > kMaxTileKeys)
        continue;
      planner.add(
          small,
          formatv(
              "{0} blocks of {1} threads per SM: one sorts while another waits",
              shape.blocksPerSM, shape.threads));
      if (planner.covers(small, variant))
        return;
    }
  }

  variant.blocksPerSM = variant.blocksPerSM.value_or(1);
  variant.items = variant.items.value_or(
      getPartitionItems(workload, tuning::kPartitionKeys));
  int64_t room = std::min(
      {tuning::kThreads, planner.chip.threadsPerSM / *variant.blocksPerSM,
       kMaxTileKeys /
           (*variant.items * static_cast<int64_t>(workload.groups.size()))});
  variant.threads = variant.threads.value_or(
      llvm::bit_floor<uint64_t>(std::max(room, kWarpSize)));
  planner.add(
      variant,
      formatv(
          "{0} threads of {1} items: a large block has room for many buckets",
          *variant.threads, *variant.items));
}

static void selectTiling(Planner &planner, Variant variant) {
  if (variant.tier == Tier::Partitioned)
    return selectPartitionTiling(planner, variant);
  const Workload &workload = planner.getWorkload(variant);
  if (!variant.threads && !variant.blocksPerSM && !variant.isFlat()) {
    Variant small = variant;
    small.threads = std::max(tuning::kBatchThreads, variant.window.value_or(1));
    small.blocksPerSM = tuning::kThreads / *small.threads;
    tighten(small.maxBins, planner.getMostBins(small));
    if (planner.admits(small)) {
      planner.explain(formatv("{0} threads: small blocks hide each other's "
                              "clearing and merging",
                              *small.threads));
      selectTiling(planner, small);
    }
    if (planner.covers(small, variant))
      return;
  }

  if (!variant.threads) {
    int64_t room = planner.chip.threadsPerSM / variant.blocksPerSM.value_or(1);
    variant.threads =
        std::min<int64_t>(tuning::kThreads, llvm::alignDown(room, kWarpSize));
    // These mappings have bins for each thread or warp.
    while ((variant.mapping == Mapping::Thread ||
            variant.mapping == Mapping::Warp) &&
           variant.threads > kWarpSize &&
           planner.getSpareBytes(variant, planner.getExpectedBins(variant)) < 0)
      *variant.threads -= kWarpSize;
    planner.explain(formatv("{0} threads: large blocks leave few copies of the "
                            "counters to merge",
                            *variant.threads));
  }
  if (!variant.blocksPerSM && variant.isSliced()) {
    variant.blocksPerSM = 1;
    planner.explain("1 per SM: a slice takes all of its shared memory");
  }
  if (!variant.blocksPerSM) {
    int64_t blocks =
        std::min(tuning::kThreads / *variant.threads, planner.chip.blocksPerSM);
    int64_t bytes =
        workload.getSharedBytes(variant, planner.getExpectedBins(variant));
    while (blocks > 1 && bytes > planner.chip.getSharedBytes(blocks))
      --blocks;
    variant.blocksPerSM = blocks;
    planner.explain(formatv("{0} per SM: persistent blocks, as many as keep "
                            "memory busy and fit",
                            blocks));
  }
  if (!variant.items) {
    const Layout &layout = workload.layout;
    bool isWide = layout.getLeadingSource() || layout.chunkDim != 0;
    bool hasFewSlices =
        variant.tier == Tier::Sliced &&
        planner.getExpectedBins(variant) <=
            tuning::kFewSlices * planner.getLargestSlice(variant);
    int64_t chunks =
        isWide
            ? llvm::divideCeil(hasFewSlices ? tuning::kSlicedBytesInFlight
                                            : tuning::kBytesInFlight,
                               layout.pointsPerChunk * layout.getPointBytes())
            : llvm::divideCeil(tuning::kElementsInFlight, layout.getLoads());
    chunks = std::min(chunks, tuning::kElementsInFlight);
    variant.items = chunks * layout.pointsPerChunk;
    planner.explain(
        formatv("{0} items: {1} {2} loads in flight hide the latency of memory",
                *variant.items, chunks * layout.getLoads(),
                isWide ? "vector" : "scalar"));
  }
  planner.add(variant);
}

namespace {
struct SelectTilingPass
    : histo::impl::HistoSelectTilingPassBase<SelectTilingPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(Planner::run(getOperation(), explain, selectTiling,
                            "histo-select-tier", [](const Variant &variant) {
                              return variant.tier && variant.launch;
                            })))
      signalPassFailure();
  }
};
} // namespace
