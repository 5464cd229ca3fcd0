//===- TierModel.h - What the planner knows of a tier -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_COMMON_TIERMODEL_H
#define HISTO_LIB_PLANNING_TIERS_COMMON_TIERMODEL_H

#include "Planning/Buffer.h"
#include "Planning/Planner.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::histo {

/// Seconds for one sample, from the tuning, fitted to an op.
struct Rates {
  /// The bytes of the ids that the tuning was measured on.
  static constexpr double kIdBytes = 4;

  /// To update the sample's totals, in the tier whose cost is asked for.
  double update;
  /// To load it and find its bins; and the same if a block has a copy of the
  /// explicit edges that it needs.
  double binning, ownEdges;
  /// To read one byte from memory, and one that a neighbouring block has read.
  double memoryByte, cachedByte;
};

struct TierCost {
  /// Of one pass over a sample.
  double seconds;
  /// The bins that one pass counts.
  int64_t binsPerPass = kMaxBins;
  int64_t mostBins = kMaxBins;
};

/// A tier, as the planner sees it. In each function, a field that the variant
/// does not yet set counts as its cheapest value.
class TierModel {
public:
  /// Which bins a block has counters for in shared memory, all through a call.
  enum class Holds {
    AllBins,
    /// It reads the same samples as the blocks that hold the other slices.
    Slice,
    /// It reads its own samples, and is sent those of its slice.
    OwnedSlice,
    Neither
  };

  /// Its own fields, beside those that every tier has.
  struct Fields {
    SmallVector<const FieldInfo *> required, optional = {};

    bool contains(const FieldInfo &field) const {
      return llvm::is_contained(required, &field) ||
             llvm::is_contained(optional, &field);
    }
  };

  virtual ~TierModel() = default;

  // What it is, and what it supports.

  virtual Holds getHolds() const { return Holds::Neither; }
  bool hasSlices() const {
    return getHolds() == Holds::Slice || getHolds() == Holds::OwnedSlice;
  }
  /// The first so many threads of a block read the input.
  virtual int64_t getReaders(const Variant &variant) const {
    return *variant.threads;
  }
  virtual Fields getFields(const Variant &variant) const = 0;
  virtual TierTraits getTraits() const { return {}; }
  /// These return an error for what the traits cannot rule out.
  virtual llvm::Error verifyFields(const Variant &variant) const {
    return llvm::Error::success();
  }
  virtual llvm::Error verifySupport(const Workload &workload,
                                    const Variant &variant) const {
    return llvm::Error::success();
  }

  // Its memory.

  virtual BufferList getShared(const Workload &workload,
                               const Variant &variant) const {
    return {};
  }
  virtual BufferList getScratch(const Workload &workload,
                                const Variant &variant) const {
    return {};
  }
  /// Whether its scratch memory is `getPrivateCopies`.
  virtual bool hasPrivateCopies(const Variant &variant) const { return false; }

  /// The blocks that share the samples of an entry, if the device has room. By
  /// default, enough for each thread to have one load.
  virtual std::optional<Size> getParts(const Workload &workload,
                                       const Variant &variant) const {
    return std::nullopt;
  }

  /// The most entries that a block takes, if each call chooses fewer than the
  /// variant's `window`.
  virtual std::optional<Size> getWindow(const Workload &workload,
                                        const Variant &variant) const {
    return std::nullopt;
  }

  /// Empty if the dispatch policy does not weigh it against other tiers.
  virtual std::optional<TierCost> getCost(const Planner &planner,
                                          const Variant &variant,
                                          const Rates &rates) const {
    return std::nullopt;
  }

  // One for each select pass. Each adds the variants that replace `variant`.

  /// By default, `addSharingLaunches` for blocks that are independent.
  virtual void selectLaunch(Planner &planner, const Variant &variant) const;
  /// By default, large persistent blocks.
  virtual void selectTiling(Planner &planner, Variant variant) const;
  /// By default, only the fields for explicit edges.
  virtual void selectCache(Planner &planner, Variant variant) const;

protected:
  /// How a tier can take every SM, for a large input.
  enum class Large {
    /// Blocks that flush few counters, in two waves.
    InWaves,
    /// The same, unless a co-residency check is possible.
    BestTogether,
    /// Its blocks wait for each other.
    OnlyTogether
  };
  /// Adds launches that do not wait for the kernel of another stream: one that
  /// leaves room for it, and others for large inputs.
  static void addSharingLaunches(Planner &planner, const Variant &variant,
                                 Large large);

  /// The steps of the default tiling. They keep a field that is set.
  static void selectThreads(Planner &planner, Variant &variant);
  static void selectBlocksPerSM(Planner &planner, Variant &variant);
  static void selectItems(Planner &planner, Variant &variant,
                          int64_t bytesInFlight);

  /// Adds `variant` with what `shrink` makes of the largest slice that fits.
  static void addWithSlice(Planner &planner, Variant variant,
                           function_ref<int64_t(int64_t)> shrink);
};

ArrayRef<Tier> getTiers();
const TierModel &getModel(Tier tier);
/// With its name.
const TierTraits &getTraits(Tier tier);

/// Whether `tier` is for ops of the kind of `op`, which may be a named one.
bool isTierOf(Operation *op, Tier tier);
/// Whether `tier` can run such an op with the fields that `forced` sets.
bool canFollow(Operation *op, Tier tier, Variant forced);

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_COMMON_TIERMODEL_H
