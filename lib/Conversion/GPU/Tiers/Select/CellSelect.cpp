//===- CellSelect.cpp - Quantiles of long entries -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   sample:   sort a sample of each entry, and cut its keys into cells
//   count:    read the input, and count the cells
//   locate:   find the cell of each wanted rank. One that has a single value
//             gives the key at once; the others get room in scratch memory
//   collect:  read the input again, and copy the keys of those cells
//   select:   sort each short cell, and count the digits of the long ones
//   write:    read off the keys, and interpolate
//
// The cells are small, so the time hardly depends on the number of ranks. If
// the wanted ones do not all fit, the last three steps run in rounds. For a
// single quantile, Bracket.cpp saves the second read.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Select/CellSelect.h"

#include "GPU/Tiers/Select/CellSelector.h"
#include "GPU/Tiers/Select/RadixSelect.h"
#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

/// An entry's "wants": the keys that its wanted cells have, above the number of
/// those cells; and their greatest key. The least is complemented, so all start
/// as 0.
static constexpr int64_t kSizesWord = 0, kGreatestWord = 1, kLeastWord = 2;
static constexpr int64_t kListedBits = 20, kListedMask = (1 << kListedBits) - 1;
/// In place of a pick's cell, if its key does not come from a sorted one; and
/// of a block's cursor for a cell that it does not copy.
static constexpr int64_t kNone = -1;

CellSelector::CellSelector(Launcher &launcher, const CellShape &shape,
                           const LongEntries &source)
    : launcher(launcher), shape(shape), source(source), e(launcher.e),
      quantiles(*launcher.call.host.quantiles), keys(quantiles.keys),
      i32(e.getI32Type()), i64(e.getI64Type()), index(e.getIndexType()),
      entries(launcher.compute(shape.entries)),
      window(launcher.compute(shape.window)),
      cells(launcher.compute(shape.cells)), rows(cells.ceilDiv(kWarpSize)),
      picks(launcher.compute(shape.picks)),
      mostWanted(launcher.compute(shape.mostWanted)),
      largestKept(launcher.compute(shape.largestKept)),
      largestSorted(launcher.compute(shape.getLargestSorted())),
      keptPerRound(launcher.compute(shape.keptPerRound)),
      rounds(launcher.compute(shape.rounds)),
      stashRows(launcher.compute(shape.stashRows)),
      mapSizes{launcher.compute(shape.buckets).to(i32), cells.to(i32)},
      runningCounts{launcher.getScratch({"in rows"}),
                    launcher.getScratch({"before rows"})},
      runningRanks{
          launcher.getScratch({"in rows", 0, quantiles.isWeighted}),
          launcher.getScratch({"before rows", 0, quantiles.isWeighted})},
      cellStarts(launcher.getScratch({"cell starts"})),
      cellFills(launcher.getScratch({"cell fills"})),
      partCells(launcher.getScratch({"part cells"})),
      wants(launcher.getScratch({"wants"})),
      wantedCells(launcher.getScratch({"wanted cells"})),
      pickCells(launcher.getScratch({"pick cells"})),
      pickRanks(launcher.getScratch({"pick ranks"})),
      pickKeys(launcher.getScratch({"pick keys"})),
      pickSpans(launcher.getScratch({"pick spans"})),
      openPicks(launcher.getScratch({"open picks"})),
      keptKeys(launcher.getScratch({"kept keys"})),
      keptMasses(launcher.getScratch({"kept masses"})),
      stashedRows(launcher.getScratch({"stashed rows"})),
      stashedKeys(launcher.getScratch({"stashed keys"})) {}

CellSelector::Span CellSelector::getSpan(const RunningSums &running, Expr entry,
                                         Expr cell) const {
  Expr before = (cell != 0).select(getSum(running, entry, cell.max(1) - 1), 0);
  return {before, getSum(running, entry, cell) - before};
}

