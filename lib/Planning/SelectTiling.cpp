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

static void selectTiling(Planner &planner, Variant variant) {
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

  bool isPartition = variant.tier == Tier::Partitioned;
  int64_t keysPerChunk =
      workload.layout.pointsPerChunk * workload.groups.size();
  if (isPartition && !variant.threads && !variant.blocksPerSM &&
      !variant.slice && !variant.items &&
      keysPerChunk <= tuning::kPartitionKeys) {
    Variant paired = variant;
    paired.threads = tuning::kThreads / 2;
    paired.blocksPerSM = 2;
    tighten(paired.maxBins, tuning::kPairedBins);
    Variant trial = paired;
    trial.items = tuning::kPartitionKeys / workload.groups.size();
    if (planner.admits(paired) &&
        planner.getLargestSlice(trial) >= tuning::kPairedSlice) {
      planner.explain("2 per SM: one block sorts while the other waits");
      selectTiling(planner, paired);
      if (planner.covers(paired, variant))
        return;
    }
  }
  if (!variant.threads) {
    int64_t room = planner.chip.threadsPerSM / variant.blocksPerSM.value_or(1);
    variant.threads =
        std::min<int64_t>(tuning::kThreads, llvm::alignDown(room, kWarpSize));
    if (isPartition)
      variant.threads = llvm::bit_floor<uint64_t>(std::min(
          *variant.threads, tuning::kThreads * tuning::kPartitionKeys /
                                std::min(keysPerChunk, tuning::kThreads / 2)));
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
  if (!variant.blocksPerSM && (variant.isSliced() || isPartition)) {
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
    int64_t chunks =
        isWide
            ? llvm::divideCeil(tuning::kBytesInFlight,
                               layout.pointsPerChunk * layout.getPointBytes())
            : llvm::divideCeil(tuning::kElementsInFlight, layout.getLoads());
    // A partition's tile is what a block has in flight, and large ones cost
    // less.
    if (isPartition)
      chunks = std::clamp<int64_t>(tuning::kPartitionKeys / keysPerChunk, 1,
                                   2 * chunks);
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
