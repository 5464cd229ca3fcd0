//===- CostModel.cpp - The time that a tier for many bins takes -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The tuning has the costs of counting i32 ids. Wider points take longer to
// read, and binning and weights add work to each visit.
//
//===----------------------------------------------------------------------===//

#include "CostModel.h"

#include "Tuning.h"

using namespace mlir;
using namespace mlir::histo;

CostModel::CostModel(const Planner &planner, Variant variant, Tier tier)
    : workload(planner.getWorkload(variant)), tuning(planner.getTuning()),
      tier(tier), applies(!variant.findFieldForeignTo(tier)) {
  if (tier == Tier::Cached)
    return;
  applies &=
      variant.launch.value_or(Launch::Cooperative) == Launch::Cooperative &&
      (tier == Tier::Sliced || workload.onlyCounts());
  variant.tier = tier;
  variant.bits = planner.getTuned(tier).bits;
  if (!workload.tables.empty())
    variant.cells = variant.cells.value_or(tuning::kCheapCells);
  if (tier == Tier::Partitioned) {
    applies &=
        !variant.items && llvm::isPowerOf2_64(variant.threads.value_or(1));
    variant.threads = variant.threads.value_or(tuning::kThreads);
    variant.items =
        std::max<int64_t>(tuning::kPartitionKeys / workload.groups.size(), 1);
  }
  slice = planner.getLargestSlice(variant);
  if (tier == Tier::Partitioned)
    mostBins = slice * *variant.threads;
}

Time CostModel::getTime(int64_t bins, bool isHot) const {
  constexpr double femto = 1e-15, idBytes = 4;
  if (!applies || bins > mostBins)
    return {INFINITY, INFINITY};

  CostAttr cost = tuning.getCost(tier);
  auto groups = static_cast<double>(workload.groups.size());
  auto tables = static_cast<double>(workload.tables.size());
  auto bytes = static_cast<double>(workload.layout.getPointBytes());
  double visit =
      femto * static_cast<double>(isHot ? cost.getHotFs() : cost.getFlatFs());
  double byte = femto * static_cast<double>(tuning.getByteFs());
  double states = static_cast<double>(workload.getBytesPerBin()) / idBytes;
  double binning =
      femto * static_cast<double>(tuning.getCost(Tier::Sliced).getFlatFs()) *
      (tuning::kEvenVisitsPerByte *
           static_cast<double>(workload.layout.getWidestElementBytes()) *
           (static_cast<double>(workload.binningOps) - tables) +
       tuning::kTableVisits * tables);

  double perSample = visit * groups * states;
  if (tier == Tier::Sliced || tier == Tier::Packed)
    perSample = std::max(perSample + binning,
                         femto *
                             static_cast<double>(
                                 tuning.getCost(Tier::Sliced).getFlatFs()) *
                             bytes / idBytes) *
                static_cast<double>(llvm::divideCeil(bins, slice));
  else if (tier == Tier::Partitioned)
    perSample += byte * (bytes - idBytes * groups) + binning;
  else
    perSample = std::max(perSample, binning) + binning / 2;
  return {1e-9 * static_cast<double>(cost.getStartNs()) +
              femto * static_cast<double>(cost.getBinFs()) *
                  static_cast<double>(bins),
          std::max(perSample, byte * bytes)};
}
