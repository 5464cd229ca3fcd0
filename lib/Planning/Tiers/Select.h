//===- Select.h - The models of radix select --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_SELECT_H
#define HISTO_LIB_PLANNING_TIERS_SELECT_H

#include "Planning/Parts/RadixSort.h"
#include "Planning/Parts/Selection.h"
#include "Planning/Tiers/Common/PlainModel.h"

namespace mlir::histo {

namespace field {
/// The keys that a thread of a sorting network holds.
inline constexpr Field<> kKeys{
    {"keys", "", [](int64_t n) { return n <= 64; }, "at most 64"}};
} // namespace field

class SelectionModel : public PlainModel {
protected:
  llvm::Error verifyFields(const Variant &variant) const override {
    if (!llvm::isPowerOf2_64(variant.threads.value_or(1)))
      return llvm::createStringError(
          "a selection's 'threads' must be a power of two");
    return PlainModel::verifyFields(variant);
  }

  llvm::Error verifySupport(const Workload &workload,
                            const Variant &variant) const override {
    if (workload.isBinned != (variant.tier == Tier::BinSelect))
      return llvm::createStringError(
          "quantiles of bins need tier=bin_select, and no others can have it");
    return llvm::Error::success();
  }

  /// Sets `slice` to the most cells that a block can count.
  static void selectCells(const Planner &planner, Variant &variant) {
    Variant alone = variant;
    alone.blocksPerSM = variant.blocksPerSM.value_or(1);
    variant.setDefault(field::kSlice, std::min(planner.getLargestSlice(alone),
                                               CellShape::kMostCells));
  }
};

/// A thread or a group of threads sorts each entry with a sorting network.
class NetworkModel final : public SelectionModel {
public:
  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    return NetworkShape::getShared(workload,
                                   variant.threads.value_or(kWarpSize),
                                   variant.get(field::kKeys).value_or(1));
  }

private:
  TierTraits getTraits() const override { return getTraitsFor(Work::Quantile); }
  Fields getFields(const Variant &) const override {
    return {{&field::kMapping, &field::kKeys}};
  }
  SmallVector<Mapping> getMappings() const override {
    return {Mapping::Thread, Mapping::Block, Mapping::Columns};
  }

  llvm::Error verifyFields(const Variant &variant) const override {
    if (variant.mapping && variant.mapping != Mapping::Thread &&
        !llvm::isPowerOf2_64(variant.get(field::kKeys).value_or(1)))
      return llvm::createStringError(
          "'keys' must be a power of two, unless the mapping is 'thread'");
    return SelectionModel::verifyFields(variant);
  }

  llvm::Error verifySupport(const Workload &workload,
                            const Variant &variant) const override {
    if (workload.isWeighted)
      return llvm::createStringError("this tier takes no weights");
    return SelectionModel::verifySupport(workload, variant);
  }

  Tiling getTiling(const Planner &planner, Variant &variant) const override {
    variant.setDefault(
        field::kKeys, NetworkShape::getGroupKeys(planner.getWorkload(variant)));
    if (variant.mapping == Mapping::Thread)
      return {128, 4, 1, "a thread's keys take many registers"};
    return {NetworkShape::kThreads, 3, 1,
            "a thread's keys take many registers"};
  }
};

/// A thread, a warp or a block finds each quantile, in one launch.
class SelectModel final : public SelectionModel {
public:
  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    if (variant.mapping == Mapping::Thread)
      return {};
    return RadixSelectShape::getShared(workload.getContext(),
                                       variant.threads.value_or(kWarpSize),
                                       workload.isWeighted);
  }

private:
  TierTraits getTraits() const override {
    return getTraitsFor(Work::Quantile, {"mapping=block"}, /*points=*/1 << 18);
  }
  Fields getFields(const Variant &) const override {
    return {{&field::kMapping}};
  }
  SmallVector<Mapping> getMappings() const override {
    return {Mapping::Thread, Mapping::Warp, Mapping::Block};
  }

  Tiling getTiling(const Planner &, Variant &) const override {
    return {256, 4, tuning::kElementsInFlight,
            "small blocks hide each other's barriers"};
  }
};

