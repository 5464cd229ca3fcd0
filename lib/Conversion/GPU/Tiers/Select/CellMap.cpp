//===- CellMap.cpp - From keys to cells -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A key's bucket gives the first of some cells, and a shift that tells which.
//
// Mostly the buckets divide the sampled range evenly, so that a shift finds
// one, and each has cells in proportion to its sampled keys. If the range has
// no more values than there are cells, each value has its own.
//
// That leaves a cell crowded if the keys are tied, or lie in tight clusters.
// The buckets then start at evenly spaced sampled keys, and a key's is found by
// binary search. Each has a cell for its first key alone, which takes any
// frequent tie.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Select/CellMap.h"

#include "Planning/Parts/Selection.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::histo;

/// The words of an entry's map.
static constexpr int64_t kLowWord = 0, kHighWord = 1, kSearchedWord = 2,
                         kBracketWords = 4;
/// A bucket's word has its shift in the low bits.
static constexpr int64_t kShiftBits = 8;
static constexpr int64_t kSpacing = CellShape::kSampledPerBucket;

static Expr getFirstCell(Expr word) { return word >> kShiftBits; }

/// A GPU's shift ignores the other bits, so the mask costs nothing.
static Expr getShift(Expr word, Type type) {
  return (word & (type.getIntOrFloatBitWidth() - 1)).to(type);
}

static Expr loadMapWord(const Kernel &kernel, Expr entry, int64_t word) {
  return kernel.scratch.view({"maps"})
      .load(entry * CellShape::kMapWords + word)
      .to(kernel.host.quantiles->keys.type);
}

CellMap::CellMap(const Kernel &kernel, const Sizes &sizes, Expr entry, Expr low,
                 Expr high, Expr isSearched, const Range &bracket)
    : bracket(bracket), e(kernel.e), keys(kernel.host.quantiles->keys),
      sizes(sizes), tables{kernel.scratch.view({"bucket starts"}),
                           kernel.scratch.view({"bucket words"})},
      first(entry * (sizes.buckets + 1).to(entry.getType())), low(low),
      high(high),
      bucketBits(((high - low) >> (sizes.buckets - 1).bitWidth().to(keys.type))
                     .bitWidth()),
      isSearched(isSearched),
      hasCellForEach(high - low < sizes.countOrdinary().to(keys.type)) {}

CellMap::CellMap(const Kernel &kernel, const Sizes &sizes, Expr entry)
    : CellMap(kernel, sizes, entry, loadMapWord(kernel, entry, kLowWord),
              loadMapWord(kernel, entry, kHighWord),
              loadMapWord(kernel, entry, kSearchedWord) != 0,
              {loadMapWord(kernel, entry, kBracketWords),
               loadMapWord(kernel, entry, kBracketWords + 1)}) {}

void CellMap::moveToShared(Kernel &kernel, Expr firstEntry, Expr entries,
                           Expr local) {
  Tables copies{kernel.shared.view({"bucket starts"}),
                kernel.shared.view({"bucket words"})};
  Type index = e.getIndexType();
  Expr each = sizes.buckets + 1;
  kernel.forEachInBlock(entries * each, [&](Expr i) {
    // The starts become a binary tree, a level at a time from node 1 on. In
    // their own order, those that a search meets first would all be in one
    // bank.
    Expr from = (firstEntry + (i / each).to(index)) * each.to(index),
         node = i % each,
         bucket = ((node * 2 + 1) * sizes.buckets >> node.bitWidth()) -
                  sizes.buckets;
    copies.starts.store(
        i, tables.starts.load(from + bucket.min(sizes.buckets).to(index)));
    copies.words.store(i, tables.words.load(from + node.to(index)));
  });
  tables = copies;
  first = local * each;
}

//===----------------------------------------------------------------------===//
// Using a map
//===----------------------------------------------------------------------===//

Expr CellMap::locateByBits(Expr key) const {
  Type i32 = e.getI32Type();
  Expr offset = key.max(low).min(high) - low,
       word = getWord((offset >> bucketBits).to(i32));
  return getFirstCell(word) +
         ((offset & keys.getMask(bucketBits)) >> getShift(word, keys.type))
             .to(i32);
}

