//===- Quantile.cpp - Select by counting digits, on a CPU -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A radix select. Each pass counts the next digit of the keys that are still
// candidates, and the counts say which digit the wanted rank has. It ends once
// those keys are all equal. With few entries, the tasks share each pass.
//
//===----------------------------------------------------------------------===//

#include "CPU/Lowerings.h"
#include "histo/Planning/CpuTuning.h"

using namespace mlir;
using namespace mlir::histo;

/// The words that follow the counters of a table: spare counters for the keys
/// that are no longer candidates, and then what a pass finds out.
static constexpr int64_t kSpares = 8, kNans = kSpares, kDropped = kNans + 1,
                         kLeast = kDropped + 1, kMost = kLeast + 1,
                         kAbove = kMost + 1;

namespace {
/// The keys that are still candidates: `low`, with any `freeBits` below.
struct Bucket {
  Expr low, freeBits;
};

class Selector {
public:
  Selector(const Samples &samples, const Workers &workers);
  void emit();

private:
  /// Fills a table with the counts of a whole entry.
  using Pass = function_ref<void(const Bucket &, Expr table)>;

  Expr getStep(const Bucket &bucket) const {
    return bucket.freeBits.min(digitBits);
  }
  Expr getWord(Expr table, int64_t word) const {
    return table + counters + word;
  }
  Expr loadKey(Expr table, int64_t word) const {
    return tables.load(getWord(table, word)).to(keys.type);
  }
  void count(Expr entry, Expr begin, Expr end, const Bucket &bucket, Expr table,
             Workers::Loop loop) const;
  void merge(Expr from, Expr into) const;
  void select(Expr entry, const Target &target, Expr first, Expr later,
              Pass pass) const;
  void selectAll(Expr entry, Expr first, Pass pass) const;

  const Samples &samples;
  const Quantiles &quantiles;
  const Workers &workers;
  Emitter &e;
  const Keys &keys;
  Expr digitBits, counters, tableSize;
  /// Of indices. A table is given by where it starts.
  Array tables;
};
} // namespace

Selector::Selector(const Samples &samples, const Workers &workers)
    : samples(samples), quantiles(*samples.operands.quantiles),
      workers(workers), e(workers.e), keys(quantiles.keys),
      digitBits((quantiles.length >> (cpu::kLog2SamplesPerDigit + 1))
                    .bitWidth()
                    .max(cpu::kFewestDigitBits)
                    .min(std::min(keys.bits, cpu::kMostDigitBits))),
      counters(e.index(1) << digitBits),
      tableSize(counters + (kAbove + cpu::kApartBytes / sizeof(int64_t))) {}

