//===- SelectInGrid.cpp - Quantiles of a few long entries -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each digit takes a launch that counts, and one that picks the wanted rank's
// digit. The top digit is counted once for all of an entry's quantiles. Two
// things keep the usual data to two reads:
//
// - For the second digit, a block also keeps the keys that are still in the
// running.
//   If they fit its room, it reads only those from then on.
// - Where they do not, there are ties. Each counter has a witness of the rest
// of its
//   keys' bits, and if all have the same, the quantile is known.
//
//===----------------------------------------------------------------------===//

#include "GPU/AfterCount/Selection.h"
#include "GPU/Combiner/Totals.h"
#include "GPU/Device/Scan.h"
#include "histo/IR/Chips.h"
#include "histo/IR/LoweredOps.h"

#include <numeric>

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kThreads = 512, kWarps = kThreads / kWarpSize,
                         kBlocksPerSM = 4, kLoadsInFlight = 8;
/// With 13 bits, only NaN has the last top digit of any float.
static constexpr int64_t kTopBits = 13, kDigitBits = 11,
                         kDigits = 1 << kDigitBits;
/// The fewest and the most samples that a block takes.
static constexpr int64_t kShortestPart = 8192, kLongestPart = 1 << 30;
/// Blocks have room for this share of their keys, and for so many bytes in all.
static constexpr int64_t kSamplesPerKept = 8, kMostKeptBytes = 64 << 20;
/// A witness is one more than the bits that its keys agree on, or one of these.
static constexpr int64_t kNoKeys = 0, kMixed = -1;

namespace {
/// A job is one quantile of one entry, and a slot is a job's part.
class GridSelector {
public:
  GridSelector(Launches &launches, const Quantiles &quantiles);

  SmallVector<Room> getRooms() const;
  void emit(ArrayRef<Array> rooms);

private:
  /// What a block of a later pass reads.
  struct Part {
    Expr job, start, first, end;
  };
  Part getPart(Expr block, Expr jobsPerEntry) const;
  void forEachInPart(const ThreadBlock &block, const Part &part,
                     function_ref<void(Expr key, Expr column)> use) const;
  Target aim(Expr job) const;
  void witness(Scope scope, Array words, Expr counter, Expr rest) const;
  void lower(ThreadBlock &block, Expr own, Array words, Expr job) const;

  void clear();
  void countTop();
  void countNext(Expr freeBits, Expr shift);
  void countPart(ThreadBlock &block, const Part &part, Expr freeBits,
                 Expr shift) const;
  void pick(Expr shift, bool isTop);
  void pickInBlock(ThreadBlock &block, Expr shift, bool isTop) const;
  void locate();

  Launches &launches;
  Emitter &e;
  const Quantiles &quantiles;
  const Keys &keys;
  Type i32, i64, index;
  int64_t topBits, topDigits;
  Expr jobs, share, parts, room;
  /// Counts for each entry; counts and witnesses for each job.
  Array topCounts, counts, witnesses;
  /// For each job: the least key in the running, and the rank among those that
  /// are; the least key above them; and whether the quantile is known.
  Array lows, ranks, aboves, areKnown;
  /// For each slot.
  Array keptCounts, kept;
};
} // namespace

GridSelector::GridSelector(Launches &launches, const Quantiles &quantiles)
    : launches(launches), e(launches.e), quantiles(quantiles),
      keys(quantiles.keys), i32(e.getI32Type()), i64(e.getI64Type()),
      index(e.getIndexType()), topBits(std::min(keys.bits, kTopBits)),
      topDigits(std::max(int64_t{1} << topBits, kThreads)),
      jobs(quantiles.entries * quantiles.fractions) {
  Expr wanted =
      (e.index(launches.countBlocks(kBlocksPerSM)) / quantiles.entries.max(1))
          .max(1);
  share = quantiles.length.ceilDiv(wanted)
              .max(kShortestPart)
              .roundUp(kThreads)
              .min(kLongestPart);
  parts = quantiles.length.ceilDiv(share);
  int64_t mostKept =
      std::min(kMostKeptBytes, launches.target.getScratchLimit() / 4) /
      getStorageBytes(keys.type);
  room = keys.bits <= kTopBits + kDigitBits
             ? e.index(0)
             : (share / kSamplesPerKept)
                   .min(e.index(mostKept) / (jobs * parts).max(1));
}

