//===- Sliced.h - The model of a slice for each block -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_SLICED_H
#define HISTO_LIB_PLANNING_TIERS_SLICED_H

#include "Planning/Parts/Counters.h"
#include "Planning/Parts/MovingWindow.h"
#include "Planning/Tiers/Common/Slices.h"

namespace mlir::histo {

class SlicedModel final : public SlicesModel {
  /// Up to this many slices are 1 to 5% faster with more bytes in flight; five
  /// are 10% slower.
  static constexpr int64_t kFewSlices = 3, kMoreBytesInFlight = 64;

  /// The cost of a weight, in counts. It is higher on skewed data, whose
  /// retried atomics all fall to the blocks of one slice.
  static constexpr double kFlatWeightVisits = 4, kWeightVisits = 10;

  Fields getFields(const Variant &) const override {
    return {
        {&field::kSlice},
        {&field::kMapping, &field::kSpread, &field::kHold, &field::kFollow}};
  }

  llvm::Error verifyFields(const Variant &variant) const override {
    if (!variant.isFlat() && variant.mapping != Mapping::Block)
      return llvm::createStringError("slices need mapping=flat or block");
    if (variant.get(field::kFollow) && !variant.isFlat())
      return llvm::createStringError("'follow' needs mapping=flat");
    if (variant.get(field::kFollow) && variant.launch &&
        !variant.runsTogether())
      return llvm::createStringError(
          "slices with 'follow' need launch=cooperative or roll_call");
    return llvm::Error::success();
  }

  BufferList getScratch(const Workload &workload,
                        const Variant &variant) const override {
    BufferList buffers;
    MovingWindowShape::declareScratch(buffers, workload, variant);
    return buffers;
  }

  void selectLaunch(Planner &planner, const Variant &variant) const override {
    if (variant.get(field::kFollow))
      return addSharingLaunches(planner, variant, Large::OnlyTogether);
    SlicesModel::selectLaunch(planner, variant);
  }

  TierTraits getTraits() const override {
    TierTraits traits = SlicesModel::getTraits();
    traits.lacksLaunch = "";
    traits.sweep = {1 << 18, /*isUnsliced=*/false, {""}};
    return traits;
  }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    BufferList buffers;
    // A spare counter takes the samples of other slices.
    for (auto [number, group] : llvm::enumerate(workload.groups))
      declareCounters(buffers, number, group.totals,
                      getSliceOf(number) + 1 + getSpreadPadding(variant));
    return buffers;
  }

  /// If it can, a block copies the edges of its slice beside its counters.
  static Variant withOwnEdges(const Planner &planner, Variant variant) {
    const Workload &workload = planner.getWorkload(variant);
    if (workload.canSliceEdges() && !variant.get(field::kSlice))
      variant.setDefault(field::kEdges, Memory::Slice);
    if (hasOwnEdges(variant) && !variant.get(field::kSlice)) {
      // The tables take their share of what each bin needs.
      int64_t perBin = workload.getBytesPerBin() + kTableBytesPerBin +
                       workload.tables.front().edgeBytes;
      variant.setDefault(field::kCells,
                         planner.chip.getSharedBytes(1) / perBin *
                             kTableBytesPerBin / kCellBytes /
                             static_cast<int64_t>(workload.tables.size()));
    }
    return variant;
  }

  std::optional<TierCost> getCost(const Planner &planner, const Variant &given,
                                  const Rates &rates) const override {
    Variant variant = withOwnEdges(planner, given);
    variant.setDefault(field::kSpread, Spread::Hashed);
    Rates scaled = rates;
    if (hasOwnEdges(variant))
      scaled.binning = rates.ownEdges;
    if (!planner.getWorkload(variant).onlyCounts())
      scaled.update *= planner.getWorkload(variant).hint == Hint::Flat
                           ? kFlatWeightVisits
                           : kWeightVisits;
    return SlicesModel::getCost(planner, variant, scaled);
  }

  void selectTiling(Planner &planner, Variant variant) const override {
    const Workload &workload = planner.getWorkload(variant);
    if (workload.tables.size() > 1 && !variant.blocksPerSM)
      planner.choose(variant.threads, tuning::kRoomyThreads,
                     "768 threads: each then has registers for several tables");
    SlicesModel::selectTiling(planner, variant);
  }

  void selectCache(Planner &planner, Variant variant) const override {
    if (!variant.get(field::kSlice))
      planner.choose(
          variant, field::kSpread, Spread::Hashed,
          "spread hashed: no stride or range then keeps to one bank, "
          "or to one slice");
    // Two slices are nearly as fast as a window.
    if (variant.launch == Launch::RollCall && variant.isFlat() &&
        planner.getExpectedBins(variant) > 2 * planner.getLargestSlice(variant))
      MovingWindowShape::select(planner, variant);
    variant = withOwnEdges(planner, variant);
    if (hasOwnEdges(variant))
      planner.explain("edges slice: a block needs only those of its own bins");
    SlicesModel::selectCache(planner, variant);
  }

  int64_t getBytesInFlight(const Planner &planner,
                           const Variant &variant) const override {
    return planner.getExpectedBins(variant) <=
                   kFewSlices * planner.getLargestSlice(variant)
               ? kMoreBytesInFlight
               : SlicesModel::getBytesInFlight(planner, variant);
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_SLICED_H
