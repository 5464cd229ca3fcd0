//===- Exchange.h - The model of sending keys to their owners ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_EXCHANGE_H
#define HISTO_LIB_PLANNING_TIERS_EXCHANGE_H

#include "Planning/Parts/Counters.h"
#include "Planning/Parts/EdgeTables.h"
#include "Planning/Parts/MovingWindow.h"
#include "Planning/Tiers/Common/TierModel.h"
#include "Planning/Tuning.h"

namespace mlir::histo {

namespace field {
/// The places that send buffers have for every 100 keys of a round.
inline constexpr Field<> kPlaces{
    {"places", "", [](int64_t n) { return n >= 100 && n <= 200; },
     "from 100 to 200"}};
} // namespace field

/// Its `slice` is the most bins that a block owns, and its `slots` those of the
/// cache for keys that overflow.
class ExchangeModel final : public TierModel {
public:
  /// Keys are shuffled within runs of this many.
  static constexpr int64_t kShuffleBits = 10;
  /// A key group is neighbouring keys with one owner. Their 32-bit counts fill
  /// a memory sector, and as many 16-bit keys fill a vector.
  static constexpr int64_t kKeysPerGroup = 8;
  /// A round's keys are counted so many rounds after they were sent.
  static constexpr int64_t kLag = 2;
  /// A thread asks for places for so many keys before it stores the first.
  static constexpr size_t kKeysInFlight = 4;
  /// A warp looks keys up in the cache while so many lanes meet hot bins.
  static constexpr int64_t kFewestHotLanes = 4;
  /// The signals of two block groups lie in different memory sectors.
  static constexpr int64_t kSignalStride = 8;

  /// The last warp only signals and waits, so that no fence delays the others.
  static int64_t countReaders(const Variant &variant) {
    return variant.threads.value_or(2 * kWarpSize) - kWarpSize;
  }

  /// Each has its own buffers. The groups of an op that only counts share one.
  static SmallVector<Workload::Group> getChannels(const Workload &workload) {
    if (!workload.onlyCounts())
      return workload.groups;
    return {{{getCountTotal(workload.getContext())}, workload.bins}};
  }
  /// The places in all the send buffers of one channel. There are more
  /// than the keys of a round, as the buffers do not fill evenly.
  static int64_t getPlaces(const Workload &workload, const Variant &variant) {
    int64_t keys = countReaders(variant) *
                   variant.items.value_or(workload.layout.pointsPerVector) *
                   (workload.onlyCounts() ? workload.groups.size() : 1);
    return llvm::alignTo(
        keys * variant.get(field::kPlaces).value_or(kFewPlaces) / 100,
        kKeysPerGroup);
  }
  /// The cursors into those. More of them conflict less, but fill less evenly.
  static int64_t getCursors(const Workload &workload, const Variant &variant) {
    return 2 * getMostSlices(workload, variant);
  }
  /// The misses of a round. This few global atomics cost nothing measurable.
  static int64_t getMostMisses(const Workload &workload,
                               const Variant &variant) {
    return getPlaces(workload, variant) / kPlacesPerMiss;
  }
  /// A block group has fewer than twice as many blocks.
  static int64_t getMostSlices(const Workload &workload,
                               const Variant &variant) {
    return std::min(
        std::max(variant.threads.value_or(2 * kWarpSize) / kThreadsPerSlice,
                 getPlaces(workload, variant) / kPlacesPerSlice),
        kMostSlices);
  }

  /// The counters that a block has for a channel, before a spare one.
  static Size getOwnedBins(const Workload &workload, unsigned channel) {
    constexpr int64_t run = 1 << kShuffleBits;
    Size bins = workload.onlyCounts() ? Size(Size::Unknown::AllBins)
                                      : Size(Size::Unknown::Bins, channel);
    return (bins + run - 1).ceilDiv(Size(Size::Unknown::Slices)) +
           kKeysPerGroup;
  }