SmallVector<Room> GridSelector::getRooms() const {
  Expr digits = jobs * (keys.bits > topBits ? kDigits : 0);
  return {{i64, quantiles.entries * topDigits},
          {i64, digits},
          {keys.type, digits},
          {keys.type, jobs},
          {i64, jobs},
          {keys.type, jobs},
          {i32, jobs},
          {i32, jobs * parts},
          {keys.type, jobs * parts * room}};
}

/// Neighbouring blocks read the same part for an entry's jobs, and so share it
/// through L2.
GridSelector::Part GridSelector::getPart(Expr block, Expr jobsPerEntry) const {
  Expr entry = block / jobsPerEntry / parts,
       first = block / jobsPerEntry % parts * share;
  return {entry * jobsPerEntry + block % jobsPerEntry,
          quantiles.input.locateRow(entry), first,
          (first + share).min(quantiles.length)};
}

void GridSelector::forEachInPart(const ThreadBlock &block, const Part &part,
                                 function_ref<void(Expr, Expr)> use) const {
  loopInBatches(
      e, part.first + block.thread, part.end, kThreads, kLoadsInFlight,
      [&](Expr column) { return quantiles.readKey(part.start, column); }, use);
}

Target GridSelector::aim(Expr job) const {
  Expr entry = job / quantiles.fractions,
       last = topCounts.load(entry * topDigits + ((1 << topBits) - 1));
  return quantiles.aim(
      entry, job % quantiles.fractions,
      keys.isNaN(keys.getGreatest()).select(last.to(index), 0));
}

void GridSelector::witness(Scope scope, Array words, Expr counter,
                           Expr rest) const {
  auto disagrees = [&](Expr seen) {
    Expr isOther = seen != rest;
    return isOther & (seen != kMixed);
  };
  e.when(disagrees(e.emit<AtomicLoadOp>(keys.type, scope, words, counter)),
         [&] {
           Expr old = e.emit<AtomicCasOp>(keys.type, scope, rest.like(kNoKeys),
                                          rest, words, counter),
                hadKeys = old != kNoKeys;
           e.when(hadKeys & disagrees(old), [&] {
             AtomicCasOp::create(e, keys.type, scope, old, old.like(kMixed),
                                 words, counter);
           });
         });
}

/// Lowers a job's word to the least that any thread has.
void GridSelector::lower(ThreadBlock &block, Expr own, Array words,
                         Expr job) const {
  Expr least = findLeastInBlock(block, own, block.shared.view({"least"}));
  Total total{Combiner::Min,
              e.getIntegerType(own.getType().getIntOrFloatBitWidth(),
                               /*isSigned=*/false),
              /*isCount=*/false};
  e.when(block.thread == 0, [&] {
    Totals(e, total).mergeInto(0, Scope::Device, words, job, least);
  });
}

void GridSelector::clear() {
  launches.forEach("clear_digits", topCounts.size().max(counts.size()),
                   [&](Expr i) {
                     for (const Array &words : {topCounts, counts, witnesses})
                       e.when(i < words.size(), [&] { words.store(i, 0); });
                   });
}

void GridSelector::countTop() {
  launches.launch(
      "count_top", {kThreads, quantiles.entries * parts}, kBlocksPerSM,
      {{{"counts"}, i32, topDigits}}, [&](ThreadBlock &block) {
        Array own = block.shared.view({"counts"});
        block.forEachInBlock(e.index(topDigits),
                             [&](Expr digit) { own.store(digit, 0); });
        block.syncBlock();
        Part part = getPart(block.block, e.index(1));
        forEachInPart(block, part, [&](Expr key, Expr) {
          AtomicAddOp::create(e, Scope::Block, e.i32(1), own,
                              (key >> (keys.bits - topBits)).to(index));
        });
        block.syncBlock();
        block.forEachInBlock(e.index(topDigits), [&](Expr digit) {
          Expr count = own.load(digit);
          e.when(count != 0, [&] {
            AtomicAddOp::create(e, Scope::Device, count.to(i64), topCounts,
                                part.job * topDigits + digit);
          });
        });
      });
}

