//===- SortByBin.cpp - The launches of histo.sort_by_bin ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// If the bins are one digit, its pass gives every output. Otherwise a search of
// the sorted bins finds where each starts, and any padding is put in last.
//
//===----------------------------------------------------------------------===//

#include "Common/IndexSpace.h"
#include "GPU/AfterCount/RadixSort.h"
#include "GPU/Device/Scan.h"
#include "histo/IR/Chips.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;

/// A warp's last lane only finds where the bin before it ends.
static constexpr int64_t kBinsPerStep = kWarpSize - 1;
/// So many bins fill the device. With more, a warp takes several steps, whose
/// searches are short.
static constexpr int64_t kBinsInParallel = 1 << 18;

/// The first place from `first` to `end` that has at least that bin.
static Expr search(Emitter &e, const SortedIds &sorted, Expr bin, Expr first,
                   Expr end) {
  Variable low = e.variable(first), high = e.variable(end);
  e.loopWhile([&] { return low.get() < high.get(); },
              [&] {
                Expr middle = (low.get() + high.get()) / 2,
                     isBefore =
                         sorted.bins.load(middle) < bin.to(e.getI32Type());
                low.set(isBefore.select(middle + 1, low.get()));
                high.set(isBefore.select(high.get(), middle));
              });
  return low.get();
}

/// Calls `use` in a kernel, for each bin and for one more, which is empty.
static void findBins(Launches &launches, const Sorting &sorting,
                     const SortedIds &sorted,
                     function_ref<void(Expr bin, Expr start, Expr count)> use) {
  Emitter &e = launches.e;
  Expr steps = sorting.bins.ceilDiv(kBinsInParallel).min(kBinsPerStep),
       binsPerWarp = steps * kBinsPerStep;
  launches.forEach(
      "find_bins", (sorting.bins + 1).ceilDiv(binsPerWarp) * kWarpSize,
      [&](Expr thread) {
        auto readLane = [&](Expr value, Expr lane) {
          return shuffle(e, value, lane.to(e.getI32Type()) % kWarpSize,
                         e.i32(-1));
        };
        Expr lane = thread % kWarpSize,
             first = thread / kWarpSize * binsPerWarp,
             kept = sorted.kept.load(e.index(0));
        // Each lane first finds where the step of its own number starts.
        Variable bracket = e.variable((lane == 0).select(e.i32(0), kept));
        e.when(steps > 1, [&] {
          bracket.set(search(e, sorted, first + lane.min(steps) * kBinsPerStep,
                             e.i32(0), kept));
        });
        e.loop(0, steps, 1, [&](Expr step) {
          Expr bin = first + step * kBinsPerStep + lane,
               low = readLane(bracket.get(), step);
          Expr start =
              search(e, sorted, bin, low, readLane(bracket.get(), step + 1));
          Expr count = readLane(start, lane + 1) - start,
               isOwn = lane < kBinsPerStep;
          e.when(isOwn & (bin <= sorting.bins), [&] {
            e.when(bin < sorting.bins,
                   [&] { storeIfWanted(sorting.counts, bin, count); });
            use(bin, start, count);
          });
        });
      });
}

/// Moves each bin up by the padding of those before it.
static void spreadBins(Launches &launches, const Sorting &sorting,
                       const SortedIds &sorted, ArrayRef<Array> rooms) {
  Emitter &e = launches.e;
  Array starts = rooms[0], paddings = rooms[1], moves = rooms[2];
  findBins(launches, sorting, sorted, [&](Expr bin, Expr start, Expr count) {
    starts.store(bin, start);
    paddings.store(bin,
                   count.roundUp(sorting.align.to(e.getI32Type())) - count);
  });
  auto scan = ScanOp::create(e, Type(), paddings, moves, /*exclusive=*/true);
  emitOnGpu(scan, launches);
  scan.erase();
  if (sorting.order)
    launches.forEach("clear_order", sorting.order->columns, [&](Expr place) {
      sorting.order->store(place, e.i32(-1));
    });
  launches.forEach(
      "spread_bins", sorting.samples.max(sorting.bins + 1), [&](Expr i) {
        e.when(i <= sorting.bins, [&] {
          Expr start = starts.load(i);
          storeIfWanted(sorting.offsets, i, start + moves.load(i));
        });
        e.when(i < sorted.kept.load(e.index(0)).to(i.getType()), [&] {
          Expr place = moves.load(sorted.bins.load(i)),
               sample = sorted.indices.load(i);
          place = place + i.to(place.getType());
          storeIfWanted(sorting.order, place, sample);
          storeIfWanted(sorting.position, sample, place);
        });
      });
}

static void finishManyBins(Launches &launches, const Sorting &sorting,
                           const SortedIds &sorted) {
  Emitter &e = launches.e;
  auto findOffsets = [&] {
    if (sorting.counts || sorting.offsets)
      findBins(launches, sorting, sorted, [&](Expr bin, Expr start, Expr) {
        storeIfWanted(sorting.offsets, bin, start);
      });
  };
  e.when(sorting.align == 1, findOffsets, [&] {
    launches.withRooms(SmallVector<Room>(3, {e.getI32Type(), sorting.bins + 1}),
                       "padding the bins", [&](ArrayRef<Array> rooms) {
                         spreadBins(launches, sorting, sorted, rooms);
                       });
  });
}

void histo::emitOnGpu(SortByBinOp op, Launches &launches) {
  Emitter &e = launches.e;
  Sorting sorting(e, op);
  RadixSort sort(launches, sorting.ids, sorting.bins, &sorting);
  auto sortInTiles = [&](bool areSmall) {
    sort.sort(e.boolean(areSmall), [&](const SortedIds &sorted) {
      e.when(sort.passes > 1,
             [&] { finishManyBins(launches, sorting, sorted); });
    });
  };
  requireArguments(e, sorting.requirements, [&] {
    launches.choose(
        {{"block",
          "one block sorts all the samples, in one launch",
          {{sort.passes == 1,
            llvm::formatv("there are over {0} bins", RadixSort::kMostDigits)},
           {sorting.samples - 1 < RadixSort::kBlockSamples,
            llvm::formatv("there are no samples, or over {0}",
                          RadixSort::kBlockSamples)}},
          {},
          [&] { sort.sortInBlock(); }},
         {"small_tiles",
          "a pass for each 9 bits of the bins, in tiles that spread few "
          "samples over the SMs",
          {},
          {{sort.hasFewSamples(), "large tiles fill the device"}},
          [&] { sortInTiles(true); }},
         {"large_tiles",
          "a pass for each 9 bits of the bins, in tiles that write long runs",
          {},
          {},
          [&] { sortInTiles(false); }}},
        getForcedPlan(op));
  });
}
