//===- LongEntries.cpp - Quantiles of long entries on the CPU -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The keys of an entry are cut into ranges, or *cells*. The tasks count those,
// and then copy only the cells that have a wanted rank. One task selects from
// the copies, which are few unless the ranks are many.
//
//===----------------------------------------------------------------------===//

#include "CPU/MultiSelect.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CpuTuning.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
class Filter {
public:
  Filter(const Samples &samples, const Workers &workers);
  void emit();

private:
  /// Gets a block's keys and their cells, in local arrays.
  using BlockBody = function_ref<void(Array keys, Array cells, Expr size)>;

  void chooseCells();
  Expr locate(Expr key) const;
  void forEachBlock(Expr task, Workers::Loop loop, BlockBody body) const;
  void count() const;
  Census takeCensus() const;
  Expr findCell(Expr rank) const {
    return e.bisect(0, greatestCell,
                    [&](Expr cell) { return running.load(cell) <= rank; });
  }
  Expr listPicks(const MultiSelect &select, const Census &census) const;
  void collect(Array kept) const;
  void selectFromEntry(ArrayRef<Array> forPicks);

  const Samples &samples;
  const Quantiles &quantiles;
  const Workers &workers;
  Emitter &e;
  const Keys &keys;
  Type i32, index;
  /// The last two cells are for the greatest key, and for dropped samples.
  Expr tasks, cellBits, greatestCell, cells, stride;
  /// The entry. Its cells divide the keys from `low` to `high` evenly, except
  /// that `common` has one to itself.
  Expr entry, low, high, shift, common;
  /// What each task has of each cell; the samples up to the end of each cell,
  /// and those before it that are not copied; whether it is copied; and where
  /// each task's copies start.
  Array counts, running, skipped, areWanted, starts;
};
} // namespace

Filter::Filter(const Samples &samples, const Workers &workers)
    : samples(samples), quantiles(*samples.operands.quantiles),
      workers(workers), e(workers.e), keys(quantiles.keys), i32(e.getI32Type()),
      index(e.getIndexType()), tasks(workers.countTasks(quantiles.length)),
      cellBits((quantiles.length / cpu::kSamplesPerCell)
                   .bitWidth()
                   .min(cpu::kMostCellBits)),
      greatestCell((e.index(1) << cellBits) + 2), cells(greatestCell + 2),
      stride(cells + cpu::kApartBytes / sizeof(int64_t)) {}

/// A majority vote finds a key that most samples have, if there is one.
void Filter::chooseCells() {
  Variable least = e.variable(keys.getGreatest()),
           most = e.variable(e.constant(keys.type, 0)),
           leader = e.variable(most.get()), lead = e.variable(e.i32(0));
  // An odd step does not keep to one column of a matrix that was flattened.
  Expr step = quantiles.length / cpu::kSampledKeys | 1;
  e.loop(0, quantiles.length, step, [&](Expr sample) {
    Expr key = quantiles.getKeyed(samples.read(entry, sample)).key;
    e.when(key != keys.getGreatest(), [&] {
      least.set(least.get().min(key));
      most.set(most.get().max(key));
      leader.set((lead.get() == 0).select(key, leader.get()));
      lead.set((key == leader.get()).select(lead.get() + 1, lead.get() - 1));
    });
  });
  high = most.get();
  low = least.get().min(high);
  shift = ((high - low) >> cellBits.to(keys.type)).bitWidth();
  common = leader.get();
}

Expr Filter::locate(Expr key) const {
  return ((key.max(low).min(high) - low) >> shift).to(i32) +
         (key >= common).to(i32) + (key > common).to(i32);
}

/// The keys and cells of a block are found in vectors.
void Filter::forEachBlock(Expr task, Workers::Loop loop, BlockBody body) const {
  std::pair<Expr, Expr> own = getShare(quantiles.length, task, tasks);
  Array blockKeys = e.localArray(cpu::kBlockSamples, keys.type),
        blockCells = e.localArray(cpu::kBlockSamples, i32);
  loop(e.index(0), (own.second - own.first).ceilDiv(cpu::kBlockSamples),
       [&](Expr block) {
         Expr first = own.first + block * cpu::kBlockSamples,
              size = (own.second - first).min(cpu::kBlockSamples);
         e.loop(0, size, 1, [&](Expr turn) {
           Keyed sample = quantiles.getKeyed(samples.read(entry, first + turn));
           Expr special = greatestCell.to(i32) + (!sample.keep).to(i32);
           blockKeys.store(turn, sample.key);
           blockCells.store(turn, (sample.key == keys.getGreatest())
                                      .select(special, locate(sample.key)));
         });
         auto [row, column] = samples.input.locateSample(entry, first);
         samples.prefetch(row, column, cpu::kBlockSamples);
         body(blockKeys, blockCells, size);
       });
}