/// The searches go in step, so that their loads overlap.
SmallVector<Expr> CellMap::locateBySearch(ArrayRef<Expr> wanted) const {
  SmallVector<Variable> nodes =
      e.variables(SmallVector<Expr>(wanted.size(), e.i32(1)));
  e.loopRolled((sizes.buckets - 1).bitWidth(), [&](Expr) {
    for (auto [node, key] : llvm::zip(nodes, wanted))
      node.set(node.get() * 2 +
               (getStart(node.get()) <= key).to(e.getI32Type()));
  });
  SmallVector<Expr> cells;
  for (auto [node, key] : llvm::zip(nodes, wanted)) {
    // The bucket's start is where the search last went right, or in node 0.
    Expr leaf = node.get(),
         turn = leaf >> 1 >> e.emit<math::CountTrailingZerosOp>(leaf),
         offset = key - getStart(turn), word = getWord(leaf - sizes.buckets);
    cells.push_back(getFirstCell(word) +
                    (offset.min(1) + (offset >> getShift(word, keys.type)))
                        .to(e.getI32Type()));
  }
  return cells;
}

SmallVector<Expr> CellMap::locate(ArrayRef<Expr> wanted) const {
  SmallVector<Variable> cells =
      e.variables(SmallVector<Expr>(wanted.size(), e.i32(0)));
  auto locateEach = [&](function_ref<Expr(Expr key)> locateOne) {
    setValues(cells, llvm::map_to_vector(wanted, locateOne));
  };
  auto directly = [&] {
    locateEach([&](Expr key) { return key.max(low).min(high) - (low - 1); });
  };
  auto byTables = [&] {
    e.when(
        isSearched, [&] { setValues(cells, locateBySearch(wanted)); },
        [&] { locateEach([&](Expr key) { return locateByBits(key); }); });
  };
  // Narrow keys arrive too fast for the tables, but seldom need them.
  e.when(keys.bits <= 16 ? hasCellForEach : e.boolean(false), directly,
         byTables);
  return getValues(cells);
}

CellMap::Range CellMap::getRange(Expr cell) const {
  Expr bucket = e.bisect(1, sizes.buckets, [&](Expr i) {
    return getFirstCell(getWord(i)) <= cell;
  }) - 1;
  Expr word = getWord(bucket), start = getStart(bucket),
       shift = getShift(word, keys.type), mask = keys.getMask(shift),
       number = (cell - getFirstCell(word)).to(keys.type);

  // The cells at the ends also have all the keys beyond them.
  Expr least = start + (number << shift);
  Range even{
      (least != low).select(least, 0),
      (mask < high - least).select(least + mask, keys.getGreatest() - 1)};

  Expr offset = (number.max(1) - 1) << shift, isStart = number == 0,
       last = getStart(bucket + 1) - start - 1;
  Range searched{isStart.select(start, start + offset.max(1)),
                 isStart.select(start, start + (offset + mask).min(last))};
  Range ordinary{
      isSearched.select(searched.least, even.least).max(bracket.least),
      isSearched.select(searched.greatest, even.greatest)
          .min(bracket.greatest)};
  Expr isBelow = cell == 0, isAbove = cell == sizes.getAbove();
  return {isAbove.select(bracket.greatest + 1,
                         (!isBelow).select(ordinary.least, 0)),
          isBelow.select(
              bracket.least - 1,
              (!isAbove).select(ordinary.greatest, keys.getGreatest() - 1))};
}

//===----------------------------------------------------------------------===//
// Building one
//===----------------------------------------------------------------------===//

void CellMap::setBucket(Expr bucket, Expr start, Expr firstCell,
                        Expr shift) const {
  tables.starts.store(at(bucket), start);
  tables.words.store(at(bucket),
                     (firstCell + 1) << kShiftBits | shift.to(e.getI32Type()));
}