void GridSelector::countPart(ThreadBlock &block, const Part &part,
                             Expr freeBits, Expr shift) const {
  Array own = block.shared.view({"counts"}),
        seen = block.shared.view({"witnesses"}),
        cursor = block.shared.view({"cursor"});
  Expr zero = e.index(0), digits = e.index(kDigits),
       firstKept = block.block * room;
  block.forEachInBlock(digits, [&](Expr digit) {
    own.store(digit, 0);
    seen.store(digit, kNoKeys);
  });
  e.when(block.thread == 0, [&] { cursor.store(zero, 0); });
  block.syncBlock();

  Expr low = lows.load(part.job), span = keys.getMask(freeBits),
       high = low + span, restMask = keys.getMask(shift);
  Expr isSecond = freeBits == keys.bits - topBits;
  Variable above = e.variable(keys.getGreatest()),
           keeps = e.variable(isSecond & (shift != 0));
  auto take = [&](Expr key, Expr) {
    above.set((key > high).select(key.min(above.get()), above.get()));
    e.when(key - low <= span, [&] {
      Expr digit = ((key - low) >> shift.to(keys.type)).to(index);
      AtomicAddOp::create(e, Scope::Block, e.i32(1), own, digit);
      witness(Scope::Block, seen, digit, (key & restMask) + 1);
      e.when(keeps.get(), [&] {
        Expr place =
            e.emit<AtomicFetchAddOp>(i32, Scope::Block, e.i32(1), cursor, zero)
                .to(index);
        keeps.set(place < room);
        e.when(keeps.get(), [&] { kept.store(firstKept + place, key); });
      });
    });
  };
  Variable keptHere = e.variable(room + 1);
  e.when(!isSecond,
         [&] { keptHere.set(keptCounts.load(block.block).to(index)); });
  e.when(
      keptHere.get() > room, [&] { forEachInPart(block, part, take); },
      [&] {
        loopInBatches(
            e, firstKept + block.thread, firstKept + keptHere.get(), kThreads,
            kLoadsInFlight / 2, [&](Expr place) { return kept.load(place); },
            take);
      });

  lower(block, above.get(), aboves, part.job);
  e.when(isSecond & (block.thread == 0),
         [&] { keptCounts.store(block.block, cursor.load(zero)); });
  block.forEachInBlock(digits, [&](Expr digit) {
    Expr count = own.load(digit), counter = part.job * kDigits + digit;
    e.when(count != 0, [&] {
      AtomicAddOp::create(e, Scope::Device, count.to(i64), counts, counter);
      e.when(shift != 0, [&] {
        witness(Scope::Device, witnesses, counter, seen.load(digit));
      });
    });
  });
}

void GridSelector::countNext(Expr freeBits, Expr shift) {
  launches.launch("count_next", {kThreads, jobs * parts}, kBlocksPerSM,
                  {{{"least"}, i64, kWarps},
                   {{"witnesses"}, keys.type, kDigits},
                   {{"counts"}, i32, kDigits},
                   {{"cursor"}, i32, 1}},
                  [&](ThreadBlock &block) {
                    Part part = getPart(block.block, quantiles.fractions);
                    e.when(areKnown.load(part.job) == 0,
                           [&] { countPart(block, part, freeBits, shift); });
                  });
}

