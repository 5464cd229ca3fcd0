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
    int64_t bytes = planner.workload.getSharedMemory(variant).getBytes(
        planner.workload.bins.value_or(variant.maxBins.value_or(kMaxBins)));
    while (blocks > 1 && bytes > planner.chip.getSharedBytes(blocks))
      --blocks;
    variant.blocksPerSM = blocks;
    planner.explain(formatv("{0} per SM: persistent blocks, as many as keep "
                            "memory busy and fit",
                            blocks));
  }
  if (!variant.items) {
    variant.items =
        tuning::kLoadsInFlight * planner.workload.getSamplesPerLoad();
    planner.explain(formatv("{0} items: {1} 16-byte loads in flight hide the "
                            "latency of memory",
                            *variant.items, tuning::kLoadsInFlight));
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