/// `numbers` is how many of the sampled keys are not the greatest.
void CellMap::fillEvenly(const SortingNetwork &network, Expr numbers) const {
  Type i32 = e.getI32Type();
  Expr usable = sizes.countOrdinary(), bits = bucketBits.to(i32);
  auto getFirst = [&](Expr bucket) {
    Expr before = e.bisect(0, numbers, [&](Expr rank) {
      return ((network.get(rank) - low) >> bucketBits).to(i32) < bucket;
    });
    return bucket + before * (usable - sizes.buckets) / numbers.max(1);
  };
  network.forEachInGroup(sizes.buckets, [&](Expr bucket) {
    Expr firstCell = getFirst(bucket),
         cellBits = (getFirst(bucket + 1) - firstCell).bitWidth() - 1;
    setBucket(bucket, low + (bucket.to(keys.type) << bucketBits),
              hasCellForEach.select(bucket << bits, firstCell),
              (!hasCellForEach).select(bits - cellBits.min(bits), 0));
  });
}

void CellMap::fillAtSamples(const SortingNetwork &network,
                            const Bracket &sampled) const {
  Expr each = sizes.countOrdinary() / sizes.buckets;
  auto findStart = [&](Expr bucket) {
    Expr key = network.get(sampled.first + bucket.min(sizes.buckets - 1) *
                                               sampled.count / sizes.buckets);
    return (bucket < sizes.buckets)
        .select((bucket != 0).select(key, 0), keys.getGreatest());
  };
  network.forEachInGroup(sizes.buckets, [&](Expr bucket) {
    Expr start = findStart(bucket), width = findStart(bucket + 1) - start;
    setBucket(bucket, start, bucket * each,
              (width / (each - 1).to(keys.type)).bitWidth());
  });
}

void CellMap::build(SortingNetwork &network, const Sizes &sizes, Expr sampled,
                    Expr entry, Expr isActive, const Bracket &bracket) {
  Kernel &kernel = network.kernel;
  Emitter &e = kernel.e;
  const Keys &keys = kernel.host.quantiles->keys;
  Expr numbers = isActive.select(network.countBelowGreatest(sampled), 0),
       hasAny = numbers != 0;
  // One more key on each side, so that no sampled key is in a cell at the end.
  Expr low = hasAny.select(network.get(e.i32(0)).max(1) - 1, 0),
       high = hasAny.select(network.get(numbers.max(1) - 1) + 1, 0);
  // If each value can have a cell, any that are left over go to the tails.
  Expr most = (sizes.countOrdinary() - 1).to(keys.type),
       spare = (most - (high - low).min(most)) / 2;
  low = low - spare.min(low);
  high = high + spare.min(keys.getGreatest() - high);
  CellMap map(kernel, sizes, entry, low, high, e.boolean(false), bracket.range);
  e.when(isActive, [&] { map.fillEvenly(network, numbers); });
  kernel.syncBlock();

  // A cell is crowded if it has several values, and two buckets' share of keys.
  // A small sample often shows that by chance, so it must show five. Its entry
  // is short, or a column whose search would slow its neighbours. Narrow keys
  // have a small sample however many they are.
  int64_t fewBuckets = keys.bits > 16 ? 128 : 64;
  Expr shares = (sizes.buckets <= fewBuckets).select(e.i32(5), 2);
  Variable crowded = e.variable(e.i32(0));
  network.forEachInGroup(
      numbers.ceilDiv(kSpacing).max(shares) - shares, [&](Expr i) {
        Expr key = network.get(i * kSpacing),
             word = map.getWord((key - low) >> map.bucketBits),
             isSame = map.locateByBits(key) ==
                      map.locateByBits(network.get((i + shares) * kSpacing));
        crowded.set(
            crowded.get() |
            (isSame & (getShift(word, keys.type) != 0)).to(e.getI32Type()));
      });
  Expr isSearched = network.sum(crowded.get()) != 0;
  e.when(isSearched, [&] { map.fillAtSamples(network, bracket); });
  e.when(isActive & (network.member == 0), [&] {
    map.setBucket(sizes.buckets, keys.getGreatest(), sizes.cells, e.i32(0));
    Array words = kernel.scratch.view({"maps"});
    for (auto [word, value] : {std::pair(kLowWord, low),
                               {kHighWord, high},
                               {kSearchedWord, isSearched},
                               {kBracketWords, bracket.range.least},
                               {kBracketWords + 1, bracket.range.greatest}})
      words.store(entry * CellShape::kMapWords + word,
                  value.to(words.getElementType()));
  });
}
