//===- PlainModel.h - Tiers with no grid barrier ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_COMMON_PLAINMODEL_H
#define HISTO_LIB_PLANNING_TIERS_COMMON_PLAINMODEL_H

#include "Planning/Parts/EdgeTables.h"
#include "Planning/Tiers/Common/TierModel.h"
#include "Planning/Tuning.h"

namespace mlir::histo {

/// A tier whose blocks never wait for each other, so each dependent step is a
/// launch. `threads`, `items` and `blocks_per_sm` are for the longest kernel.
class PlainModel : public TierModel {
public:
  llvm::Error verifyFields(const Variant &variant) const override {
    if (variant.runsTogether())
      return llvm::createStringError("this tier has no cooperative launch");
    if (variant.mapping && !llvm::is_contained(getMappings(), *variant.mapping))
      return llvm::createStringError("this tier has no mapping=" +
                                     field::kMapping.print(*variant.mapping));
    return llvm::Error::success();
  }

  std::optional<Size> getParts(const Workload &,
                               const Variant &) const override {
    return 1;
  }

  void selectTiling(Planner &planner, Variant variant) const final {
    Variant tuned = planner.getTuned(*variant.tier);
    if (tuned.mapping && tuned.mapping != variant.mapping)
      tuned = {};
    variant.setTierDefaults(tuned);
    Tiling tiling = getTiling(planner, variant);
    int64_t perLoad = planner.getWorkload(variant).layout.pointsPerVector;
    // The tuning counts the items of 32-bit samples.
    if (tuned.items)
      tiling.loads =
          std::clamp<int64_t>(*tuned.items / std::min<int64_t>(perLoad, 4), 1,
                              tuning::kElementsInFlight);
    variant.threads =
        variant.threads.value_or(tuned.threads.value_or(tiling.threads));
    variant.items = variant.items.value_or(tiling.loads * perLoad);
    if (!variant.blocksPerSM) {
      variant.blocksPerSM =
          std::min(tuned.blocksPerSM.value_or(tiling.blocksPerSM),
                   planner.chip.threadsPerSM / *variant.threads);
      while (variant.blocksPerSM > 1 &&
             planner.getSpareBytes(variant, /*bins=*/0) < 0)
        --*variant.blocksPerSM;
    }
    planner.add(variant,
                llvm::formatv("{0} threads of {1} items, {2} per SM: {3}",
                              *variant.threads, *variant.items,
                              *variant.blocksPerSM,
                              tuned.tier ? "as tuned" : tiling.reason));
  }

  /// A block has too few samples to repay a copy of explicit edges.
  void selectCache(Planner &planner, Variant variant) const final {
    if (!planner.getWorkload(variant).tables.empty()) {
      variant.setDefault(field::kEdges, Memory::Global);
      variant.setDefault(field::kCells, kFewestCells);
    }
    planner.add(variant);
  }

protected:
  struct Tiling {
    int64_t threads, blocksPerSM;
    /// The loads of each input that a thread has in flight.
    int64_t loads;
    StringRef reason;
  };
  /// The defaults. It may set fields of the tier's own too.
  virtual Tiling getTiling(const Planner &planner, Variant &variant) const = 0;
  virtual SmallVector<Mapping> getMappings() const = 0;

  /// With `choices`, `histo-bench --tune` tries each on so many `points`.
  static TierTraits getTraitsFor(Work work,
                                 std::vector<std::string> choices = {},
                                 int64_t points = 1 << 26) {
    TierTraits traits;
    traits.work = work;
    traits.sweep = {points, /*isUnsliced=*/false, std::move(choices),
                    /*mayBeMissing=*/true};
    return traits;
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_COMMON_PLAINMODEL_H