Expr CellSelector::getSize(Expr entry, Expr cell) const {
  return (!mapSizes.isOutside(cell))
      .select(getSpan(runningCounts, entry, cell).size, -1);
}

CellSelector::Wanted CellSelector::countWanted(Expr entry) const {
  Expr sizes = wants.load(getWant(entry, kSizesWord)).to(index);
  return {sizes & kListedMask, sizes >> kListedBits};
}

Expr CellSelector::getScale(const Kernel &kernel, Expr entry) const {
  if (!quantiles.isWeighted)
    return {};
  return kernel.scratch.view({"maps"})
      .load(entry * CellShape::kMapWords + CellMap::kScaleWord)
      .reinterpret(e.getF64Type());
}

Target CellSelector::findTargetOf(const Kernel &kernel, Expr entry,
                                  Expr number) const {
  Expr last = mapSizes.getGreatest();
  Span greatest = getSpan(runningCounts, entry, last);
  return findTarget(kernel,
                    {source.get(entry).row, greatest.before + greatest.size,
                     greatest.size, getSum(runningRanks, entry, last).to(i64)},
                    number);
}

std::pair<Expr, Expr> CellSelector::findKept(Expr entry, Expr cell,
                                             Expr round) const {
  Expr offset =
      cellStarts.load(at(entry, cell)).to(index) - round * keptPerRound;
  return {offset < keptPerRound, offset};
}

void CellSelector::forEachTarget(
    StringRef role,
    function_ref<void(Kernel &, Expr, const Target &, Expr)> body) {
  launcher.forEach(
      role, entries * quantiles.fractions, [&](Kernel &kernel, Expr i) {
        Expr entry = i / quantiles.fractions;
        e.when(entry < source.count(), [&] {
          body(kernel, entry,
               findTargetOf(kernel, entry, i % quantiles.fractions), i * 2);
        });
      });
}

//===----------------------------------------------------------------------===//
// Keeping the wanted cells
//===----------------------------------------------------------------------===//

/// The first pick that wants a cell lists it, and makes room for its keys. All
/// the entry's atomics meet in one sector, so there are as few as can be.
void CellSelector::want(Expr entry, Expr cell, Expr size,
                        const CellMap::Range &range) const {
  Expr old = e.emit<AtomicSwapOp>(i32, Scope::Device, e.i32(1), cellFills,
                                  at(entry, cell));
  e.when(old == 0, [&] {
    Expr before = e.emit<AtomicFetchAddOp>(i64, Scope::Device,
                                           size.to(i64) << kListedBits | 1,
                                           wants, getWant(entry, kSizesWord));
    cellStarts.store(at(entry, cell), before >> kListedBits);
    wantedCells.store(entry * mostWanted + (before & kListedMask).to(index),
                      cell);
    auto raise = [&](Expr word, Expr bound) {
      e.when(bound > e.emit<AtomicLoadOp>(i64, Scope::Device, wants, word),
             [&] {
               AtomicMaxOp::create(e, Scope::Device, bound, wants, word,
                                   /*isUnsigned=*/true);
             });
    };
    raise(getWant(entry, kGreatestWord), range.greatest.to(i64));
    raise(getWant(entry, kLeastWord), (range.least ^ -1).to(i64));
  });
}

