//===- GridSelect.cpp - Radix select by many blocks -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// For each digit of the keys, from the top, one launch counts and another picks
// the digit that the wanted rank has. The top digit is counted once for all of
// an entry's quantiles. Plain histograms would read f32 samples three times.
// Two things make that twice on most data:
//
// - While it counts the second digit, a block copies the keys that have the
//   first to scratch memory. If all fit, it reads only those from then on.
// - If they do not fit, the cause is often ties. So each counter notes whether
//   its keys have common low bits. If they do, the quantile is known.
//
//===----------------------------------------------------------------------===//

#include "GPU/Combiner/SharedCounters.h"
#include "GPU/Device/Scan.h"
#include "GPU/Tiers/Select/Selection.h"
#include "Planning/Tiers/Scan.h"
#include "histo/IR/LoweredOps.h"

#include <numeric>

using namespace mlir;
using namespace mlir::histo;
using Model = GridSelectModel;

static constexpr int64_t kDigitBits = Model::kDigitBits,
                         kDigits = Model::kDigits,
                         kPickThreads = Model::kPickThreads;
/// A word of "low bits" is one more than the bits that all the keys of its
/// counter have below the digit, or else one of these.
static constexpr int64_t kNoKeys = 0, kMixed = -1;

static void forEachKey(Kernel &kernel, const ThreadGroup &threadGroup,
                       function_ref<void(Expr key, Expr keep)> use) {
  Reader(threadGroup).forEachTile([&](const Tile &tile) {
    kernel.e.when(tile.mask, [&] {
      for (const Point &point : tile.points) {
        Contribution sample = kernel.binner.contribute(point);
        use(kernel.host.quantiles->getKey(sample), sample.keep);
      }
    });
  });
}

namespace {
/// A job is one quantile of one entry.
class GridSelector {
public:
  explicit GridSelector(Launcher &launcher);
  void emit();

private:
  /// Launches a block for each part of each job's entry, or, with one job for
  /// each entry, of the entries themselves.
  void launchForParts(
      StringRef role, Expr jobsPerEntry, BufferList shared,
      function_ref<void(Kernel &, const ThreadGroup &, Expr job)> body);
  Target findTarget(Expr job) const;
  void noteLowBits(Scope scope, Array words, Expr counter, Expr bits) const;
  void lowerToLeast(Kernel &kernel, Expr own, Array words, Expr job) const;

  void countTop(Kernel &kernel, const ThreadGroup &threadGroup,
                Expr entry) const;
  void countNext(Kernel &kernel, const ThreadGroup &threadGroup, Expr job,
                 Expr freeBits, Expr shift) const;
  void pick(Expr shift, bool isTop);
  void pickInBlock(Kernel &kernel, Expr shift, bool isTop) const;
  void locate();

  Launcher &launcher;
  Emitter &e;
  const Workload &workload;
  const Quantiles &quantiles;
  const Keys &keys;
  Type i32, i64, index;
  int64_t topBits, topDigits;
  Expr jobs, mostKept;
  /// Counts for each entry; counts and common low bits for each job.
  Array topCounts, counts, lowBits;
  /// For each job: the digits that are picked so far; the rank among the keys
  /// that start with those; the least key above them; whether the quantile is
  /// known.
  Array prefixes, ranks, nextKeys, areKnown;
  /// For each block.
  Array keptCounts, keptKeys;
};
} // namespace

GridSelector::GridSelector(Launcher &launcher)
    : launcher(launcher), e(launcher.e), workload(launcher.call.workload),
      quantiles(*launcher.call.host.quantiles), keys(quantiles.keys),
      i32(e.getI32Type()), i64(e.getI64Type()), index(e.getIndexType()),
      topBits(Model::getTopBits(workload)),
      topDigits(Model::getTopDigits(workload)), jobs(launcher.call.host.keys),
      mostKept(
          launcher.compute(Model::getMostKept(workload, launcher.variant))),
      topCounts(launcher.getScratch({"top counts"})),
      counts(launcher.getScratch({"counts"})),
      lowBits(launcher.getScratch({"low bits"})),
      prefixes(launcher.getScratch({"prefixes"})),
      ranks(launcher.getScratch({"ranks"})),
      nextKeys(launcher.getScratch({"next keys"})),
      areKnown(launcher.getScratch({"are known"})),
      keptCounts(launcher.getScratch({"kept counts"})),
      keptKeys(launcher.getScratch({"kept keys"})) {}