/// The digit has `shift` bits below it.
void GridSelector::pickInBlock(ThreadBlock &block, Expr shift,
                               bool isTop) const {
  Expr job = block.block;
  Target target = aim(job);
  int64_t each = (isTop ? topDigits : kDigits) / kThreads;
  Expr firstDigit = block.thread * each,
       first = (isTop ? target.entry * topDigits : job * kDigits) + firstDigit;
  Expr low = isTop ? e.constant(keys.type, 0) : lows.load(job),
       rank = isTop ? target.rank.to(i64) : ranks.load(job);
  auto own = llvm::map_to_vector(llvm::seq(each), [&](int64_t i) {
    return (isTop ? topCounts : counts).load(first + i);
  });
  Expr sum = std::accumulate(own.begin(), own.end(), rank.like(0));
  if (isTop)
    e.when(block.thread == 0, [&] { aboves.store(job, keys.getGreatest()); });
  Expr rest = rank - BlockScan(block, block.shared.view({"sums"}))(sum).before,
       isLast = shift == 0;
  auto getLow = [&](const Place &place) {
    return low + ((firstDigit + place.counter.to(index)).to(keys.type)
                  << shift.to(keys.type));
  };

  // After the last digit, no pass is left to find the next key.
  e.when(isLast & (rest + 1 < sum),
         [&] { aboves.store(job, getLow(findRank(own, rest + 1))); });
  block.syncBlock();
  e.when(rest < sum, [&] {
    Place place = findRank(own, rest);
    Expr key = getLow(place), repeats = place.rank + 1 < place.count,
         isKnown = isLast | target.isVoid;
    if (!isTop) {
      Expr seen = witnesses.load(first + place.counter.to(index)),
           isSure = repeats | !target.needsNext;
      isSure = isSure & !isLast;
      isSure = isSure & (seen != kMixed);
      key = isSure.select(key + seen - 1, key);
      isKnown = isKnown | isSure;
    }
    lows.store(job, key);
    ranks.store(job, isKnown.select(place.rank.like(-1), place.rank));
    areKnown.store(job, isKnown.to(i32));
    if (!quantiles.locates)
      e.when(isKnown, [&] {
        quantiles.write(target, key, repeats.select(key, aboves.load(job)));
      });
  });
  for (int64_t i : llvm::seq(isTop ? 0 : each)) {
    counts.store(first + i, 0);
    witnesses.store(first + i, kNoKeys);
  }
}

void GridSelector::pick(Expr shift, bool isTop) {
  launches.launch(isTop ? "pick_top" : "pick_next", {kThreads, jobs}, 1,
                  {{{"sums"}, i64, kWarps}}, [&](ThreadBlock &block) {
                    e.when(isTop ? e.boolean(true)
                                 : areKnown.load(block.block) == 0,
                           [&] { pickInBlock(block, shift, isTop); });
                  });
}

/// A job that is known has its key in `lows`, and all ones in `ranks`, which
/// now takes its place.
void GridSelector::locate() {
  launches.launch(
      "locate", {kThreads, jobs * parts}, kBlocksPerSM,
      {{{"least"}, i64, kWarps}}, [&](ThreadBlock &block) {
        Part part = getPart(block.block, quantiles.fractions);
        Expr wanted = lows.load(part.job);
        Variable place = e.variable(e.constant(i64, -1));
        forEachInPart(block, part, [&](Expr key, Expr column) {
          place.set((key == wanted)
                        .select(column.to(i64).min(place.get()), place.get()));
        });
        lower(block, place.get(), ranks, part.job);
      });
  launches.forEach("write_places", jobs, [&](Expr job) {
    quantiles.writePlace(aim(job), ranks.load(job));
  });
}

void GridSelector::emit(ArrayRef<Array> rooms) {
  for (auto [array, given] : llvm::zip_equal(
           std::array{&topCounts, &counts, &witnesses, &lows, &ranks, &aboves,
                      &areKnown, &keptCounts, &kept},
           rooms))
    *array = given;
  clear();
  countTop();
  Expr lowerBits = e.index(keys.bits - topBits);
  pick(lowerBits, /*isTop=*/true);
  if (keys.bits > topBits)
    e.loop(0, lowerBits, kDigitBits, [&](Expr taken) {
      Expr freeBits = lowerBits - taken,
           shift = freeBits.max(kDigitBits) - kDigitBits;
      countNext(freeBits, shift);
      pick(shift, /*isTop=*/false);
    });
  if (quantiles.locates)
    locate();
}

SmallVector<Requirement> histo::requireGrid(Launches &launches,
                                            const Quantiles &quantiles) {
  return launches.requireRooms(GridSelector(launches, quantiles).getRooms(),
                               "the counts of digits");
}

void histo::selectInGrid(Launches &launches, const Quantiles &quantiles) {
  GridSelector selector(launches, quantiles);
  launches.withRooms(selector.getRooms(), "the counts of digits",
                     [&](ArrayRef<Array> rooms) { selector.emit(rooms); });
}
