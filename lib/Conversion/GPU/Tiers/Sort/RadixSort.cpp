//===- RadixSort.cpp - A stable sort of ids, a digit at a time ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A pass sorts by one digit, the lowest first. Each block has a tile of the
// input:
//
//   count:    table[digit][tile] = the tile's samples with that digit
//   scan:     running sums along the tiles, unless they are few
//   scatter:  move each sample to its place
//
// The tiers' TileSort takes its places from atomics, and so is not stable.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Sort/RadixSort.h"

#include "GPU/Combiner/SharedCounters.h"
#include "GPU/Device/Scan.h"
#include "GPU/Tiers/Scan/Scan.h"
#include "GPU/Tiers/Sort/Pass.h"
#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

using Shape = RadixSortShape;

static constexpr int64_t kThreads = Shape::kThreads, kDigits = Shape::kDigits;

RadixSort::RadixSort(Launcher &launcher, const Shape &shape,
                     ItemReader readItem)
    : passes(launcher.compute(shape.getPasses())), launcher(launcher),
      e(launcher.e), shape(shape), readItem(readItem),
      samples(launcher.compute(shape.samples)),
      bins(launcher.compute(shape.bins)),
      outputs(launcher.call.host.sorting ? &*launcher.call.host.sorting
                                         : nullptr) {}

RadixSort::RadixSort(Launcher &launcher)
    : RadixSort(launcher,
                Shape::ofIndices(launcher.call.workload, launcher.variant),
                nullptr) {}

Expr RadixSort::countSamples(const Pass &pass) const {
  return pass.source ? pass.source->kept.load(e.index(0)).to(e.getIndexType())
                     : samples;
}

Expr RadixSort::readKey(Kernel &kernel, const Pass &pass, Expr sample) const {
  return pass.source ? pass.source->bins.load(sample) : readBin(kernel, sample);
}

/// For the kernels after the first.
Expr RadixSort::mustSort() const {
  return Value(isUnsorted) ? isUnsorted.load(e.index(0)) != 0 : e.boolean(true);
}

Expr RadixSort::readBin(Kernel &kernel, Expr sample) const {
  if (readItem) {
    SortItem item = readItem(kernel, sample);
    return item.keep.select(item.bin, kNoKey);
  }
  Update update =
      kernel.binner.evaluate(launcher.call.input.load(e.index(0), sample))
          .front();
  return update.keep.select(update.bin, kNoKey);
}

SmallVector<Expr> histo::readSeveral(Emitter &e, Type type, Expr first,
                                     int64_t step, int64_t count, Expr end,
                                     Expr areInside,
                                     function_ref<Expr(Expr sample)> read) {
  SmallVector<Variable> values =
      e.variables(SmallVector<Expr>(count, e.constant(type, kNoKey)));
  auto readAll = [&](bool checks) {
    Expr left = (end.max(first) - first).to(e.getI32Type());
    for (int64_t number : llvm::seq(count)) {
      e.when(checks ? left > number * step : e.boolean(true),
             [&] { values[number].set(read(first + number * step)); });
    }
  };
  e.when(areInside, [&] { readAll(false); }, [&] { readAll(true); });
  return getValues(values);
}

void RadixSort::countDigits(const Pass &pass) {
  int64_t depth = outputs ? *launcher.variant.items : Shape::kLoadsInFlight;
  Type i32 = e.getI32Type();
  Expr size = launcher.compute(shape.getItems()) * kThreads;
  Step step{"count_digits",
            {kThreads, pass.tiles},
            getDigitCounters(e.getContext(), kDigits),
            Shape::kBlocksPerSM,
            /*readsInput=*/!pass.source};
  bool checksOrder = Value(isUnsorted) && !pass.source;
  if (checksOrder)
    step.shared.push_back({{"of warps"}, i32, Shape::kWarps});
  auto count = [&](Kernel &kernel) {
    DigitCounters counts(kernel);
    kernel.syncBlock();
    Expr tile = kernel.block * size,
         end = (tile + size).min(countSamples(pass));
    Variable descends = e.variable(e.boolean(false));
    e.loop(tile + kernel.thread, end, kThreads * depth, [&](Expr first) {
      auto readKeys = [&](Expr from, Expr until) {
        return readSeveral(
            e, i32, from, kThreads, depth, until,
            from + (depth - 1) * kThreads < until,
            [&](Expr sample) { return readKey(kernel, pass, sample); });
      };
      SmallVector<Expr> keys = readKeys(first, end);
      if (checksOrder)
        for (auto [key, next] :
             llvm::zip(keys, readKeys(first + 1, (end + 1).min(samples))))
          descends.set(descends.get() | (next < key));
      for (Expr key : keys)
        e.when(key != kNoKey, [&] { counts.add(pass.getDigit(key)); });
    });
    if (checksOrder) {
      Expr isAny = holdsForAnyInBlock(kernel, descends.get(),
                                      kernel.shared.view({"of warps"}));
      e.when(isAny & (kernel.thread == 0), [&] {
        AtomicMaxOp::create(e, Scope::Device, e.i32(1), isUnsorted, e.index(0));
      });
    } else {
      kernel.syncBlock();
    }
    e.when(kernel.thread < pass.digits.to(e.getIndexType()), [&] {
      pass.table.store(kernel.thread * pass.tiles + kernel.block,
                       counts.read(kernel.thread));
    });
  };
  launcher.launch(step, [&](Kernel &kernel) {
    e.when(pass.source ? mustSort() : e.boolean(true), [&] { count(kernel); });
  });
}

