//===- FindBins.cpp - Where each sorted bin starts ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/Scan.h"
#include "GPU/Tiers/Sort/RadixSort.h"

using namespace mlir;
using namespace mlir::histo;

/// A warp's last lane only finds where the bin before it ends.
static constexpr int64_t kBinsPerStep = kWarpSize - 1;

void histo::findBins(Launcher &launcher, const SortedItems &sorted, Expr bins,
                     function_ref<void(Expr, Expr, Expr)> use) {
  Emitter &e = launcher.e;
  Type i32 = e.getI32Type();
  auto search = [&](Expr bin, Expr first, Expr end) {
    return e.bisect(first, end, [&](Expr place) {
      return sorted.keys.load(place) < bin.to(i32);
    });
  };
  Expr steps =
           bins.ceilDiv(RadixSortShape::kSearchesInParallel).min(kBinsPerStep),
       binsPerWarp = steps * kBinsPerStep;
  Expr threads = (bins + 1).ceilDiv(binsPerWarp) * kWarpSize;
  launcher.forEach("find_bins", threads, [&](Kernel &kernel, Expr thread) {
    auto fromLane = [&](Expr value, Expr lane) {
      return readLane(kernel, value, lane.to(i32) % kWarpSize);
    };
    Expr lane = thread % kWarpSize, first = thread / kWarpSize * binsPerWarp,
         kept = sorted.kept.load(e.index(0));
    // One load by the whole warp takes the place of five in a row.
    auto searchTogether = [&](Expr bin, Expr low, Expr high) {
      auto getPlace = [&](Expr probe) {
        return (low + probe.to(i32) * (high - low).ceilDiv(kWarpSize))
            .min(high);
      };
      Expr probed = e.valueIf(
               getPlace(lane) < high,
               [&] { return sorted.keys.load(getPlace(lane)); }, e.i32(-1)),
           probe = e.i32(0);
      for (int64_t distance = kWarpSize / 2; distance != 0; distance /= 2)
        probe = (fromLane(probed, probe + distance) < bin.to(i32))
                    .select(probe + distance, probe);
      return search(bin, getPlace(probe), getPlace(probe + 1));
    };
    // Each lane first finds where the step of its own number starts.
    Variable bracket = e.variable((lane == 0).select(e.i32(0), kept));
    e.when(steps > 1, [&] {
      bracket.set(
          search(first + lane.min(steps) * kBinsPerStep, e.i32(0), kept));
    });
    e.loop(0, steps, 1, [&](Expr step) {
      Expr bin = first + step * kBinsPerStep + lane,
           low = fromLane(bracket.get(), step);
      Expr start = searchTogether(bin, low, fromLane(bracket.get(), step + 1));
      Expr count = fromLane(start, lane + 1) - start,
           isOwn = lane < kBinsPerStep;
      e.when(isOwn & (bin <= bins), [&] { use(bin, start, count); });
    });
  });
}
