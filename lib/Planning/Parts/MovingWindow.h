//===- MovingWindow.h - Plan for ids that come in order ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_PARTS_MOVINGWINDOW_H
#define HISTO_LIB_PLANNING_PARTS_MOVINGWINDOW_H

#include "Planning/Parts/Counters.h"
#include "Planning/Planner.h"
#include "Planning/Tuning.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::histo {

namespace field {
/// The bins of each group in a window that follows ordered ids.
inline constexpr Field<> kFollow{{"follow", "",
                                  [](int64_t n) {
                                    return llvm::isPowerOf2_64(n) &&
                                           n >= kWarpSize && fitsSomeChip(n);
                                  },
                                  "a power of two, from 32 to 1048576"}};
} // namespace field

/// Before a tier for many bins starts, each block counts in a window of
/// neighbouring bins, for as long as its samples stay close together.
struct MovingWindowShape {
  /// A round fits the window if at most one in so many samples lies outside.
  /// Those then cost less than reading the round.
  static constexpr int64_t kSamplesPerMiss = 32;
  /// The cache for those, which only has to catch hot bins.
  static constexpr int64_t kSlots = 1024;
  /// The window is centred on the median of so many bins that missed it.
  static constexpr int64_t kProbes = 3;
  /// With fewer loads for each thread, a block would lose too much by trying.
  static constexpr int64_t kFewestVectors = 8;
  /// What a block loads in a round. With less, the barrier leaves memory idle;
  /// but merging weights leaves no registers for as much.
  static constexpr int64_t kRoundBytes = 72 << 10,
                           kWeightedRoundBytes = 24 << 10;
  /// A larger window would only take longer to flush.
  static constexpr int64_t kMostBins = 32768;

  /// The samples of each input that a thread takes in one round.
  static int64_t getItems(const Workload &workload, const Variant &variant) {
    int64_t points = workload.layout.pointsPerVector;
    int64_t vectors =
        (workload.onlyCounts() ? kRoundBytes : kWeightedRoundBytes) /
        (*variant.threads * points * workload.layout.getPointBytes());
    return std::clamp<int64_t>(vectors, 1, tuning::kElementsInFlight) * points;
  }

  /// It takes the place of the tier's shared memory, until the tier starts.
  static BufferList getShared(const Workload &workload, int64_t bins) {
    Type i32 = IntegerType::get(workload.getContext(), 32);
    size_t groups = workload.groups.size();
    BufferList buffers{{{"misses"}, i32, 2}};
    for (auto [number, group] : llvm::enumerate(workload.groups)) {
      buffers.push_back({{"probes", number}, i32, kProbes});
      // A spare run of counters takes the samples outside.
      declareCounters(buffers, number, group.totals, bins + kWarpSize);
      declareCache(buffers, groups + number, group.totals, kSlots,
                   /*replicas=*/1);
    }
    return buffers;
  }

  static int64_t getSharedBytes(const Workload &workload, int64_t bins) {
    return *sumBytes(getShared(workload, bins)).evaluate(nullptr);
  }

  /// For a tier whose blocks depend on each other: where each one "stopped",
  /// and the "most left" of any, which is 0 until one stops early.
  static void declareScratch(BufferList &buffers, const Workload &workload,
                             const Variant &variant) {
    if (!variant.get(field::kFollow))
      return;
    Type i32 = IntegerType::get(workload.getContext(), 32);
    buffers.push_back({{"stopped"}, i32, Size(Size::Unknown::Blocks)});
    buffers.push_back({{"most left"}, i32, 1});
  }

  /// Gives `variant` the largest window that fits, if it can have one. The
  /// tables over explicit edges would be in its way.
  static void select(Planner &planner, Variant &variant) {
    const Workload &workload = planner.getWorkload(variant);
    int64_t bins = kMostBins;
    while (bins >= kSlots &&
           getSharedBytes(workload, bins) >
               planner.chip.getSharedBytes(*variant.blocksPerSM))
      bins /= 2;
    if (bins >= kSlots && workload.tables.empty())
      planner.choose(variant, field::kFollow, bins,
                     llvm::formatv("follow {0}: ids that come in order are "
                                   "counted in a window of so many bins",
                                   bins));
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_PARTS_MOVINGWINDOW_H