/// Neighbouring blocks read the same part, and so share it through L2.
void GridSelector::launchForParts(
    StringRef role, Expr jobsPerEntry, BufferList shared,
    function_ref<void(Kernel &, const ThreadGroup &, Expr)> body) {
  const Variant &variant = launcher.variant;
  Grid grid{*variant.threads, launcher.getDivision().blocks * jobsPerEntry};
  launcher.launch({role, grid, std::move(shared), *variant.blocksPerSM,
                   /*readsInput=*/true},
                  [&](Kernel &kernel) {
                    ThreadGroup threadGroup(kernel, kernel.division,
                                            kernel.block / jobsPerEntry);
                    body(kernel, threadGroup,
                         threadGroup.getEntry() * jobsPerEntry +
                             kernel.block % jobsPerEntry);
                  });
}

Target GridSelector::findTarget(Expr job) const {
  Expr entry = job / quantiles.fractions, first = entry * (topDigits + 1);
  return quantiles.findTarget(
      launcher.call.input.getNumber(entry), job % quantiles.fractions,
      topCounts.load(first + ((1 << topBits) - 1)).to(index),
      topCounts.load(first + topDigits).to(index));
}

void GridSelector::noteLowBits(Scope scope, Array words, Expr counter,
                               Expr bits) const {
  auto disagrees = [&](Expr seen) {
    Expr isOther = seen != bits;
    return isOther & (seen != kMixed);
  };
  e.when(disagrees(e.emit<AtomicLoadOp>(keys.type, scope, words, counter)),
         [&] {
           Expr old = e.emit<AtomicCasOp>(keys.type, scope, bits.like(kNoKeys),
                                          bits, words, counter),
                hadKeys = old != kNoKeys;
           e.when(hadKeys & disagrees(old), [&] {
             AtomicCasOp::create(e, keys.type, scope, old, old.like(kMixed),
                                 words, counter);
           });
         });
}

/// Lowers a job's word to the least value that any thread has.
void GridSelector::lowerToLeast(Kernel &kernel, Expr own, Array words,
                                Expr job) const {
  Expr least = findLeastInBlock(kernel, own, kernel.shared.view({"least"}));
  Total total{Combiner::Min,
              e.getIntegerType(own.getType().getIntOrFloatBitWidth(),
                               /*isSigned=*/false),
              /*isCount=*/false};
  e.when(kernel.thread == 0, [&] {
    Totals(e, total).mergeInto(0, Scope::Device, words, job, least);
  });
}

void GridSelector::countTop(Kernel &kernel, const ThreadGroup &threadGroup,
                            Expr entry) const {
  DigitCounters own(kernel);
  kernel.syncBlock();
  forEachKey(kernel, threadGroup, [&](Expr key, Expr keep) {
    own.add(key >> (keys.bits - topBits));
    e.when(!keep, [&] { own.add(e.i32(topDigits)); });
  });
  kernel.syncBlock();
  kernel.forEachInBlock(e.index(topDigits + 1), [&](Expr digit) {
    Expr count = own.read(digit);
    e.when(count != 0, [&] {
      AtomicAddOp::create(e, Scope::Device, count.to(i64), topCounts,
                          entry * (topDigits + 1) + digit);
    });
  });
}

