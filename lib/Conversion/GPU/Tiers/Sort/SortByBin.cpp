//===- SortByBin.cpp - The sort tiers -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// If the bins are one digit, its pass gives every output. Otherwise a search of
// the sorted bins finds where each starts, and any padding is put in last.
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/Scan.h"
#include "GPU/Tiers/Scan/Scan.h"
#include "GPU/Tiers/Sort/RadixSort.h"
#include "Planning/Tiers/Sort.h"

using namespace mlir;
using namespace mlir::histo;

/// A warp's last lane only finds where the bin before it ends.
static constexpr int64_t kBinsPerStep = kWarpSize - 1;

/// The first place from `first` to `end` that has at least that bin.
static Expr search(Emitter &e, const SortedIds &sorted, Expr bin, Expr first,
                   Expr end) {
  Variable low = e.variable(first), high = e.variable(end);
  auto halve = [&] {
    Expr middle = (low.get() + high.get()) / 2;
    Expr isBefore = sorted.bins.load(middle) < bin.to(e.getI32Type());
    low.set(isBefore.select(middle + 1, low.get()));
    high.set(isBefore.select(high.get(), middle));
  };
  e.loopWhile([&] { return low.get() < high.get(); }, halve);
  return low.get();
}

/// Calls `use` in a kernel, for each bin and for one more, which is empty.
static void findBins(Launcher &launcher, const Sorting &sorting,
                     const SortedIds &sorted,
                     function_ref<void(Expr bin, Expr start, Expr count)> use) {
  Emitter &e = launcher.e;
  Expr steps = sorting.bins.ceilDiv(RadixSortModel::kSearchesInParallel)
                   .min(kBinsPerStep),
       binsPerWarp = steps * kBinsPerStep;
  Expr threads = (sorting.bins + 1).ceilDiv(binsPerWarp) * kWarpSize;
  launcher.forEach("find_bins", threads, [&](Kernel &, Expr thread) {
    auto readLane = [&](Expr value, Expr lane) {
      return shuffle(e, value, lane.to(e.getI32Type()) % kWarpSize, e.i32(-1));
    };
    Expr lane = thread % kWarpSize, first = thread / kWarpSize * binsPerWarp,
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
static void spreadBins(Launcher &launcher, const Sorting &sorting,
                       const SortedIds &sorted) {
  Emitter &e = launcher.e;
  Array starts = launcher.getScratch({"starts"}),
        paddings = launcher.getScratch({"paddings"});
  findBins(launcher, sorting, sorted, [&](Expr bin, Expr start, Expr count) {
    starts.store(bin, start);
    paddings.store(bin,
                   count.roundUp(sorting.align.to(e.getI32Type())) - count);
  });
  // The scan leaves how far each bin moves.
  Array moves = paddings;
  Expr columns = sorting.bins + 1;
  auto read = [&](Kernel &, Expr, Expr bin) {
    return e.valueIf(
        bin < columns, [&] { return paddings.load(bin); }, e.i32(0));
  };
  auto write = [&](Expr, Expr bin, Expr before, Expr) {
    moves.store(bin, before);
  };
  scanInBlocks(launcher, "scan_padding", ScanModel::kThreads,
               {e.getI32Type(), e.index(1), columns, read, write},
               launcher.compute(RadixSortModel::getPaddingParts()),
               launcher.getScratch({"part sums"}));
  if (sorting.order)
    launcher.forEach(
        "clear_order", sorting.order->columns,
        [&](Kernel &, Expr place) { sorting.order->store(place, e.i32(-1)); });
  Expr most = sorting.samples.max(columns);
  launcher.forEach("spread_bins", most, [&](Kernel &, Expr i) {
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

static void emitRadixSort(Launcher &launcher) {
  Emitter &e = launcher.e;
  const Sorting &sorting = *launcher.call.host.sorting;
  RadixSort sort(launcher);
  SortedIds sorted = sort.sort();
  auto findOffsets = [&] {
    if (sorting.counts || sorting.offsets)
      findBins(launcher, sorting, sorted, [&](Expr bin, Expr start, Expr) {
        storeIfWanted(sorting.offsets, bin, start);
      });
  };
  e.when(sort.passes > 1, [&] {
    e.when(sorting.align == 1, findOffsets,
           [&] { spreadBins(launcher, sorting, sorted); });
  });
}

template <>
TierEmitter histo::getEmitter<Tier::RadixSort>() {
  return {nullptr, nullptr, emitRadixSort};
}

static LaunchNeeds getBlockSortNeeds(const Call &call) {
  return {
      {requireAtMost(call.host.bins, RadixSortShape::kDigits, "bins"),
       requireAtMost(call.input.samples,
                     *call.variant.threads * *call.variant.items, "samples"),
       {call.input.samples != 0, "there are no samples"}}};
}

template <>
TierEmitter histo::getEmitter<Tier::BlockSort>() {
  return {nullptr, getBlockSortNeeds, [](Launcher &launcher) {
            RadixSort(launcher).sortInBlock(*launcher.variant.items);
          }};
}
