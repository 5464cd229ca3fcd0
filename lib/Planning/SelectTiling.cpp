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
  if (!variant.threads) {
    int64_t room = planner.chip.threadsPerSM / variant.blocksPerSM.value_or(1);
    variant.threads =
        std::min<int64_t>(tuning::kThreads, llvm::alignDown(room, kWarpSize));
    planner.explain(formatv("{0} threads: large blocks leave few copies of the "
                            "counters to merge",
                            *variant.threads));
  }
  if (!variant.blocksPerSM) {
    int64_t blocks =
        std::min(tuning::kThreads / *variant.threads, planner.chip.blocksPerSM);
    int64_t bytes = planner.workload.getSharedBytes(
        variant, planner.getExpectedBins(variant));
    while (blocks > 1 && bytes > planner.chip.getSharedBytes(blocks))
      --blocks;
    variant.blocksPerSM = blocks;
    planner.explain(formatv("{0} per SM: persistent blocks, as many as keep "
                            "memory busy and fit",
                            blocks));
  }
  if (!variant.items) {
    const Layout &layout = planner.workload.layout;
    bool isWide = layout.getLeadingSource() != nullptr;
    int64_t loads = isWide ? tuning::kLoadsInFlight : tuning::kElementsInFlight;
    int64_t chunks = std::max<int64_t>(loads / layout.getLoads(), 1);
    variant.items = chunks * layout.pointsPerChunk;
    planner.explain(
        formatv("{0} items: {1} {2} loads in flight hide the latency of memory",
                *variant.items, chunks * layout.getLoads(),
                isWide ? "16-byte" : "strided"));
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