/// Replaces each count in the table with the sum of those of the earlier tiles.
void RadixSort::scanTiles(const Pass &pass) {
  auto read = [&](Kernel &, Expr digit, Expr tile) {
    return e.valueIf(
        tile < pass.tiles,
        [&] { return pass.table.load(digit * pass.tiles + tile); }, e.i32(0));
  };
  auto write = [&](Expr digit, Expr tile, Expr before, Expr count) {
    pass.table.store(digit * pass.tiles + tile, before);
    e.when(tile + 1 == pass.tiles,
           [&] { pass.totals.store(digit, before + count); });
  };
  scanInBlocks(launcher, "scan_tiles", kThreads,
               {e.getI32Type(), pass.digits.to(e.getIndexType()), pass.tiles,
                read, write},
               /*parts=*/e.index(1));
}

/// For a sort that has one pass.
Expr RadixSort::countPadders() const {
  Expr needed = e.boolean(outputs->tileBins.has_value());
  if (outputs->order)
    needed = needed | (outputs->align != 1);
  return needed.select(launcher.compute(shape.getPadders()), 0);
}

void RadixSort::sortInBlock(int64_t items) {
  Pass pass{e.i32(0), e.i32(kDigits - 1), bins.to(e.getI32Type())};
  pass.isFinal = pass.isOnly = e.boolean(true);
  pass.tiles = e.index(1);
  pass.padders = countPadders();
  scatter(pass, items);
}

void RadixSort::run(const Pass &pass) {
  countDigits(pass);
  e.when(pass.tiles > Shape::kFewTiles, [&] { scanTiles(pass); });
  Expr taken = launcher.compute(shape.getItems());
  for (int64_t items : shape.getItemChoices())
    e.when(taken == items, [&] { scatter(pass, items); });
}

SortedIds RadixSort::sort() {
  Type i32 = e.getI32Type();
  auto getSorted = [&](Expr number) -> SortedIds {
    Expr first = number % 2 * samples;
    return {launcher.getScratch({"sorted bins"}).slice(first, samples),
            launcher.getScratch({"sorted payloads"}).slice(first, samples),
            launcher.getScratch({"kept"})};
  };
  // The digits are as equal in width as they can be.
  Expr bits = (bins - 1).bitWidth().ceilDiv(passes).to(i32),
       mask = (e.i32(1) << bits) - 1;
  Expr tiles = launcher.compute(shape.countTiles(shape.getItems()));
  auto getPass = [&](Expr number) -> Pass {
    Expr shift = number.to(i32) * bits;
    return {shift,
            mask,
            ((bins - 1).to(i32) >> shift).min(mask) + 1,
            /*source=*/nullptr,
            getSorted(number),
            /*isFinal=*/e.boolean(false),
            /*isOnly=*/e.boolean(false),
            launcher.getScratch({"tile counts"}),
            launcher.getScratch({"digit counts"}),
            tiles,
            /*padders=*/e.index(0)};
  };
  Pass first = getPass(e.index(0));
  if (outputs) {
    first.isFinal = first.isOnly = passes == 1;
    first.padders = first.isOnly.select(countPadders(), 0);
  }
  run(first);
  e.when(passes > 1, [&] {
    e.loop(1, passes, 1, [&](Expr number) {
      Pass pass = getPass(number);
      SortedIds source = getSorted(number - 1);
      pass.source = &source;
      if (outputs)
        pass.isFinal = (number == passes - 1) & (outputs->align == 1);
      run(pass);
    });
  });
  return getSorted(passes - 1);
}
