//===- Rows.h - The models of the tiers for rows ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_ROWS_H
#define HISTO_LIB_PLANNING_TIERS_ROWS_H

#include "Planning/Parts/RadixSort.h"
#include "Planning/Tiers/Common/PlainModel.h"

namespace mlir::histo {

/// Neighbouring threads take neighbouring columns of a row. So the samples are
/// rows, the entries are columns, and the bins are the rows of the output.
class RowsModel : public PlainModel {
protected:
  virtual std::vector<std::string> getTuningChoices() const { return {}; }

  TierTraits getTraits() const final {
    TierTraits traits = getTraitsFor(Work::Histogram, getTuningChoices());
    traits.takesOnlyRows = true;
    traits.lacksLaunch = field::kLaunch.print(Launch::SingleBlock);
    traits.whyLacksLaunch =
        "blocks share the rows, so the launch must be plain";
    return traits;
  }
  SmallVector<Mapping> getMappings() const final { return {Mapping::Rows}; }

  static Size getRows() { return Size(Size::Unknown::Samples); }
  static Size getColumns() { return Size(Size::Unknown::Entries); }
};

/// Sorts the rows by bin. A thread then combines a stretch of them in
/// registers, for the `width` columns of one load.
class GatherModel final : public RowsModel {
public:
  /// A bin may go on for thousands of stretches. So what those have of it is
  /// combined in a tree, whose nodes have this many children.
  static constexpr int64_t kChildren = 64;

  /// The sorted rows that one thread takes. Each stretch may leave two partial
  /// totals, so they are as long as two waves of blocks allow.
  static Size getStretch(const Variant &variant) {
    int64_t width = variant.width.value_or(1);
    Size threads = Size(Size::Unknown::SMs) * (2 * kBlocksPerSM * kThreads);
    return (getRows() * (getColumns() / width) / threads)
        .max(1)
        .roundUp(2 * *variant.items / width)
        .min(kLongestStretch);
  }
  static Size countStretches(const Variant &variant) {
    return getRows().ceilDiv(getStretch(variant));
  }

  /// To save memory, the sort stores no bins, and each is loaded again with its
  /// row. A third pass would still need both copies of them.
  static RadixSortShape getSort(const Workload &workload,
                                const Variant &variant) {
    RadixSortShape sort = RadixSortShape::ofIndices(workload, variant);
    if (variant.get(field::kScratch) == Scratch::Small)
      sort.keepsKeys = sort.getPasses().exceeds(2);
    return sort;
  }

private:
  static constexpr int64_t kThreads = 256, kBlocksPerSM = 4, kRowsInFlight = 4,
                           kLongestStretch = 128;

  std::vector<std::string> getTuningChoices() const override {
    return {"", "blocks_per_sm=3"};
  }
  Fields getFields(const Variant &) const override {
    return {{&field::kMapping, &field::kTileItems},
            {&field::kWidth, &field::kTiles}};
  }

  BufferList getScratch(const Workload &workload,
                        const Variant &variant) const override {
    RadixSortShape sort = getSort(workload, variant);
    BufferList buffers = sort.getScratch(sort.getPasses().min(2));
    Size stretches = countStretches(variant),
         nodes = stretches + stretches / (kChildren - 1);
    for (auto [output, total] :
         llvm::enumerate(workload.groups.front().totals)) {
      Buffer heads{
          {"heads", 0, output}, total.getStateType(), nodes * getColumns()},
          tails{{"tails", 0, output},
                total.getStateType(),
                stretches * getColumns()};
      if (output != 0) {
        buffers.insert(buffers.end(), {heads, tails});
        continue;
      }
      // The sort's last two buffers, the keys and the payloads, each end with a
      // copy that is dead once it has run. The heads follow the keys and the
      // tails the payloads, so that each can take over one of those.
      heads.reusedBytes = tails.reusedBytes =
          sort.getPasses().exceeds(1) * getRows() * sizeof(int32_t);
      buffers.insert(std::prev(buffers.end()), heads);
      buffers.push_back(tails);
    }
    Builder b(workload.getContext());
    buffers.push_back({{"is unsorted"}, b.getI32Type(), 1});
    buffers.push_back({{"have rows"},
                       b.getI8Type(),
                       Size(Size::Unknown::AllBins) * workload.overwrite});
    return buffers;
  }

  Tiling getTiling(const Planner &planner, Variant &variant) const override {
    const Workload &workload = planner.getWorkload(variant);
    RadixSortShape::ofIndices(workload, variant)
        .selectTileItems(planner, variant, RadixSortShape::kLargeTileItems);
    if (workload.hasFloatTotal())
      variant.setDefault(field::kSums, Sums::Ordered);
    // Each total takes registers for each of a thread's columns.
    int64_t totals = workload.groups.front().totals.size();
    return {kThreads, std::max<int64_t>(kBlocksPerSM / totals, 1),
            kRowsInFlight,
            "small blocks end their stretches at different times"};
  }
};

/// A thread walks down one column, with atomics on the output behind a cache of
/// the frequent bins in each block.
class AtomicsModel final : public RowsModel {
public:
  /// A thread keeps its most frequent bin in registers. This is how many other
  /// bins it may see before it evicts that one.
  static constexpr int64_t kMostCredit = 8;
  /// In rows of at least `kNarrowestInBursts` columns, the threads of a column
  /// take turns, each at a *burst* of this many neighbouring rows.
  static constexpr int64_t kBurst = 4, kNarrowestInBursts = 4;

private:
  static constexpr int64_t kThreads = 512, kBlocksPerSM = 2, kRowsInFlight = 8,
                           kSlots = 4096;

  std::optional<Size> getParts(const Workload &,
                               const Variant &variant) const override {
    return (getRows() * getColumns())
        .ceilDiv(tuning::kElementsInFlight * *variant.threads);
  }
  std::vector<std::string> getTuningChoices() const override {
    return {"items=4", "items=8"};
  }
  Fields getFields(const Variant &) const override {
    return {{&field::kMapping, &field::kSlots, &field::kSpill}};
  }

  llvm::Error verifyFields(const Variant &variant) const override {
    if (variant.get(field::kSpill) == Spill::Private)
      return llvm::createStringError("this tier has no spill=private");
    return PlainModel::verifyFields(variant);
  }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    BufferList buffers;
    declareCache(buffers, /*number=*/0, workload.groups.front().totals,
                 variant.get(field::kSlots).value_or(kMinSlots),
                 /*replicas=*/1);
    return buffers;
  }
  BufferList getScratch(const Workload &workload,
                        const Variant &variant) const override {
    return variant.get(field::kSpill) == Spill::Wide ? getWideSums(workload)
                                                     : BufferList();
  }

  Tiling getTiling(const Planner &planner, Variant &variant) const override {
    // Fewer slots for many totals, so that they fit on any chip.
    int64_t totals = planner.getWorkload(variant).groups.front().totals.size();
    variant.setDefault(field::kSlots,
                       kSlots / llvm::bit_ceil<uint64_t>(totals));
    variant.setDefault(field::kSpill, Spill::Output);
    return {kThreads, kBlocksPerSM, kRowsInFlight,
            "the cache leaves no registers for more loads in flight"};
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_ROWS_H
