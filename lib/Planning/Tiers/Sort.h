//===- Sort.h - The models of the sorts by bin ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_SORT_H
#define HISTO_LIB_PLANNING_TIERS_SORT_H

#include "Planning/Parts/RadixSort.h"
#include "Planning/Tiers/Scan.h"

namespace mlir::histo {

class SortModel : public PlainModel {
protected:
  using Shape = RadixSortShape;

  SmallVector<Mapping> getMappings() const final { return {Mapping::Flat}; }

  llvm::Error verifyFields(const Variant &variant) const final {
    if (variant.threads.value_or(Shape::kThreads) != Shape::kThreads)
      return llvm::createStringError(
          "a sort has 512 'threads', one for each value of a digit");
    if (variant.items > Shape::kLoadsInFlight)
      return llvm::createStringError("a sort has up to 8 'items'");
    return PlainModel::verifyFields(variant);
  }
};

/// One block sorts all the samples, as one tile of `items` for each thread.
class BlockSortModel final : public SortModel {
public:
  static constexpr int64_t kMostItems = 8;

private:
  TierTraits getTraits() const override { return getTraitsFor(Work::Sort); }
  Fields getFields(const Variant &) const override { return {}; }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    return Shape::ofIndices(workload, variant)
        .getScatterShared(variant.items.value_or(1));
  }

  Tiling getTiling(const Planner &planner, Variant &variant) const override {
    bool areFew = planner.getExpectedSamples(variant) <= Shape::kThreads;
    return {Shape::kThreads, 1, areFew ? 1 : kMostItems,
            "the tile holds all the samples"};
  }
};

/// Its `items` are the keys that a thread loads together to count them.
class RadixSortModel final : public SortModel {
public:
  /// The blocks that share the scan of the bins' padding.
  static Size getPaddingParts() {
    constexpr int64_t columnsOfOneBlock = 4096;
    Size columns = Size(Size::Unknown::AllBins) + 1;
    return (ScanModel::countParts(1, columns, ScanModel::kThreads) *
            columns.exceeds(columnsOfOneBlock))
        .max(1);
  }

private:
  TierTraits getTraits() const override {
    return getTraitsFor(Work::Sort, {"", "tile_items=16"});
  }
  Fields getFields(const Variant &) const override {
    return {{&field::kTileItems}, {&field::kTiles}};
  }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    Shape shape = Shape::ofIndices(workload, variant);
    return shape.getScatterShared(shape.getItemChoices().back());
  }

  /// A single pass writes straight to the outputs, padding included.
  BufferList getScratch(const Workload &workload,
                        const Variant &variant) const override {
    Shape shape = Shape::ofIndices(workload, variant);
    Size hasSeveralPasses = shape.getPasses().exceeds(1);
    BufferList buffers = shape.getScratch(hasSeveralPasses * 2);
    Size pads = hasSeveralPasses * Size(Size::Unknown::Alignment).exceeds(1);
    Type i32 = IntegerType::get(workload.getContext(), 32);
    for (StringRef name : {"starts", "paddings"})
      buffers.push_back(
          {{name}, i32, pads * (Size(Size::Unknown::AllBins) + 1)});
    buffers.push_back({{"part sums"}, i32, pads * getPaddingParts()});
    return buffers;
  }

  Tiling getTiling(const Planner &planner, Variant &variant) const override {
    Shape shape = Shape::ofIndices(planner.getWorkload(variant), variant);
    shape.selectTileItems(planner, variant, Shape::kLargestTileItems,
                          variant.blocksPerSM.value_or(1));
    return {Shape::kThreads,
            shape.getBlocksPerSM(*variant.get(field::kTileItems)),
            Shape::kLoadsInFlight, "a thread for each value of a digit"};
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_SORT_H
