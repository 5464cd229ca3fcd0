//===- SelectCache.cpp - Choose what shared memory holds ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planner.h"
#include "Tuning.h"
#include "histo/Planning/Passes.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOSELECTCACHEPASS
#include "histo/PlanningPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

static void selectReplicas(Planner &planner, Variant variant) {
  variant.replicas = 1;
  if (planner.workload.sampleBytes > 1) {
    planner.add(variant, "1 replica: wide samples arrive slowly enough for one "
                         "copy of the counters");
    return;
  }

  Variant small = variant;
  tighten(small.maxSamples, tuning::kUnreplicatedSamples);
  if (planner.add(small, formatv("1 replica: up to {0} samples, clearing and "
                                 "merging copies costs more than it saves",
                                 tuning::kUnreplicatedSamples)) ||
      small == variant)
    return;

  Variant replicated = variant;
  replicated.replicas = tuning::kByteReplicas;
  int64_t mostBins = planner.getMostBins(replicated);
  if (mostBins >= 1) {
    tighten(replicated.maxBins, mostBins);
    if (planner.add(replicated,
                    formatv("{0} replicas: bytes outrun one copy, and a copy "
                            "for each lane has no bank conflicts",
                            tuning::kByteReplicas)))
      return;
  }
  planner.add(variant, formatv("1 replica: copies of more than {0} bins do "
                               "not fit",
                               mostBins));
}

static void selectCache(Planner &planner, Variant variant) {
  if (variant.tier == Tier::Shared && !variant.replicas)
    selectReplicas(planner, variant);
  else
    planner.add(variant);
}

namespace {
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