void Selector::count(Expr entry, Expr begin, Expr end, const Bucket &bucket,
                     Expr table, Workers::Loop loop) const {
  Type i32 = e.getI32Type(), index = e.getIndexType();
  e.loop(0, counters, 1, [&](Expr digit) { tables.store(table + digit, 0); });
  Expr greatest = keys.getGreatest(),
       shift = (bucket.freeBits - getStep(bucket)).to(keys.type);
  Expr span = greatest >> (e.index(keys.bits) - bucket.freeBits).to(keys.type);
  Variable nans = e.variable(e.index(0)), dropped = e.variable(e.index(0)),
           least = e.variable(greatest), most = e.variable(greatest.like(0)),
           above = e.variable(greatest);
  Array slots = e.localArray(cpu::kDigitBlockSamples, i32);
  Expr blocks = (end - begin).ceilDiv(cpu::kDigitBlockSamples);
  loop(e.index(0), blocks, [&](Expr block) {
    Expr first = begin + block * cpu::kDigitBlockSamples,
         size = (end - first).min(cpu::kDigitBlockSamples);
    Variable hits = e.variable(e.i32(0)), nansHere = e.variable(e.i32(0));
    e.loop(0, size, 1, [&](Expr turn) {
      Contribution sample = samples.read(entry, first + turn);
      dropped.set(dropped.get() + (!sample.keep).to(index));
      Expr key = quantiles.getKey(sample), isIn = key - bucket.low <= span;
      Expr spare = counters.to(i32) + turn.to(i32) % kSpares;
      slots.store(turn,
                  isIn.select(((key - bucket.low) >> shift).to(i32), spare));
      hits.set(hits.get() | isIn.to(i32));
      nansHere.set(nansHere.get() + keys.isNaN(key).to(i32));
      least.set(isIn.select(key, greatest).min(least.get()));
      most.set(isIn.select(key, 0).max(most.get()));
      above.set(
          (key > bucket.low + span).select(key, greatest).min(above.get()));
    });
    auto [row, column] = samples.input.locateSample(entry, first);
    samples.prefetch(row, column, cpu::kDigitBlockSamples);
    nans.set(nans.get() + nansHere.get().to(index));
    e.when(hits.get() != 0, [&] {
      e.loop(0, size, 1, [&](Expr turn) {
        Expr slot = table + slots.load(turn).to(index);
        tables.store(slot, tables.load(slot) + 1);
      });
    });
  });
  for (auto [word, found] : {std::pair(kNans, nans),
                             {kDropped, dropped},
                             {kLeast, least},
                             {kMost, most},
                             {kAbove, above}})
    tables.store(getWord(table, word), found.get().to(index));
}

void Selector::merge(Expr from, Expr into) const {
  auto update = [&](Expr word, Expr (Expr::*combine)(Term) const) {
    Expr old = tables.load(into + word);
    tables.store(into + word, (old.*combine)(tables.load(from + word)));
  };
  e.loop(0, counters, 1, [&](Expr digit) { update(digit, &Expr::operator+); });
  update(counters + kNans, &Expr::operator+);
  update(counters + kDropped, &Expr::operator+);
  update(counters + kLeast, &Expr::min);
  update(counters + kMost, &Expr::max);
  update(counters + kAbove, &Expr::min);
}

void Selector::select(Expr entry, const Target &target, Expr first, Expr later,
                      Pass pass) const {
  Variable low = e.variable(e.constant(keys.type, 0)),
           freeBits = e.variable(e.index(keys.bits)),
           rank = e.variable(target.rank), size = e.variable(quantiles.length),
           table = e.variable(first), above = e.variable(keys.getGreatest());
  auto isOpen = [&] { return (freeBits.get() != 0) & !target.isVoid; };
  e.loopWhile(isOpen, [&] {
    Expr counts = table.get(), least = loadKey(counts, kLeast),
         step = getStep({low.get(), freeBits.get()});
    above.set(loadKey(counts, kAbove));
    Expr last = (e.index(1) << step) - 1;
    auto descend = [&] {
      Variable digit = e.variable(e.index(0));
      // The counts of an interrupted pass may not reach the rank.
      auto skipWhile = [&](function_ref<Expr(Expr count)> isSkipped,
                           Emitter::Body onSkip) {
        auto goesOn = [&] {
          Expr isLeft = digit.get() < last;
          return isLeft & isSkipped(tables.load(counts + digit.get()));
        };
        e.loopWhile(goesOn, [&] {
          onSkip();
          digit.set(digit.get() + 1);
        });
      };
      skipWhile(
          [&](Expr count) { return count <= rank.get(); },
          [&] { rank.set(rank.get() - tables.load(counts + digit.get())); });
      size.set(tables.load(counts + digit.get()));
      freeBits.set(freeBits.get() - step);
      Expr parent = low.get();
      low.set(parent + (digit.get() << freeBits.get()).to(keys.type));
      table.set(later);
      e.when(
          freeBits.get() != 0,
          [&] { pass({low.get(), freeBits.get()}, later); },
          [&] {
            e.when(low.get() < loadKey(counts, kMost), [&] {
              digit.set(digit.get() + 1);
              skipWhile([](Expr count) { return count == 0; }, [] {});
              above.set(parent + digit.get().to(keys.type));
            });
          });
    };
    e.when(least < loadKey(counts, kMost), descend, [&] {
      low.set(least);
      freeBits.set(0);
    });
  });

  Expr key = low.get();
  if (!quantiles.locates)
    return quantiles.write(
        target, key, (rank.get() + 1 < size.get()).select(key, above.get()));
  Variable column = e.variable(e.index(0));
  e.loopWhile(
      [&] {
        Expr isLeft = column.get() + 1 < quantiles.length;
        Contribution sample = samples.read(entry, column.get());
        return isLeft & !(sample.keep & (quantiles.getKey(sample) == key));
      },
      [&] { column.set(column.get() + 1); });
  quantiles.writePlace(target, column.get());
}