void CellSelector::locate(Kernel &kernel, Expr entry, const Target &target,
                          Expr firstPick) const {
  CellMap map(kernel, mapSizes, entry);
  Expr greatestCell = mapSizes.getGreatest();
  auto place = [&](Expr pick, Expr rank, Expr next) {
    Expr cell = e.bisect(0, greatestCell, [&](Expr cell) {
      return getSum(runningRanks, entry, cell) <= rank;
    });
    Span ranks = getSpan(runningRanks, entry, cell);
    Expr size = getSize(entry, cell);
    CellMap::Range range = map.getRange(cell);
    Expr isGreatest = (cell == greatestCell) | target.isVoid,
         isOpen = !isGreatest & (range.least != range.greatest),
         hasNext = next & (rank + 1 - ranks.before < ranks.size);
    e.loop(0, hasNext.to(index) + 1, 1, [&](Expr side) {
      pickKeys.store(pick + side,
                     isGreatest.select(keys.getGreatest(), range.least));
      pickCells.store(pick + side, isOpen.select(cell, kNone));
      pickRanks.store(pick + side, (rank + side - ranks.before).to(i64));
    });
    e.when(isOpen & (size <= largestKept),
           [&] { want(entry, cell, size, range); });
    e.when(isOpen & (size > largestSorted), [&] {
      Expr listed = e.emit<AtomicFetchAddOp>(
          i64, Scope::Device, e.constant(i64, 1), openPicks, e.index(0));
      pickSpans.store(pick, range.greatest - range.least);
      openPicks.store(listed + 1, (pick * 2 + hasNext.to(index)).to(i64));
    });
    return hasNext;
  };
  // The next rank is mostly in the same cell, and then needs no search.
  pickCells.store(firstPick + 1, kNone);
  pickKeys.store(firstPick + 1, 0);
  Variable side = e.variable(e.index(0));
  Expr sides = target.needsNext.to(index) + 1;
  e.loopWhile([&] { return side.get() < sides; },
              [&] {
                Expr own = side.get();
                side.set(
                    own + 1 +
                    place(firstPick + own, target.rank + own, own + 1 < sides)
                        .to(index));
              });
}

/// A block knows what it has of each cell, so it takes all its room at once.
void CellSelector::collect(Kernel &kernel, const Part &part, Expr round) const {
  Array cursors = kernel.shared.view({"counters"});
  Expr entry = part.firstEntry + part.local.to(index),
       scale = getScale(kernel, entry), firstKept = source.get(entry).firstKept;
  Expr least = wants.load(getWant(entry, kLeastWord)).to(keys.type) ^ -1,
       span = wants.load(getWant(entry, kGreatestWord)).to(keys.type) - least;
  CellMap map(kernel, mapSizes, entry);
  map.moveToShared(kernel, part.firstEntry, part.entries, part.local);
  kernel.forEachInBlock(part.entries * mapSizes.cells,
                        [&](Expr i) { cursors.store(i, kNone); });
  kernel.syncBlock();
  kernel.forEachInBlock(part.entries.to(index) * mostWanted, [&](Expr i) {
    Expr local = i / mostWanted, owner = part.firstEntry + local,
         listed = countWanted(owner).cells;
    e.when(i % mostWanted < listed, [&] {
      Expr cell = wantedCells.load(part.firstEntry * mostWanted + i);
      std::pair<Expr, Expr> kept = findKept(owner, cell, round);
      Expr own = partCells.load(at(part.number * window + local, cell));
      e.when(kept.first & (own != 0), [&] {
        Expr fill = e.emit<AtomicFetchAddOp>(i32, Scope::Device, own, cellFills,
                                             at(owner, cell));
        cursors.store(at(local, cell), kept.second.to(i32) + fill - 1);
      });
    });
  });
  kernel.syncBlock();

  auto keep = [&](const Keyed &sample, Expr cell) {
    Expr counter = (part.local * mapSizes.cells + cell).to(index),
         start = e.emit<AtomicLoadOp>(i32, Scope::Block, cursors, counter);
    e.when((start != kNone) & (sample.key - least <= span), [&] {
      Expr offset = e.emit<AtomicFetchAddOp>(i32, Scope::Block, e.i32(1),
                                             cursors, counter),
           place = firstKept + offset.to(index);
      keptKeys.store(place, sample.key);
      if (quantiles.isWeighted)
        keptMasses.store(place, quantiles.getMass(sample, scale));
    });
  };
  forEachInBracket(kernel, part, map, [&](ArrayRef<Keyed> samples) {
    // With few ranks, most tiles lie wholly outside the wanted cells.
    SmallVector<Expr> wanted =
        llvm::map_to_vector(samples, std::mem_fn(&Keyed::key));
    Expr mayBeWanted = e.boolean(false);
    for (Expr key : wanted)
      mayBeWanted = mayBeWanted | (key - least <= span);
    e.when(mayBeWanted, [&] {
      for (auto [sample, cell] : llvm::zip(samples, map.locate(wanted)))
        keep(sample, cell);
    });
  });
}

