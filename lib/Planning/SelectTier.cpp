//===- SelectTier.cpp - Choose the tier and the launch --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planner.h"
#include "Tuning.h"
#include "histo/Planning/Passes.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOSELECTTIERPASS
#include "histo/PlanningPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

/// Adds a variant for each launch that the tier of `variant` should try.
static void selectLaunch(Planner &planner, const Variant &variant) {
  auto add = [&](Variant copy, Launch launch, const Twine &reason) {
    copy.launch = launch;
    return planner.add(copy,
                       "launch " + stringifyLaunch(launch) + ": " + reason);
  };
  const Workload &workload = planner.workload;
  if (variant.launch) {
    add(variant, *variant.launch, "forced");
    return;
  }
  if (!workload.overwrite) {
    add(variant, Launch::Plain, "there is nothing to clear first");
    return;
  }
  if (variant.tier == Tier::Shared) {
    Variant tiny = variant;
    int64_t limit = tuning::kSingleBlockBytes / workload.sampleBytes;
    tighten(tiny.maxSamples, limit);
    if (add(tiny, Launch::SingleBlock,
            formatv("up to {0} samples, one block that stores its counts "
                    "beats a grid barrier",
                    limit)))
      return;
  }
  add(variant, Launch::Cooperative, "one kernel clears and counts");
  add(variant, Launch::Plain,
      "without cooperative launch, a kernel of its own clears");
}

/// The shared memory that a block has on any chip that runs this one's PTX.
static int64_t getPortableSharedBytes(const Chip &chip) {
  int64_t bytes = chip.sharedBytesPerBlock;
  for (const Chip *later = &chip; later != getChips().end(); ++later)
    bytes = std::min(bytes, later->sharedBytesPerBlock);
  return bytes;
}

static void selectTier(Planner &planner, Variant variant) {
  auto choose = [&](Variant copy, Tier tier, const Twine &reason) {
    copy.tier = tier;
    planner.explain("tier " + stringifyTier(tier) + ": " + reason);
    selectLaunch(planner, copy);
  };
  if (variant.tier)
    return choose(variant, *variant.tier, "forced");
  if (std::optional<StringRef> field = variant.findFieldForeignTo(Tier::Global))
    return choose(variant, Tier::Shared, "'" + *field + "' is forced");

  const Workload &workload = planner.workload;
  Variant shared = variant;
  shared.tier = Tier::Shared;
  int64_t mostBins = planner.getMostBins(shared);
  if (workload.bins > mostBins)
    return choose(variant, Tier::Global,
                  formatv("{0} bins are more than the {1} that fit in the "
                          "shared memory of {2}",
                          *workload.bins, mostBins, planner.chip.name));

  tighten(shared.maxBins, mostBins);
  choose(shared, Tier::Shared,
         formatv("up to {0} bins fit in the shared memory of {1}", mostBins,
                 planner.chip.name));
  if (!workload.bins)
    choose(variant, Tier::Global, "for more bins than that");
  else if (workload.getSharedMemory(shared).getBytes(*workload.bins) >
           getPortableSharedBytes(planner.chip))
    choose(variant, Tier::Global, "for later chips with less shared memory");
}

namespace {
struct SelectTierPass : histo::impl::HistoSelectTierPassBase<SelectTierPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(Planner::run(getOperation(), explain, selectTier)))
      signalPassFailure();
  }
};
} // namespace
