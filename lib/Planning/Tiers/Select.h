//===- Select.h - The models of radix select --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_SELECT_H
#define HISTO_LIB_PLANNING_TIERS_SELECT_H

#include "Planning/Parts/Counters.h"
#include "Planning/Tiers/Common/PlainModel.h"

namespace mlir::histo {

/// A quantile is found by counting the digits of keys, from the top. A key has
/// a sample's bits, changed so that unsigned integers order as the samples do.
class SelectionModel : public PlainModel {
public:
  static int64_t getKeyBits(const Workload &workload) {
    return 8 * getStorageBytes(workload.sampleType);
  }

  /// For the minimum of a key or an index over a block.
  static Buffer getWarpMinima(const Workload &workload,
                              const Variant &variant) {
    return {{"least"},
            IntegerType::get(workload.getContext(), 64),
            variant.threads.value_or(kWarpSize) / kWarpSize};
  }

protected:
  Fields getFields(const Variant &) const final { return {{&field::kMapping}}; }

  llvm::Error verifyFields(const Variant &variant) const final {
    if (!llvm::isPowerOf2_64(variant.threads.value_or(1)))
      return llvm::createStringError(
          "a selection's 'threads' must be a power of two");
    return PlainModel::verifyFields(variant);
  }
};

/// A thread, a warp or a block finds each quantile, in one launch.
class SelectModel final : public SelectionModel {
public:
  /// A thread scans this many vectors of counters, which sets a digit's width.
  static constexpr int64_t kVectors = 2, kVectorSize = 4;
  /// What the thread that finds the rank tells the others: its digit, the rank
  /// among the keys that have that digit, and their number.
  static constexpr int64_t kFindings = 3;

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    if (variant.mapping == Mapping::Thread)
      return {};
    Type i32 = IntegerType::get(workload.getContext(), 32);
    int64_t threads = variant.threads.value_or(kWarpSize),
            warps = threads / kWarpSize;
    return {{{"counts"}, VectorType::get(kVectorSize, i32), threads * kVectors},
            getWarpMinima(workload, variant),
            {{"sums"}, i32, warps},
            {{"findings"}, i32, warps * kFindings}};
  }

private:
  TierTraits getTraits() const override {
    return getTraitsFor(Work::Quantile, {"mapping=block"}, /*points=*/1 << 18);
  }
  SmallVector<Mapping> getMappings() const override {
    return {Mapping::Thread, Mapping::Warp, Mapping::Block};
  }

  Tiling getTiling(const Planner &, Variant &) const override {
    return {256, 4, tuning::kElementsInFlight,
            "small blocks hide each other's barriers"};
  }
};

/// Many blocks share each entry, with launches for each digit. A *job* is one
/// quantile of one entry.
class GridSelectModel final : public SelectionModel {
public:
  /// With 13 bits, only NaN has the last top digit of any float.
  static constexpr int64_t kTopBits = 13, kDigitBits = 11,
                           kDigits = 1 << kDigitBits;
  /// The block that picks a job's digit.
  static constexpr int64_t kPickThreads = 512;
  /// For the keys that a block has kept.
  static constexpr int64_t kKeptLoadsInFlight = 4;

  static int64_t getTopBits(const Workload &workload) {
    return std::min(getKeyBits(workload), kTopBits);
  }
  /// The counters of the top digit. One more follows them, for dropped samples.
  static int64_t getTopDigits(const Workload &workload) {
    return std::max(int64_t{1} << getTopBits(workload), kPickThreads);
  }

  /// The keys that a block can keep for the passes after the second.
  static Size getMostKept(const Workload &workload, const Variant &variant) {
    if (getKeyBits(workload) <= kTopBits + kDigitBits)
      return 0;
    Size bytes = (Size(Size::Unknown::FreeScratch) / 4).min(kMostKeptBytes);
    return (getShare(variant) / kSamplesPerKept)
        .min(bytes / getStorageBytes(getKeyType(workload)) /
             (getJobs() * countParts(variant)).max(1));
  }

  static BufferList getTopShared(const Workload &workload) {
    return getDigitCounters(workload.getContext(), getTopDigits(workload) + 1);
  }
  static BufferList getNextShared(const Workload &workload,
                                  const Variant &variant) {
    BufferList buffers{
        getWarpMinima(workload, variant),
        {{"low bits"}, getKeyType(workload), kDigits},
        {{"cursor"}, IntegerType::get(workload.getContext(), 32), 1}};
    declareCounters(buffers, /*group=*/0, getCountTotal(workload.getContext()),
                    kDigits);
    return buffers;
  }

private:
  /// The fewest and the most samples that a block takes.
  static constexpr int64_t kShortestPart = 8192, kLongestPart = 1 << 30;
  /// A block can keep one key in so many, and all blocks so many bytes.
  static constexpr int64_t kSamplesPerKept = 8, kMostKeptBytes = 64 << 20;

  static Type getKeyType(const Workload &workload) {
    return IntegerType::get(workload.getContext(),
                            std::max<int64_t>(getKeyBits(workload), 32));
  }
  static Size getJobs() {
    return Size(Size::Unknown::Entries) * Size(Size::Unknown::AllBins);
  }
  /// The samples of a part, if one wave of blocks reads them all.
  static Size getShare(const Variant &variant) {
    Size parts = (Size(Size::Unknown::SMs) * *variant.blocksPerSM /
                  Size(Size::Unknown::Entries).max(1))
                     .max(1);
    return Size(Size::Unknown::Samples)
        .ceilDiv(parts)
        .max(kShortestPart)
        .min(kLongestPart);
  }
  static Size countParts(const Variant &variant) {
    return Size(Size::Unknown::Samples).ceilDiv(getShare(variant)).max(1);
  }

  TierTraits getTraits() const override {
    return getTraitsFor(Work::Quantile, {"items=8", "items=12", "items=16"});
  }
  SmallVector<Mapping> getMappings() const override { return {Mapping::Block}; }
  std::optional<Size> getParts(const Workload &,
                               const Variant &variant) const override {
    return countParts(variant);
  }
  BufferList getShared(const Workload &workload,
                       const Variant &) const override {
    return getTopShared(workload);
  }

  BufferList getScratch(const Workload &workload,
                        const Variant &variant) const override {
    Builder b(workload.getContext());
    Type i32 = b.getI32Type(), i64 = b.getI64Type(), key = getKeyType(workload);
    Size jobs = getJobs(), blocks = jobs * countParts(variant),
         digits = jobs * (getKeyBits(workload) > kTopBits ? kDigits : 0);
    return {{{"top counts"},
             i64,
             Size(Size::Unknown::Entries) * (getTopDigits(workload) + 1)},
            {{"counts"}, i64, digits},
            {{"low bits"}, key, digits},
            {{"prefixes"}, key, jobs},
            {{"ranks"}, i64, jobs},
            {{"next keys"}, key, jobs},
            {{"are known"}, i32, jobs},
            {{"kept counts"}, i32, blocks},
            {{"kept keys"}, key, blocks * getMostKept(workload, variant)}};
  }

  Tiling getTiling(const Planner &planner, Variant &variant) const override {
    const Layout &layout = planner.getWorkload(variant).layout;
    int64_t loads = tuning::kElementsInFlight;
    if (layout.getLeadingSource())
      loads =
          std::min(loads, llvm::divideCeilSigned(tuning::kBytesInFlight,
                                                 layout.pointsPerVector *
                                                     layout.getPointBytes()));
    return {512, 2, loads,
            "enough loads in flight to hide the latency of memory"};
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_SELECT_H