/// The digit is the bits from `shift` up to `freeBits`, which are not picked.
void GridSelector::countNext(Kernel &kernel, const ThreadGroup &threadGroup,
                             Expr job, Expr freeBits, Expr shift) const {
  DigitCounters own(kernel);
  Array ownLowBits = kernel.shared.view({"low bits"}),
        cursor = kernel.shared.view({"cursor"});
  Expr zero = e.index(0), digits = e.index(kDigits),
       firstKept = kernel.block * mostKept;
  kernel.forEachInBlock(digits,
                        [&](Expr digit) { ownLowBits.store(digit, kNoKeys); });
  e.when(kernel.thread == 0, [&] { cursor.store(zero, 0); });
  kernel.syncBlock();

  Expr low = prefixes.load(job), span = keys.getMask(freeBits),
       high = low + span, lowMask = keys.getMask(shift);
  Expr isSecond = freeBits == keys.bits - topBits;
  Variable next = e.variable(keys.getGreatest()),
           keeps = e.variable(isSecond & (shift != 0));
  auto take = [&](Expr key, Expr) {
    next.set((key > high).select(key.min(next.get()), next.get()));
    e.when(key - low <= span, [&] {
      Expr digit = ((key - low) >> shift.to(keys.type)).to(index);
      own.add(digit);
      noteLowBits(Scope::Block, ownLowBits, digit, (key & lowMask) + 1);
      e.when(keeps.get(), [&] {
        Expr place =
            e.emit<AtomicFetchAddOp>(i32, Scope::Block, e.i32(1), cursor, zero)
                .to(index);
        keeps.set(place < mostKept);
        e.when(keeps.get(), [&] { keptKeys.store(firstKept + place, key); });
      });
    });
  };
  Expr kept = e.valueIf(
      !isSecond, [&] { return keptCounts.load(kernel.block).to(index); },
      mostKept + 1);
  e.when(
      kept > mostKept, [&] { forEachKey(kernel, threadGroup, take); },
      [&] {
        loopInBatches(
            e, firstKept + kernel.thread, firstKept + kept, kernel.grid.threads,
            Model::kKeptLoadsInFlight,
            [&](Expr place) { return keptKeys.load(place); }, take);
      });

  lowerToLeast(kernel, next.get(), nextKeys, job);
  e.when(isSecond & (kernel.thread == 0),
         [&] { keptCounts.store(kernel.block, cursor.load(zero)); });
  kernel.forEachInBlock(digits, [&](Expr digit) {
    Expr count = own.read(digit), counter = job * kDigits + digit;
    e.when(count != 0, [&] {
      AtomicAddOp::create(e, Scope::Device, count.to(i64), counts, counter);
      e.when(shift != 0, [&] {
        noteLowBits(Scope::Device, lowBits, counter, ownLowBits.load(digit));
      });
    });
  });
}

/// The digit has `shift` bits below it.
void GridSelector::pickInBlock(Kernel &kernel, Expr shift, bool isTop) const {
  Expr job = kernel.block;
  Target target = findTarget(job);
  int64_t each = (isTop ? topDigits : kDigits) / kPickThreads;
  Expr firstDigit = kernel.thread * each,
       first = (isTop ? job / quantiles.fractions * (topDigits + 1)
                      : job * kDigits) +
               firstDigit;
  Expr prefix = isTop ? e.constant(keys.type, 0) : prefixes.load(job),
       rank = isTop ? target.rank.to(i64) : ranks.load(job);
  auto own = llvm::map_to_vector(llvm::seq(each), [&](int64_t i) {
    return (isTop ? topCounts : counts).load(first + i);
  });
  Expr sum = std::accumulate(own.begin(), own.end(), rank.like(0));
  if (isTop)
    e.when(kernel.thread == 0, [&] {
      checkFraction(kernel, target.number);
      nextKeys.store(job, keys.getGreatest());
    });
  Expr rest =
           rank - BlockScan(kernel, kernel.shared.view({"sums"}))(sum).before,
       isLast = shift == 0;
  auto extend = [&](const Place &place) {
    return prefix + ((firstDigit + place.counter.to(index)).to(keys.type)
                     << shift.to(keys.type));
  };

  // After the last digit, no pass is left to find the next key.
  e.when(isLast & (rest + 1 < sum),
         [&] { nextKeys.store(job, extend(findRank(own, rest + 1))); });
  kernel.syncBlock();
  e.when(rest < sum, [&] {
    Place place = findRank(own, rest);
    Expr key = extend(place), repeats = place.rank + 1 < place.count,
         isKnown = isLast | target.isVoid;
    if (!isTop) {
      Expr common = lowBits.load(first + place.counter.to(index)),
           isTied = repeats | !target.needsNext;
      isTied = isTied & !isLast;
      isTied = isTied & (common != kMixed);
      key = isTied.select(key + common - 1, key);
      isKnown = isKnown | isTied;
    }
    prefixes.store(job, key);
    ranks.store(job, isKnown.select(place.rank.like(-1), place.rank));
    areKnown.store(job, isKnown.to(i32));
    if (!quantiles.locates)
      e.when(isKnown, [&] {
        quantiles.write(target, key, repeats.select(key, nextKeys.load(job)));
      });
  });
  for (int64_t i : llvm::seq(isTop ? 0 : each)) {
    counts.store(first + i, 0);
    lowBits.store(first + i, kNoKeys);
  }
}

