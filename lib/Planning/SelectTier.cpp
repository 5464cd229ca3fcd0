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
  if (variant.tier == Tier::Private) {
    add(variant, Launch::Plain, "a kernel of its own merges the copies");
    return;
  }
  if (!workload.overwrite && !variant.hasPrivateCopies()) {
    add(variant, Launch::Plain, "there is nothing to clear first");
    return;
  }
  if (variant.tier == Tier::Shared) {
    Variant tiny = variant;
    int64_t limit = tuning::kSingleBlockBytes / workload.layout.getPointBytes();
    tighten(tiny.maxSamples, limit);
    if (add(tiny, Launch::SingleBlock,
            formatv("up to {0} samples, one block that stores its counts "
                    "beats a grid barrier",
                    limit)))
      return;
  }
  add(variant, Launch::Cooperative, "one kernel clears and counts");
  if (variant.tier != Tier::Cached)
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

static void choose(Planner &planner, Variant variant, Tier tier,
                   const Twine &reason) {
  variant.tier = tier;
  planner.explain("tier " + stringifyTier(tier) + ": " + reason);
  selectLaunch(planner, variant);
}

/// Adds the tiers that take any number of bins, from the fastest to the one
/// that needs nothing of the device.
static void selectLargeTiers(Planner &planner, const Variant &variant,
                             const Twine &reason) {
  if (!variant.findFieldForeignTo(Tier::Cached))
    choose(planner, variant, Tier::Cached, reason);
  if (variant.findFieldForeignTo(Tier::Global))
    return;

  int64_t limit = planner.target.getScratchLimit();
  if (planner.workload.bins.value_or(planner.workload.outputs) *
          kCounterBytes <=
      limit)
    choose(planner, variant, Tier::Private,
           "for devices that cannot launch the cache");
  Variant last = variant;
  last.tier = Tier::Global;
  last.launch = variant.launch.value_or(Launch::Plain);
  planner.add(last, formatv("tier global: where private copies would pass the "
                            "scratch limit of {0} bytes",
                            limit));
}

static void selectTier(Planner &planner, const Variant &variant) {
  if (variant.tier)
    return choose(planner, variant, *variant.tier, "forced");
  if (std::optional<StringRef> field = variant.findFieldForeignTo(Tier::Shared))
    return choose(planner, variant, Tier::Cached, "'" + *field + "' is forced");

  const Workload &workload = planner.workload;
  Variant shared = variant;
  shared.tier = Tier::Shared;
  int64_t mostBins = planner.getMostBins(shared);
  if (workload.bins.value_or(workload.outputs) > mostBins)
    return selectLargeTiers(
        planner, variant,
        formatv("the shared memory of {0} holds only {1} bins",
                planner.chip.name, mostBins));

  tighten(shared.maxBins, mostBins);
  choose(planner, shared, Tier::Shared,
         formatv("up to {0} bins fit in the shared memory of {1}", mostBins,
                 planner.chip.name));
  if (!workload.bins)
    selectLargeTiers(planner, variant, "for more bins than that");
  else if (workload.getSharedBytes(shared, *workload.bins) >
           getPortableSharedBytes(planner.chip))
    selectLargeTiers(planner, variant,
                     "for later chips with less shared memory");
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