//===----------------------------------------------------------------------===//
// Selecting from those
//===----------------------------------------------------------------------===//

/// Sorts each short cell where it is, which serves any number of picks.
void CellSelector::sortCells(Kernel &kernel, Expr blocks, Expr round) const {
  Expr slot = kernel.block + kernel.thread * blocks, entry = slot % entries,
       listed = slot / entries;
  Variable start = e.variable(e.index(0)), length = e.variable(e.i32(0));
  auto describe = [&] {
    Expr cell = wantedCells.load(entry * mostWanted + listed),
         size = getSize(entry, cell);
    auto [isHere, offset] = findKept(entry, cell, round);
    start.set(source.get(entry).firstKept + offset);
    length.set((isHere & (size <= largestSorted)).select(size.to(i32), 0));
  };
  e.when(entry < source.count(),
         [&] { e.when(listed < countWanted(entry).cells, describe); });
  forEachSortedRun(
      kernel, keptKeys, length.get() > 1, {start.get(), length.get()},
      [&](const SortingNetwork &network, const KeyRun &run, Expr) {
        network.forEachInGroup(run.length, [&](Expr rank) {
          keptKeys.store(run.start + rank.to(index), network.get(rank));
        });
      });
}

/// `listed` is twice the pick, and one more if the next is in the same cell.
void CellSelector::selectInCell(Kernel &kernel, Expr listed, Expr round) const {
  Expr pick = listed / 2, hasNext = listed % 2 != 0, entry = pick / picks,
       cell = pickCells.load(pick), size = getSize(entry, cell);
  Expr least = pickKeys.load(pick), span = pickSpans.load(pick);
  auto select = [&](bool isWide, RadixSelect::Source keysOfCell) {
    RadixSelect radix(kernel, kThreads, span.bitWidth().to(i32), isWide);
    radix.countTopDigit(keysOfCell);
    RadixSelect::Found found =
        radix.select(keysOfCell, pickRanks.load(pick), hasNext);
    e.when(kernel.thread == 0, [&] {
      pickKeys.store(pick, least + found.key);
      e.when(hasNext, [&] { pickKeys.store(pick + 1, least + found.next); });
    });
  };
  using Item = std::pair<Expr, Expr>;
  auto forEachItem = [&](Expr count, function_ref<Item(Expr)> read,
                         bool mayBeOutside, RadixSelect::KeyUser use) {
    loopInMaskedBatches(
        e, kernel.thread, count, kThreads, 2 * tuning::kElementsInFlight, read,
        [&](const Item &item, Expr) {
          Expr key = item.first - least,
               counts = mayBeOutside ? key <= span : e.boolean(true);
          e.when(quantiles.isWeighted ? counts & (item.second != 0) : counts,
                 [&] { use(key, item.second); });
        });
  };

  LongEntries::Entry whole = source.get(entry);
  auto fromScratch = [&] {
    std::pair<Expr, Expr> kept = findKept(entry, cell, round);
    auto read = [&](Expr i) -> Item {
      Expr place = whole.firstKept + kept.second + i;
      return {keptKeys.load(place),
              quantiles.isWeighted ? keptMasses.load(place) : Expr()};
    };
    e.when(kept.first, [&] {
      select(quantiles.isWeighted, [&](RadixSelect::KeyUser use) {
        forEachItem(size, read, /*mayBeOutside=*/false, use);
      });
    });
  };
  // Only data that defeat the sample come here. It is slow, but exact.
  auto fromInput = [&] {
    Expr scale = getScale(kernel, entry);
    auto read = [&](Expr i) -> Item {
      Keyed sample = source.read(kernel, entry, i);
      return {sample.key, quantiles.getMass(sample, scale)};
    };
    e.when(round == 0, [&] {
      select(/*isWide=*/true, [&](RadixSelect::KeyUser use) {
        forEachItem(whole.length, read, /*mayBeOutside=*/true, use);
      });
    });
  };
  e.when(quantiles.isBinned ? e.boolean(true) : size <= largestKept,
         fromScratch, fromInput);
}