  /// The types of what is sent with each key: none if the group only counts.
  static SmallVector<Type> getPayload(const Workload::Group &group) {
    if (llvm::all_of(group.totals, std::mem_fn(&Total::isCount)))
      return {};
    return llvm::map_to_vector(group.totals, std::mem_fn(&Total::getStateType));
  }

private:
  /// What a thread sends and loads in one round. With more, registers spill.
  static constexpr int64_t kBytesPerRound = 32, kLoadedBytes = 80;
  /// Explicit edges leave registers for less, and their loads need the L1 cache
  /// that larger buffers would take.
  static constexpr int64_t kBytesWithEdges = 24;
  /// A thread has a bit for each key group that it sends.
  static constexpr int64_t kMostItems = 64;
  /// For 100 keys. With few places, so many keys of flat data overflow that the
  /// warps look for hot bins.
  static constexpr int64_t kFewPlaces = 120, kAmplePlaces = 140;
  static constexpr int64_t kPlacesPerSlice = 140, kPlacesPerMiss = 128;
  static constexpr int64_t kSlots = 2048, kThreadsPerSlice = 8,
                           kMostSlices = 128;
  /// Places in a slice are sent in 16 bits, and one stands for none.
  static constexpr int64_t kMostSlice = 64000;

  Holds getHolds() const override { return Holds::OwnedSlice; }
  int64_t getReaders(const Variant &variant) const override {
    return countReaders(variant);
  }
  Fields getFields(const Variant &) const override {
    return {{&field::kSlice, &field::kSlots},
            {&field::kFollow, &field::kPlaces}};
  }

  TierTraits getTraits() const override {
    TierTraits traits;
    traits.lacksLaunch = field::kLaunch.print(Launch::Plain);
    traits.whyLacksLaunch = "the blocks of an exchange wait for each other, so "
                            "its launch cannot be plain";
    traits.sweep = {1 << 20, /*isUnsliced=*/true, {""}, /*mayBeMissing=*/true};
    return traits;
  }

  llvm::Error verifyFields(const Variant &variant) const override {
    if (variant.threads == kWarpSize)
      return llvm::createStringError("an exchange needs at least 64 'threads'");
    if (variant.items > kMostItems)
      return llvm::createStringError("an exchange's 'items' must be at most " +
                                     Twine(kMostItems));
    if (variant.get(field::kSlice) > kMostSlice)
      return llvm::createStringError("an exchange's 'slice' must be at most " +
                                     Twine(kMostSlice));
    return llvm::Error::success();
  }

  /// Calls `visit` with the group, the number and the vectors of each column of
  /// the send buffers. The keys come first, and then the payload.
  static void forEachColumn(const Workload &workload, const Variant &variant,
                            function_ref<void(size_t, size_t, int64_t)> visit) {
    int64_t vectors = getPlaces(workload, variant) / kKeysPerGroup;
    for (auto [number, group] : llvm::enumerate(getChannels(workload))) {
      visit(number, 0, vectors);
      for (auto [column, type] : llvm::enumerate(getPayload(group)))
        visit(number, column + 1, vectors * getStorageBytes(type) / 2);
    }
  }

  static Type getVector(const Workload &workload) {
    return VectorType::get(4, IntegerType::get(workload.getContext(), 32));
  }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    BufferList buffers;
    forEachColumn(workload, variant,
                  [&](size_t group, size_t column, int64_t vectors) {
                    buffers.push_back({{"send buffers", group, column},
                                       getVector(workload),
                                       vectors,
                                       /*padding=*/0});
                  });
    for (auto [number, group] : llvm::enumerate(getChannels(workload))) {
      // Each lane has a spare cursor, for the samples that are dropped.
      buffers.push_back({{"cursors", number},
                         IntegerType::get(workload.getContext(), 32),
                         getCursors(workload, variant) + kWarpSize});
      buffers.push_back(
          {{"misses", number}, IntegerType::get(workload.getContext(), 32), 2});
      declareCache(buffers, getChannels(workload).size() + number, group.totals,
                   variant.get(field::kSlots).value_or(kMinSlots),
                   /*replicas=*/1);
    }
    for (auto [number, group] : llvm::enumerate(getChannels(workload)))
      declareCounters(buffers, number, group.totals,
                      getOwnedBins(workload, number) + 1);
    return buffers;
  }

