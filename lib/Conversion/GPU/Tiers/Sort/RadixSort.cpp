//===- RadixSort.cpp - A stable sort, a digit at a time -------------------===//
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
      entries(launcher.compute(shape.entries)),
      samples(launcher.compute(shape.samples)),
      outputs(launcher.call.host.sorting ? &*launcher.call.host.sorting
                                         : nullptr) {}

RadixSort::RadixSort(Launcher &launcher)
    : RadixSort(launcher,
                Shape::ofIndices(launcher.call.workload, launcher.variant)) {}

Expr RadixSort::countSamples(const Pass &pass) const {
  return pass.source ? pass.source->kept.load(e.index(0)).to(e.getIndexType())
                     : samples;
}

Expr RadixSort::readKey(Kernel &kernel, const Pass &pass, Expr sample) const {
  if (pass.source)
    return pass.source->keys.load(sample);
  if (!readItem)
    return readBin(kernel, sample);
  SortItem item = readItem(kernel, pass.entry, sample);
  return item.keep.select(item.key, kNoKey);
}

/// Neighbouring blocks have neighbouring entries, because those may be columns,
/// whose sectors they then share through L2.
RadixSort::Pass RadixSort::forBlock(Pass pass, Expr block) const {
  pass.entry = block % entries;
  pass.tile = block / entries;
  if (entries.getConstant() == 1)
    return pass;
  auto narrow = [&](Array &array, Expr size) {
    if (Value(array))
      array = array.slice(pass.entry * size, size);
  };
  auto narrowItems = [&](SortedItems &items) {
    narrow(items.keys, samples);
    narrow(items.payloads, samples);
    narrow(items.kept, e.index(1));
  };
  narrowItems(pass.sorted);
  if (pass.source)
    narrowItems(*pass.source);
  Expr digits = pass.digits.to(e.getIndexType());
  narrow(pass.table, digits * pass.tiles);
  narrow(pass.totals, digits);
  return pass;
}

/// For the kernels after the first.
Expr RadixSort::mustSort() const {
  return Value(isUnsorted) ? isUnsorted.load(e.index(0)) != 0 : e.boolean(true);
}

Expr RadixSort::readBin(Kernel &kernel, Expr sample) const {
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

void RadixSort::countDigits(const Pass &whole) {
  int64_t depth = outputs ? *launcher.variant.items : Shape::kLoadsInFlight;
  Type i32 = e.getI32Type();
  Expr size = launcher.compute(shape.getItems()) * kThreads;
  Step step{"count_digits",
            {kThreads, entries * whole.tiles},
            getDigitCounters(e.getContext(), kDigits),
            Shape::kBlocksPerSM,
            /*readsInput=*/!whole.source};
  bool checksOrder = Value(isUnsorted) && !whole.source;
  if (checksOrder)
    step.shared.push_back({{"of warps"}, i32, Shape::kWarps});
  auto count = [&](Kernel &kernel) {
    // Going backwards, it starts with what the last kernel left in L2, and
    // leaves there what the scatter starts with.
    Pass pass = forBlock(whole, kernel.grid.blocks - 1 - kernel.block);
    DigitCounters counts(kernel);
    kernel.syncBlock();
    Expr tile = pass.tile * size, end = (tile + size).min(countSamples(pass));
    Variable descends = e.variable(e.boolean(false));
    e.loop(tile + kernel.thread, end, kThreads * depth, [&](Expr first) {
      auto readKeys = [&](Expr from, Expr until) {
        return readSeveral(
            e, shape.key, from, kThreads, depth, until,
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
      pass.table.store(kernel.thread * pass.tiles + pass.tile,
                       counts.read(kernel.thread));
    });
  };
  launcher.launch(step, [&](Kernel &kernel) {
    e.when(whole.source ? mustSort() : e.boolean(true), [&] { count(kernel); });
  });
}

/// Replaces each count in the table with the sum of those of the earlier tiles.
void RadixSort::scanTiles(const Pass &pass) {
  auto read = [&](Kernel &, Expr row, Expr tile) {
    return e.valueIf(
        tile < pass.tiles,
        [&] { return pass.table.load(row * pass.tiles + tile); }, e.i32(0));
  };
  auto write = [&](Expr row, Expr tile, Expr before, Expr count) {
    pass.table.store(row * pass.tiles + tile, before);
    e.when(tile + 1 == pass.tiles,
           [&] { pass.totals.store(row, before + count); });
  };
  scanInBlocks(launcher, "scan_tiles", kThreads,
               {e.getI32Type(), entries * pass.digits.to(e.getIndexType()),
                pass.tiles, read, write},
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
  Pass pass{e.i32(0), e.i32(kDigits - 1), outputs->bins.to(e.getI32Type())};
  pass.isFinal = pass.isOnly = pass.storesKeys = e.boolean(true);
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

SortedItems RadixSort::sort() {
  Type i32 = e.getI32Type();
  Expr keepsKeys = launcher.compute(shape.keepsKeys);
  auto getSorted = [&](Expr number) -> SortedItems {
    Expr size = entries * samples, first = (passes - 1 - number) % 2 * size;
    return {launcher.getScratch({"sorted keys"}).slice(first * keepsKeys, size),
            shape.payload
                ? launcher.getScratch({"sorted payloads"}).slice(first, size)
                : Array(),
            launcher.getScratch({"kept"})};
  };
  // The digits are as equal in width as they can be.
  Expr bits = launcher.compute(shape.keyBits).ceilDiv(passes).to(i32),
       mask = (e.i32(1) << bits) - 1;
  Expr tiles = launcher.compute(shape.countTiles(shape.getItems()));
  auto getPass = [&](Expr number) -> Pass {
    Expr shift = number.to(i32) * bits;
    return {
        shift,
        mask,
        (outputs ? ((outputs->bins - 1).to(i32) >> shift).min(mask) : mask) + 1,
        /*source=*/std::nullopt,
        getSorted(number),
        /*isFinal=*/e.boolean(false),
        /*isOnly=*/e.boolean(false),
        launcher.getScratch({"tile counts"}),
        launcher.getScratch({"digit counts"}),
        tiles,
        /*padders=*/e.index(0),
        /*storesKeys=*/(keepsKeys != 0) | (number + 1 != passes)};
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
      pass.source = getSorted(number - 1);
      if (outputs)
        pass.isFinal = (number == passes - 1) & (outputs->align == 1);
      run(pass);
    });
  });
  return getSorted(passes - 1);
}