void CellSelector::finish(Expr round) {
  Expr sorters = (largestSorted != 0)
                     .select(launcher.compute(shape.countSorters()), 0),
       selectors = launcher.compute(shape.countSelectors());
  BufferList shared =
      RadixSelectShape::getShared(e.getContext(), kThreads, /*isWide=*/true);
  if (!quantiles.isWeighted)
    llvm::append_range(shared, NetworkShape::getSharedForRuns(shape.workload));
  Step step{"select_in_cells",
            {kThreads, sorters + selectors},
            shared,
            CellShape::kSelectorsPerSM,
            /*readsInput=*/true};
  launcher.launch(step, [&](Kernel &kernel) {
    kernel.shared.viewAll();
    e.when(
        quantiles.isWeighted ? e.boolean(false) : kernel.block < sorters,
        [&] { sortCells(kernel, sorters, round); },
        [&] {
          e.loop(kernel.block - sorters, openPicks.load(e.index(0)).to(index),
                 selectors, [&](Expr i) {
                   selectInCell(kernel, openPicks.load(i + 1).to(index), round);
                 });
        });
  });
}

void CellSelector::emit(QuantileSink sink) {
  sample();
  source.launchForParts(
      "count_cells", shape.getSharedToCount(),
      [&](Kernel &kernel, const Part &part) { count(kernel, part); });
  forEachTarget("locate_ranks",
                [&](Kernel &kernel, Expr entry, const Target &target,
                    Expr pick) { locate(kernel, entry, target, pick); });

  auto collectIfWanted = [&](Kernel &kernel, const Part &part, Expr round) {
    Expr entry =
             part.firstEntry + kernel.getLane().min(part.entries - 1).to(index),
         kept = countWanted(entry).keys;
    e.when(kernel.ballot(kept > round * keptPerRound) != 0,
           [&] { collect(kernel, part, round); });
  };
  auto readIfSorted = [&](Expr entry, Expr pick, Expr round) {
    Expr cell = pickCells.load(pick);
    e.when(cell != kNone, [&] {
      e.when(getSize(entry, cell) <= largestSorted, [&] {
        std::pair<Expr, Expr> kept = findKept(entry, cell, round);
        Expr place = source.get(entry).firstKept + kept.second +
                     pickRanks.load(pick).to(index);
        e.when(kept.first, [&] { pickKeys.store(pick, keptKeys.load(place)); });
      });
    });
  };
  e.loop(0, rounds, 1, [&](Expr round) {
    source.launchForParts("collect_cells", shape.getShared(),
                          [&](Kernel &kernel, const Part &part) {
                            collectIfWanted(kernel, part, round);
                          });
    finish(round);
    forEachTarget("write_quantiles", [&](Kernel &, Expr entry,
                                         const Target &target, Expr pick) {
      for (int64_t side : {0, 1})
        readIfSorted(entry, pick + side, round);
      e.when(round + 1 == rounds, [&] {
        sink(target, entry, pickKeys.load(pick), pickKeys.load(pick + 1));
      });
    });
  });
}

void histo::selectByCells(Launcher &launcher, const CellShape &shape,
                          const LongEntries &entries, QuantileSink sink) {
  CellSelector(launcher, shape, entries).emit(sink);
}