  BufferList getScratch(const Workload &workload,
                        const Variant &variant) const override {
    Size remote = Size(Size::Unknown::Blocks) * (2 * kLag);
    BufferList buffers;
    forEachColumn(workload, variant,
                  [&](size_t group, size_t column, int64_t vectors) {
                    buffers.push_back({{"receive buffers", group, column},
                                       getVector(workload),
                                       remote * vectors});
                  });
    buffers.push_back({{"signals"},
                       IntegerType::get(workload.getContext(), 32),
                       Size(Size::Unknown::Blocks) * kSignalStride});
    MovingWindowShape::declareScratch(buffers, workload, variant);
    return buffers;
  }

  /// The bytes that are sent for one point.
  static int64_t getSentBytes(const Workload &workload) {
    int64_t bytes = 0;
    for (const Workload::Group &group : workload.groups)
      bytes += sizeof(uint16_t) +
               (getPayload(group).empty() ? 0 : group.getStateBytes());
    return bytes;
  }

  /// Sets the fields that decide how much room is left for a slice.
  static Variant withRound(const Planner &planner, Variant variant) {
    const Workload &workload = planner.getWorkload(variant);
    int64_t points = workload.layout.pointsPerVector;
    int64_t bytes = workload.tables.empty() ? kBytesPerRound : kBytesWithEdges;
    int64_t items = std::min(bytes / getSentBytes(workload),
                             kLoadedBytes / workload.layout.getPointBytes());
    variant.items = variant.items.value_or(
        std::clamp<int64_t>(items / points, 1, tuning::kElementsInFlight) *
        points);
    variant.blocksPerSM = variant.blocksPerSM.value_or(1);
    // A slice that is given may leave no room for more.
    variant.setDefault(field::kPlaces,
                       variant.get(field::kSlice) ? kFewPlaces : kAmplePlaces);
    variant.setDefault(
        field::kSlots,
        llvm::bit_floor<uint64_t>(std::max<int64_t>(
            (workload.onlyCounts() ? kSlots
                                   : kSlots * 2 / getSentBytes(workload)) /
                *variant.blocksPerSM,
            kMinSlots)));
    if (variant.threads)
      return variant;
    // The send buffers leave most of shared memory to the counters.
    variant.threads = std::max<int64_t>(
        llvm::alignDown(tuning::kRoomyThreads / *variant.blocksPerSM,
                        kWarpSize),
        2 * kWarpSize);
    while (variant.threads > 4 * kWarpSize &&
           *variant.threads * *variant.items * *variant.get(field::kPlaces) /
                   100 * getSentBytes(workload) >
               planner.chip.getSharedBytes(*variant.blocksPerSM) / 5)
      *variant.threads -= 2 * kWarpSize;
    return variant;
  }

  std::optional<TierCost> getCost(const Planner &planner, const Variant &given,
                                  const Rates &rates) const override {
    const Workload &workload = planner.getWorkload(given);
    TierCost cost{rates.update + rates.binning};
    Variant variant = withRound(planner, given);
    int64_t slices = getMostSlices(workload, variant);
    if (planner.chip.sms)
      slices = std::min(slices, *planner.chip.sms * *variant.blocksPerSM *
                                    tuning::kSharingFill / 100);
    cost.mostBins =
        slices *
        std::min(planner.getLargestSlice(withCheapCells(variant)), kMostSlice);
    // With weights it only beats the cache where no bin is hot.
    if (!planner.mayCooperate(variant) || variant.threads == kWarpSize ||
        variant.items > kMostItems || !workload.onlyCounts())
      cost.mostBins = 0;
    return cost;
  }

  void selectLaunch(Planner &planner, const Variant &variant) const override {
    addSharingLaunches(planner, variant, Large::OnlyTogether);
  }

  void selectTiling(Planner &planner, Variant variant) const override {
    variant = withRound(planner, variant);
    planner.add(variant, llvm::formatv("{0} threads of {1} items: long rounds "
                                       "fill the send buffers evenly",
                                       *variant.threads, *variant.items));
  }

  void selectCache(Planner &planner, Variant variant) const override {
    if (variant.launch == Launch::RollCall)
      MovingWindowShape::select(planner, variant);
    addWithSlice(planner, withRound(planner, variant),
                 [](int64_t largest) { return std::min(largest, kMostSlice); });
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_EXCHANGE_H
