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

#include "GPU/Tiers/Scan/Scan.h"
#include "GPU/Tiers/Sort/RadixSort.h"
#include "Planning/Tiers/Sort.h"

using namespace mlir;
using namespace mlir::histo;

/// The same as `findBins`, and it writes the counts.
static void
countBins(Launcher &launcher, const Sorting &sorting, const SortedItems &sorted,
          function_ref<void(Expr bin, Expr start, Expr count)> use) {
  findBins(
      launcher, sorted, sorting.bins, [&](Expr bin, Expr start, Expr count) {
        launcher.e.when(bin < sorting.bins,
                        [&] { storeIfWanted(sorting.counts, bin, count); });
        use(bin, start, count);
      });
}

/// Moves each bin up by the padding of those before it.
static void spreadBins(Launcher &launcher, const Sorting &sorting,
                       const SortedItems &sorted) {
  Emitter &e = launcher.e;
  Array starts = launcher.getScratch({"starts"}),
        paddings = launcher.getScratch({"paddings"});
  countBins(launcher, sorting, sorted, [&](Expr bin, Expr start, Expr count) {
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
  for (const std::optional<RowMajor> &output :
       {sorting.order, sorting.tileBins})
    if (output)
      launcher.forEach(
          "fill_padding", output->columns,
          [&](Kernel &, Expr place) { output->store(place, e.i32(-1)); });
  Expr most = sorting.samples.max(columns);
  launcher.forEach("spread_bins", most, [&](Kernel &, Expr i) {
    e.when(i <= sorting.bins, [&] {
      Expr start = starts.load(i);
      storeIfWanted(sorting.offsets, i, start + moves.load(i));
    });
    e.when(i < sorted.kept.load(e.index(0)).to(i.getType()), [&] {
      Expr bin = sorted.keys.load(i), place = moves.load(bin),
           sample = sorted.payloads.load(i);
      place = place + i.to(place.getType());
      storeIfWanted(sorting.order, place, sample);
      storeIfWanted(sorting.position, sample, place);
      // A tile always starts with a sample.
      Expr align = sorting.align.to(place.getType());
      if (sorting.tileBins)
        e.when(place % align == 0,
               [&] { sorting.tileBins->store(place / align, bin); });
    });
  });
}

static void emitRadixSort(Launcher &launcher) {
  Emitter &e = launcher.e;
  const Sorting &sorting = *launcher.call.host.sorting;
  RadixSort sort(launcher);
  SortedItems sorted = sort.sort();
  auto findOffsets = [&] {
    if (sorting.counts || sorting.offsets)
      countBins(launcher, sorting, sorted, [&](Expr bin, Expr start, Expr) {
        storeIfWanted(sorting.offsets, bin, start);
      });
    if (sorting.tileBins)
      launcher.forEach(
          "copy_bins", sorting.tileBins->columns, [&](Kernel &, Expr i) {
            Expr isSample = i < sorted.kept.load(e.index(0)).to(i.getType());
            sorting.tileBins->store(
                i,
                e.valueIf(
                    isSample, [&] { return sorted.keys.load(i); }, e.i32(-1)));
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