/// Many blocks count the cells of each entry, and copy those that are wanted.
class GridSelectModel final : public SelectionModel {
public:
  static CellShape getCells(const Workload &workload, const Variant &variant) {
    CellShape shape(workload, variant, Size(Size::Unknown::Entries),
                    Size(Size::Unknown::Samples), kSamplesPerCell,
                    Size(Size::Unknown::EntriesPerWindow),
                    Size(Size::Unknown::Blocks));
    shape.limitKept();
    shape.addStash(variant);
    return shape;
  }

  /// The most columns that a block takes. A wide window reads memory best, but
  /// long entries with many ranks need more cells than that leaves each.
  std::optional<Size> getWindow(const Workload &workload,
                                const Variant &variant) const override {
    if (!variant.window)
      return std::nullopt;
    constexpr int64_t cellsPerFraction = 64;
    int64_t wide = *variant.window,
            narrow = std::min(kSectorBytes * 8 / getKeyBits(workload), wide);
    Size useful = (Size(Size::Unknown::Samples) / kSamplesPerCell)
                      .min(Size(Size::Unknown::Fractions) * cellsPerFraction);
    return Size(wide) -
           useful.exceeds(*variant.get(field::kSlice) / wide) * (wide - narrow);
  }

private:
  /// The fewest and the most samples that a block takes.
  static constexpr int64_t kShortestPart = 16384, kLongestPart = 1 << 30;
  static constexpr int64_t kSamplesPerCell = 64;
  static constexpr int64_t kSectorBytes = 32;
  /// If one wave of blocks would leave many SMs idle, there are this many.
  static constexpr int64_t kWaves = 4;

  TierTraits getTraits() const override {
    return getTraitsFor(Work::Quantile, {"items=8", "items=12", "items=16"});
  }
  Fields getFields(const Variant &variant) const override {
    Fields fields{{&field::kMapping, &field::kSlice}};
    if (variant.mapping.value_or(Mapping::Columns) == Mapping::Columns)
      fields.required.push_back(&field::kWindow);
    return fields;
  }
  SmallVector<Mapping> getMappings() const override {
    return {Mapping::Block, Mapping::Columns};
  }

  llvm::Error verifyFields(const Variant &variant) const override {
    if (variant.window >
        variant.threads.value_or(kMaxThreadsPerBlock) / kWarpSize)
      return llvm::createStringError(
          "a selection needs a warp for each column of its 'window'");
    return SelectionModel::verifyFields(variant);
  }

  std::optional<Size> getParts(const Workload &,
                               const Variant &variant) const override {
    Size length(Size::Unknown::Samples),
        window(Size::Unknown::EntriesPerWindow),
        windows = Size(Size::Unknown::Entries).ceilDiv(window.max(1)).max(1),
        resident = Size(Size::Unknown::SMs) * *variant.blocksPerSM;
    Size waves = windows.exceeds(resident / 8) * (kWaves - 1) + 1;
    return (resident * waves / windows)
        .min(length * window / kShortestPart)
        .max(length.ceilDiv(kLongestPart))
        .max(1);
  }
  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    return CellShape::getMostShared(workload, variant);
  }
  BufferList getScratch(const Workload &workload,
                        const Variant &variant) const override {
    return getCells(workload, variant).getScratch();
  }

  Tiling getTiling(const Planner &planner, Variant &variant) const override {
    const Workload &workload = planner.getWorkload(variant);
    if (variant.mapping == Mapping::Columns)
      variant.window = variant.window.value_or(
          variant.threads.value_or(kMaxThreadsPerBlock) / kWarpSize);
    selectCells(planner, variant);
    const Layout &layout = workload.layout;
    int64_t loads = tuning::kElementsInFlight;
    if (layout.getLeadingSource())
      loads =
          std::min(loads, llvm::divideCeilSigned(tuning::kBytesInFlight,
                                                 layout.pointsPerVector *
                                                     layout.getPointBytes()));
    return {kMaxThreadsPerBlock, 1, loads,
            "the cells take all of an SM's shared memory"};
  }
};

/// Sorts the keys of each entry, and reads off the quantiles.
class SortSelectModel final : public SelectionModel {
public:
  static RadixSortShape getSort(const Workload &workload,
                                const Variant &variant) {
    return {variant,
            Size(Size::Unknown::Entries),
            Size(Size::Unknown::Samples),
            getKeyBits(workload),
            getKeyType(workload),
            /*payload=*/nullptr};
  }

private:
  TierTraits getTraits() const override { return getTraitsFor(Work::Quantile); }
  Fields getFields(const Variant &) const override {
    return {{&field::kMapping, &field::kTileItems, &field::kTiles}};
  }
  SmallVector<Mapping> getMappings() const override { return {Mapping::Block}; }

