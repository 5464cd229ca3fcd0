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

/// Adds `variant` with the fields for explicit edges, which take the shared
/// memory that the counters leave.
static void addWithTables(Planner &planner, Variant variant,
                          const Twine &reason = "") {
  const Workload &workload = planner.getWorkload(variant);
  auto tables = static_cast<int64_t>(workload.tables.size());
  if (tables == 0 || (variant.edges && variant.cells))
    return planner.add(variant, reason);

  auto add = [&](Variant copy, StringRef why) {
    if (!copy.cells) {
      copy.cells = 0;
      int64_t bins = planner.getExpectedBins(copy);
      int64_t room = planner.getSpareBytes(copy, bins) / kCellBytes / tables;
      int64_t wanted = tuning::kCheapCells;
      if (copy.edges == Memory::Shared)
        wanted = std::max(wanted, tuning::kCellsPerBin * bins);
      copy.cells = std::min(std::clamp(room, tuning::kFewestCells, wanted),
                            kMaxCellsPerBin * bins);
    }
    if (!planner.admits(copy))
      return;
    planner.explain(reason);
    planner.add(copy, formatv("edges {0}, {1} cells: {2}",
                              stringifyMemory(*copy.edges), *copy.cells, why));
  };
  if (variant.edges)
    return add(variant, "forced");

  // With run-time sizes, the other tiers are for many bins.
  if (variant.isOnChip() || workload.bins) {
    Variant copied = variant;
    copied.edges = Memory::Shared;
    int64_t mostBins = planner.getMostBins(
        copied, variant.cells ? 0 : tuning::kCellsPerBin * kCellBytes);
    tighten(copied.maxBins, mostBins);
    add(copied, "one cell and one edge then place most samples");
    if (planner.covers(copied, variant) &&
        llvm::all_of(workload.tables,
                     [](auto &table) { return table.edges.has_value(); }))
      return;
  }
  variant.edges = Memory::Global;
  add(variant, "for edges that do not fit beside the counters");
}

/// Adds `variant` with the most replicas that fit, up to `most`. With run-time
/// sizes, it tries those that are `factor` apart.
static void replicate(Planner &planner, Variant variant, int64_t most,
                      int64_t factor, StringRef why) {
  const Workload &workload = planner.getWorkload(variant);
  for (int64_t replicas = most; replicas > 1;
       replicas /= workload.bins ? 2 : factor) {
    Variant replicated = variant;
    replicated.replicas = replicas;
    // The edges come first.
    Variant trial = replicated;
    trial.edges = variant.edges.value_or(Memory::Shared);
    tighten(replicated.maxBins,
            planner.getMostBins(trial, workload.tables.size() *
                                           tuning::kCellsPerBin * kCellBytes));
    addWithTables(planner, replicated,
                  formatv("{0} replicas: {1}", replicas, why));
    if (planner.covers(replicated, variant))
      return;
  }
  addWithTables(planner, variant, "1 replica: copies of more bins do not fit");
}

static void selectReplicas(Planner &planner, Variant variant) {
  const Workload &workload = planner.getWorkload(variant);
  auto groups = static_cast<int64_t>(workload.groups.size());
  variant.replicas = 1;
  if (variant.mapping == Mapping::Thread)
    return addWithTables(planner, variant,
                         "1 replica: no other thread has these bins");
  if (workload.hasTotal([](const Total &total) {
        return total.combiner == Combiner::Add && !total.isCount;
      }))
    return replicate(planner, variant,
                     variant.isFlat() || variant.launch != Launch::SingleBlock
                         ? kWarpSize
                         : tuning::kBatchReplicas,
                     /*factor=*/8,
                     "weights for one address are added one by one");
  if (workload.layout.getPointBytes() >= 2 * groups)
    return addWithTables(
        planner, variant,
        "1 replica: wide samples arrive slowly enough for one copy "
        "of the counters");

  Variant small = variant;
  int64_t limit = tuning::kUnreplicatedSamples / groups;
  tighten(small.maxSamples, limit);
  addWithTables(planner, small,
                formatv("1 replica: up to {0} samples, clearing and "
                        "merging copies costs more than it saves",
                        limit));
  if (!planner.covers(small, variant))
    replicate(planner, variant, tuning::kByteReplicas, tuning::kByteReplicas,
              "bytes outrun one copy, and a copy for each lane has no bank "
              "conflicts");
}

static void selectPolicy(Planner &planner, Variant variant) {
  auto set = [&](auto &field, auto value, const Twine &reason) {
    if (field)
      return;
    field = value;
    planner.explain(reason);
  };
  Cache cache = planner.getTuned(Tier::Cached).cache.value_or(Cache::Cuckoo);
  set(variant.cache, cache, "cache " + stringifyCache(cache) + ": as tuned");
  set(variant.aggregate, tuning::kAggregate,
      "aggregate run: a hot bin that has no slot costs one atomic for each "
      "run");
  set(variant.spill, tuning::kSpill,
      "spill output: one copy of the bins stays in L2, and needs no scratch");
  if (variant.hasCache()) {
    set(variant.replicas, 1,
        "1 replica: more slots are worth more than shorter chains of atomics");
    Variant larger = variant;
    int64_t slots = kMinSlots;
    for (larger.slots = 2 * slots;
         planner.getSpareBytes(
             larger, planner.getWorkload(variant).bins.value_or(0)) >= 0;
         larger.slots = 2 * slots)
      slots *= 2;
    set(variant.slots, slots, formatv("{0} slots: the most that fit", slots));
  }
  addWithTables(planner, variant);
}

static void selectSlice(Planner &planner, Variant variant) {
  const Workload &workload = planner.getWorkload(variant);
  if (variant.tier == Tier::Packed && !variant.bits)
    variant.bits = planner.getTuned(Tier::Packed).bits.value_or(8);
  if (variant.tier == Tier::Values && !variant.replicas)
    variant.replicas = workload.valueBits <= 8 ? tuning::kByteReplicas : 1;
  if (!variant.slice) {
    // A table over edges is worth more than the bins that it displaces.
    Variant trial = variant;
    if (!workload.tables.empty() && variant.blocksPerSM == 1)
      trial.cells = variant.cells.value_or(tuning::kCheapCells);
    variant.slice = planner.getLargestSlice(trial);
    if (variant.tier == Tier::Values)
      tighten(variant.slice,
              llvm::bit_floor<uint64_t>(
                  std::min(*variant.slice, int64_t{1} << *workload.valueBits)));
    else if (variant.isSliced() && workload.bins)
      tighten(
          variant.slice,
          llvm::divideCeil(*workload.bins,
                           llvm::divideCeil(*workload.bins, *variant.slice)));
    planner.explain(
        formatv("slices of {0}: the fewest that fit", *variant.slice));
  }
  addWithTables(planner, variant);
}

static void selectCache(Planner &planner, Variant variant) {
  if (!variant.hold && variant.tier != Tier::Register &&
      variant.mapping != Mapping::Thread &&
      !planner.getWorkload(variant).onlyCounts()) {
    variant.hold = Hold::Hot;
    planner.explain(
        "hold hot: the hardware merges counts for one bin, but not weights");
  }
  if (variant.tier == Tier::Cached)
    selectPolicy(planner, variant);
  else if (variant.isSliced() || variant.tier == Tier::Partitioned)
    selectSlice(planner, variant);
  else if (variant.tier == Tier::Shared && !variant.replicas && !variant.window)
    selectReplicas(planner, variant);
  else
    addWithTables(planner, variant);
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