/// The first pass serves all the quantiles. Later ones use the next table.
void Selector::selectAll(Expr entry, Expr first, Pass pass) const {
  pass({e.constant(keys.type, 0), e.index(keys.bits)}, first);
  e.loop(0, quantiles.fractions, 1, [&](Expr number) {
    select(entry,
           quantiles.findTarget(samples.input.getNumber(entry), number,
                                tables.load(getWord(first, kNans)),
                                tables.load(getWord(first, kDropped))),
           first, first + tableSize, pass);
  });
}

void Selector::emit() {
  Expr entries = quantiles.entries, length = quantiles.length,
       zero = e.index(0);
  Expr tasks = workers.countTasks(entries * length),
       helpers = workers.countTasks(length);
  auto shareEntries = [&] {
    workers.run(tasks, [&](Expr task, Workers::Loop loop) {
      auto [begin, end] = getShare(entries, task, tasks);
      loop(begin, end, [&](Expr entry) {
        selectAll(entry, task * 2 * tableSize,
                  [&](const Bucket &bucket, Expr table) {
                    count(entry, zero, length, bucket, table, loop);
                  });
      });
    });
  };
  auto sharePasses = [&](Expr entry) {
    selectAll(entry, zero, [&](const Bucket &bucket, Expr table) {
      auto getTable = [&](Expr task) {
        return (task == 0).select(table, (task + 1) * tableSize);
      };
      workers.run(helpers, [&](Expr task, Workers::Loop loop) {
        auto [begin, end] = getShare(length, task, helpers);
        count(entry, begin, end, bucket, getTable(task), loop);
      });
      e.loop(1, helpers, 1, [&](Expr task) { merge(getTable(task), table); });
    });
  };
  Temporary all{e.getIndexType(), tasks * 2 * tableSize};
  workers.withTemporaries(all, [&](ArrayRef<Array> temporaries) {
    tables = temporaries.front();
    Expr areFew = entries < tasks * cpu::kStepsPerTask;
    auto inTurn = [&] { e.loop(0, entries, 1, sharePasses); };
    e.when(areFew & (helpers > 1), inTurn, shareEntries);
  });
}

void histo::selectQuantiles(const Operands &operands, const Workers &workers) {
  Emitter &e = workers.e;
  const Quantiles &quantiles = *operands.quantiles;
  Samples samples(operands, Mapping::Thread);
  Variable areValid = e.variable(e.boolean(true));
  if (quantiles.fractionArray)
    e.loop(0, quantiles.fractions, 1, [&](Expr number) {
      Requirement requirement = quantiles.checkFraction(number);
      requireArguments(e, requirement, [] {});
      areValid.set(areValid.get() & requirement.holds);
    });
  e.when(areValid.get(), [&] {
    if (workers.areThreads)
      return Selector(samples, workers).emit();
    e.loopNest(
        {quantiles.entries, quantiles.fractions}, [&](ArrayRef<Expr> point) {
          quantiles.selectInOrder(
              [&](Expr column) { return samples.read(point[0], column); },
              samples.input.getNumber(point[0]), point[1]);
        });
  });
}
