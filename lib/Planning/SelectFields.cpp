//===- SelectFields.cpp - Have each tier's model fill in its fields -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Parts/Counters.h"
#include "Planning/Tiers/Common/TierModel.h"
#include "histo/Planning/Passes.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOSELECTCACHEPASS
#define GEN_PASS_DEF_HISTOSELECTTILINGPASS
#include "histo/PlanningPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static void selectTiling(Planner &planner, const Variant &variant) {
  getModel(*variant.tier).selectTiling(planner, variant);
}

static void selectHold(Planner &planner, Variant &variant) {
  const TierModel &model = getModel(*variant.tier);
  const Workload &workload = planner.getWorkload(variant);
  if (!model.getFields(variant).contains(field::kHold) ||
      variant.mapping == Mapping::Thread || workload.onlyCounts())
    return;
  if (model.getHolds() != TierModel::Holds::Neither &&
      !workload.hasFloatTotal()) {
    // A minimum or maximum that is hot seldom changes, and lanes that have
    // different columns cannot share a bin.
    if (mayShareBins(variant) && workload.hasTotal([](const Total &total) {
          return total.combiner == Combiner::Add;
        }))
      planner.choose(
          variant, field::kHold, Hold::Thread,
          "hold thread: integers for one bin take turns, but need no retries");
    return;
  }
  planner.choose(
      variant, field::kHold, Hold::Hot,
      "hold hot: the hardware merges counts for one bin, but not weights");
}

static void selectCache(Planner &planner, Variant variant) {
  selectHold(planner, variant);
  getModel(*variant.tier).selectCache(planner, variant);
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

struct SelectCachePass
    : histo::impl::HistoSelectCachePassBase<SelectCachePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(Planner::run(getOperation(), explain, selectCache,
                            "histo-select-tiling", [](const Variant &variant) {
                              return variant.tier && variant.threads &&
                                     variant.blocksPerSM;
                            })))
      signalPassFailure();
  }
};
} // namespace