void Filter::count() const {
  workers.run(tasks, [&](Expr task, Workers::Loop loop) {
    Expr table = task * stride;
    e.loop(table, table + cells, 1,
           [&](Expr counter) { counts.store(counter, 0); });
    forEachBlock(task, loop, [&](Array, Array blockCells, Expr size) {
      e.loop(0, size, 1, [&](Expr turn) {
        Expr counter = table + blockCells.load(turn).to(index);
        counts.store(counter, counts.load(counter) + 1);
      });
    });
  });
  Variable sum = e.variable(e.index(0));
  e.loop(0, cells, 1, [&](Expr cell) {
    e.loop(0, tasks, 1, [&](Expr task) {
      sum.set(sum.get() + counts.load(task * stride + cell));
    });
    running.store(cell, sum.get());
    areWanted.store(cell, 0);
  });
}

Census Filter::takeCensus() const {
  Expr kept = running.load(greatestCell);
  return {samples.input.getNumber(entry), kept,
          kept - running.load(greatestCell - 1)};
}

/// Marks the wanted cells, and gives each pick its rank among their keys.
Expr Filter::listPicks(const MultiSelect &select, const Census &census) const {
  Expr listed = select.list(census, [&](Expr pick, Expr rank) {
    Expr cell = findCell(rank), isCommon = cell == locate(common).to(index),
         isOpen = !isCommon & (cell != greatestCell);
    select.setKey(pick, isCommon.select(common, keys.getGreatest()));
    areWanted.store(cell, isOpen.to(areWanted.getElementType()));
    return isOpen;
  });
  Variable before = e.variable(e.index(0)), unwanted = e.variable(e.index(0));
  e.loop(0, cells, 1, [&](Expr cell) {
    skipped.store(cell, unwanted.get());
    Expr size = running.load(cell) - before.get();
    unwanted.set(unwanted.get() + (areWanted.load(cell) == 0).select(size, 0));
    before.set(before.get() + size);
  });
  select.changeRanks(
      listed, [&](Expr rank) { return rank - skipped.load(findCell(rank)); });

  Variable next = e.variable(e.index(0));
  e.loop(0, tasks, 1, [&](Expr task) {
    starts.store(task, next.get());
    e.loop(0, cells, 1, [&](Expr cell) {
      next.set(next.get() + counts.load(task * stride + cell) *
                                areWanted.load(cell).to(index));
    });
  });
  starts.store(tasks, next.get());
  return listed;
}

void Filter::collect(Array kept) const {
  workers.run(tasks, [&](Expr task, Workers::Loop loop) {
    Variable next = e.variable(starts.load(task));
    Expr end = starts.load(task + 1);
    forEachBlock(task, loop, [&](Array blockKeys, Array blockCells, Expr size) {
      Variable wanted = e.variable(e.index(0));
      e.loop(0, size, 1, [&](Expr turn) {
        blockKeys.store(wanted.get(), blockKeys.load(turn));
        wanted.set(wanted.get() +
                   areWanted.load(blockCells.load(turn)).to(index));
      });
      // Another thread may have changed the input since it was counted.
      Expr first = next.get(), copied = wanted.get().min(end - first);
      e.loop(0, copied, 1,
             [&](Expr i) { kept.store(first + i, blockKeys.load(i)); });
      next.set(first + copied);
    });
  });
}

void Filter::selectFromEntry(ArrayRef<Array> forPicks) {
  chooseCells();
  count();
  e.when(!e.emit<HasFailedOp>(), [&] {
    MultiSelect select(quantiles, forPicks, /*task=*/e.index(0));
    Census census = takeCensus();
    Expr listed = listPicks(select, census), size = starts.load(tasks);
    workers.withTemporaries({{keys.type, size}}, [&](ArrayRef<Array> kept) {
      e.when(size != 0, [&] { collect(kept.front()); });
      workers.run(e.index(1), [&](Expr, Workers::Loop) {
        select.select({kept.front(), {}, e.index(0), size}, listed);
        select.write(census,
                     [&](Expr sample) { return samples.read(entry, sample); });
      });
    });
  });
}

void Filter::emit() {
  SmallVector<Temporary> temporaries{{index, tasks * stride},
                                     {index, cells},
                                     {index, cells},
                                     {e.getI8Type(), cells},
                                     {index, tasks + 1}};
  size_t own = temporaries.size();
  temporaries.append(MultiSelect::getTemporaries(quantiles, e.index(1)));
  workers.withTemporaries(temporaries, [&](ArrayRef<Array> arrays) {
    std::tie(counts, running, skipped, areWanted, starts) =
        std::tie(arrays[0], arrays[1], arrays[2], arrays[3], arrays[4]);
    e.loop(0, quantiles.entries, 1, [&](Expr number) {
      entry = number;
      e.when(!e.emit<HasFailedOp>(),
             [&] { selectFromEntry(arrays.drop_front(own)); });
    });
  });
}

void histo::selectFromLongEntries(const Samples &samples,
                                  const Workers &workers) {
  Filter(samples, workers).emit();
}