void GridSelector::pick(Expr shift, bool isTop) {
  Step step{isTop ? "pick_top" : "pick_next",
            {kPickThreads, jobs},
            ScanModel::getWarpSums(i64, kPickThreads)};
  launcher.launch(step, [&](Kernel &kernel) {
    Expr isOpen = isTop ? e.boolean(true) : areKnown.load(kernel.block) == 0;
    e.when(isOpen, [&] { pickInBlock(kernel, shift, isTop); });
  });
}

/// A job that is known has its key in `prefixes`, and all ones in `ranks`,
/// which now takes the sample's index.
void GridSelector::locate() {
  launchForParts(
      "locate", quantiles.fractions,
      {Model::getWarpMinima(workload, launcher.variant)},
      [&](Kernel &kernel, const ThreadGroup &threadGroup, Expr job) {
        lowerToLeast(kernel,
                     findFirstWithKey(kernel, threadGroup, prefixes.load(job)),
                     ranks, job);
      });
  launcher.forEach("write_places", jobs, [&](Kernel &, Expr job) {
    quantiles.writePlace(findTarget(job), ranks.load(job));
  });
}

void GridSelector::emit() {
  Expr most = topCounts.size().max(counts.size());
  launcher.forEach("clear_digits", most, [&](Kernel &, Expr i) {
    for (const Array &words : {topCounts, counts, lowBits})
      e.when(i < words.size(), [&] { words.store(i, 0); });
  });
  launchForParts("count_top", e.index(1), Model::getTopShared(workload),
                 [&](Kernel &kernel, const ThreadGroup &threadGroup,
                     Expr entry) { countTop(kernel, threadGroup, entry); });
  Expr lowerBits = e.index(keys.bits - topBits);
  pick(lowerBits, /*isTop=*/true);
  if (keys.bits > topBits)
    e.loop(0, lowerBits, kDigitBits, [&](Expr taken) {
      Expr freeBits = lowerBits - taken,
           shift = freeBits.max(kDigitBits) - kDigitBits;
      launchForParts(
          "count_next", quantiles.fractions,
          Model::getNextShared(workload, launcher.variant),
          [&](Kernel &kernel, const ThreadGroup &threadGroup, Expr job) {
            e.when(areKnown.load(job) == 0, [&] {
              countNext(kernel, threadGroup, job, freeBits, shift);
            });
          });
      pick(shift, /*isTop=*/false);
    });
  if (quantiles.locates)
    locate();
}

static LaunchNeeds getNeeds(const Call &call) {
  return {{{call.input.samples != 0, "there are no samples"}}};
}

template <>
TierEmitter histo::getEmitter<Tier::GridSelect>() {
  return {nullptr, getNeeds,
          [](Launcher &launcher) { GridSelector(launcher).emit(); }};
}