  llvm::Error verifySupport(const Workload &workload,
                            const Variant &variant) const override {
    if (!workload.needsOnlyKeys)
      return llvm::createStringError(
          "this tier takes no weights and no mask, and gives no places");
    return SelectionModel::verifySupport(workload, variant);
  }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    RadixSortShape sort = getSort(workload, variant);
    return sort.getScatterShared(sort.getItemChoices().back());
  }
  BufferList getScratch(const Workload &workload,
                        const Variant &variant) const override {
    RadixSortShape sort = getSort(workload, variant);
    return sort.getScratch(sort.getPasses().min(2));
  }

  Tiling getTiling(const Planner &planner, Variant &variant) const override {
    RadixSortShape sort = getSort(planner.getWorkload(variant), variant);
    sort.selectTileItems(planner, variant, RadixSortShape::kLargeTileItems);
    variant.setDefault(field::kTiles, Tiles::Large);
    return {RadixSortShape::kThreads,
            sort.getBlocksPerSM(*variant.get(field::kTileItems)),
            RadixSortShape::kLoadsInFlight,
            "a thread for each value of a digit"};
  }
};

/// Sorts the keys by bin. A network then sorts each short bin, and the long
/// ones are cut into cells.
class BinSelectModel final : public SelectionModel {
public:
  /// A network is the fastest for bins of up to so many keys, even for one
  /// fraction.
  static constexpr int64_t kLongestAlwaysSorted = 2048;

  /// The keys of a long bin that one block takes.
  static Size getShare() {
    constexpr int64_t waves = 4, shortestPart = 32768;
    return getSamples()
        .ceilDiv(Size(Size::Unknown::SMs) * waves)
        .max(shortestPart);
  }
  static Size getBins() {
    return Size(Size::Unknown::Entries) * Size(Size::Unknown::QuantileBins);
  }
  static Size getSamples() {
    return Size(Size::Unknown::Entries) * Size(Size::Unknown::Samples);
  }
  static RadixSortShape getSort(const Workload &workload,
                                const Variant &variant) {
    return RadixSortShape::ofBins(variant, getSamples(), getBins(),
                                  getKeyType(workload));
  }

  /// The host cannot know how long the bins are, so this allows for the most
  /// that can be long. Each has room to keep all its keys.
  static CellShape getCells(const Workload &workload, const Variant &variant) {
    constexpr int64_t samplesPerCell = 16;
    Size longBins = getBins().min(getSamples() /
                                  (NetworkShape::getLongestRun(workload) + 1));
    CellShape shape(workload, variant, longBins, getSamples() / longBins.max(1),
                    samplesPerCell,
                    /*window=*/1, longBins + getSamples() / getShare());
    shape.allKept = getSamples();
    return shape;
  }

private:
  TierTraits getTraits() const override { return getTraitsFor(Work::Quantile); }
  Fields getFields(const Variant &) const override {
    return {{&field::kMapping, &field::kSlice, &field::kTileItems},
            {&field::kTiles}};
  }
  SmallVector<Mapping> getMappings() const override { return {Mapping::Block}; }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    return CellShape::getMostShared(workload, variant);
  }
  BufferList getScratch(const Workload &workload,
                        const Variant &variant) const override {
    CellShape cells = getCells(workload, variant);
    RadixSortShape sort = getSort(workload, variant);
    Type i32 = IntegerType::get(workload.getContext(), 32);
    BufferList buffers = cells.getScratch();
    llvm::append_range(buffers, sort.getScratch(sort.getPasses().min(2)));
    buffers.insert(buffers.end(), {{{"offsets"}, i32, getBins() + 1},
                                   {{"listed"}, i32, 2},
                                   {{"long bins"}, i32, cells.entries},
                                   {{"part entries"}, i32, cells.parts},
                                   {{"part starts"}, i32, cells.parts}});
    return buffers;
  }

  Tiling getTiling(const Planner &planner, Variant &variant) const override {
    getSort(planner.getWorkload(variant), variant)
        .selectTileItems(planner, variant, RadixSortShape::kLargestTileItems);
    selectCells(planner, variant);
    return {kMaxThreadsPerBlock, 1, tuning::kElementsInFlight,
            "the cells take all of an SM's shared memory"};
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_SELECT_H
