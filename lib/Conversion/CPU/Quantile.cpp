//===- Quantile.cpp - Quantiles on the CPU --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The keys of an entry, or of a bin, are copied to a buffer, where a
// quickselect finds all the wanted ranks at once.
//
//===----------------------------------------------------------------------===//

#include "CPU/CountingSort.h"
#include "CPU/MultiSelect.h"
#include "histo/Planning/CpuTuning.h"

using namespace mlir;
using namespace mlir::histo;

/// Turns the bits of any weights into masses.
static Census takeCensus(const Quantiles &quantiles, const KeyBuffer &buffer,
                         Expr row, Expr dropped) {
  Emitter &e = quantiles.e;
  auto addUp = [&](Type type, function_ref<Expr(Expr place)> getAddend) {
    Variable sum = e.variable(e.constant(type, 0));
    e.loop(buffer.begin, buffer.end, 1,
           [&](Expr place) { sum.set(sum.get() + getAddend(place).to(type)); });
    return sum.get();
  };
  Expr greatest = addUp(e.getIndexType(), [&](Expr place) {
    return quantiles.keys.isNaN(buffer.keys.load(place));
  });
  Census census{row, buffer.end - buffer.begin - dropped, greatest - dropped};
  if (!quantiles.isWeighted)
    return census;
  auto getWeight = [&](Expr place) {
    return buffer.masses.load(place).reinterpret(e.getF64Type());
  };
  Expr scale = quantiles.getScale(addUp(e.getF64Type(), getWeight));
  census.mass = addUp(e.getI64Type(), [&](Expr place) {
    Expr mass = quantiles.getMass({{}, {}, getWeight(place)}, scale);
    buffer.masses.store(place, mass);
    return mass;
  });
  return census;
}

static void selectAll(const MultiSelect &select, const KeyBuffer &buffer,
                      const Census &census, SampleReader read) {
  select.select(buffer, select.list(census));
  select.write(census, read);
}

/// Each task copies whole entries: a few at a time, if they are columns.
static void selectFromEntries(const Samples &samples, const Workers &workers,
                              Expr tasks) {
  Emitter &e = workers.e;
  const Quantiles &quantiles = *samples.operands.quantiles;
  Expr length = quantiles.length, together = e.index(1);
  bool hasColumns = Layout::hasBatchInnermost(samples.operands.op);
  if (hasColumns)
    together = (e.index(cpu::kMostCopiedKeys) / length.max(1))
                   .min(cpu::kCopiedColumns)
                   .max(1);
  // The gap keeps tasks apart, and the columns of one in different sets of a
  // cache.
  Expr stride = length + cpu::kApartBytes / sizeof(int32_t),
       size = tasks * together * stride;
  SmallVector<Temporary> temporaries =
      MultiSelect::getTemporaries(quantiles, tasks);
  temporaries.append(
      {{quantiles.keys.type, size},
       {e.getI64Type(), quantiles.isWeighted ? size : e.index(0)}});

  auto takeEntries = [&](ArrayRef<Array> arrays, Expr task,
                         Workers::Loop loop) {
    MultiSelect select(quantiles, arrays, task);
    Array keys = arrays.end()[-2], masses = arrays.back(),
          dropped = e.localArray(cpu::kCopiedColumns, e.getIndexType());
    std::pair<Expr, Expr> own = getShare(quantiles.entries, task, tasks);
    auto getStart = [&](Expr column) {
      return (task * together + column) * stride;
    };
    loop(
        e.index(0), (own.second - own.first).ceilDiv(together), [&](Expr turn) {
          Expr first = own.first + turn * together,
               columns =
                   hasColumns ? (own.second - first).min(together) : together;
          e.loop(0, columns, 1, [&](Expr column) { dropped.store(column, 0); });
          e.loop(0, length, 1, [&](Expr index) {
            e.loop(0, columns, 1, [&](Expr column) {
              Keyed sample =
                  quantiles.getKeyed(samples.read(first + column, index));
              keys.store(getStart(column) + index, sample.key);
              if (quantiles.isWeighted)
                masses.store(getStart(column) + index,
                             sample.weight.reinterpret(e.getI64Type()));
              if (quantiles.mayDrop)
                dropped.store(column, dropped.load(column) +
                                          (!sample.keep).to(e.getIndexType()));
            });
          });
          e.loop(0, columns, 1, [&](Expr column) {
            Expr entry = first + column;
            KeyBuffer buffer{keys, masses, getStart(column),
                             getStart(column) + length};
            selectAll(select, buffer,
                      takeCensus(quantiles, buffer,
                                 samples.input.getNumber(entry),
                                 dropped.load(column)),
                      [&](Expr index) { return samples.read(entry, index); });
          });
        });
  };
  workers.withTemporaries(temporaries, [&](ArrayRef<Array> arrays) {
    workers.run(tasks, [&](Expr task, Workers::Loop loop) {
      takeEntries(arrays, task, loop);
    });
  });
}

/// Sorts the keys of each entry by bin. A task then takes the bins that start
/// in its share of them.
static void selectFromBins(const Samples &samples, const Workers &workers) {
  Emitter &e = workers.e;
  const Quantiles &quantiles = *samples.operands.quantiles;
  Expr bins = quantiles.bins,
       tasks = workers.countTasks(quantiles.length + bins);
  CountingSort sort(workers, quantiles.length, bins);
  SmallVector<Temporary> temporaries =
      MultiSelect::getTemporaries(quantiles, tasks);
  temporaries.append({sort.getCursors(),
                      {e.getIndexType(), bins + 1},
                      {quantiles.keys.type, quantiles.length}});

  auto takeEntry = [&](ArrayRef<Array> arrays, Expr entry) {
    Array cursors = arrays.end()[-3], offsets = arrays.end()[-2],
          keys = arrays.back();
    auto read = [&](Expr index) { return samples.read(entry, index); };
    sort.count(
        cursors, read,
        [&](Expr bin, Expr start, Expr end) {
          offsets.store(bin, start);
          return end;
        },
        [&](Expr end) { offsets.store(bins, end); });
    sort.advance(
        cursors, read, [&](Expr, const Contribution &sample, Expr place) {
          if (!place.getConstant())
            keys.store(place, quantiles.keys.encode(sample.updates.front()));
        });
    workers.run(tasks, [&](Expr task, Workers::Loop loop) {
      // A bin costs about as much as a sample, even if it is empty.
      auto [begin, end] = getShare(offsets.load(bins) + bins, task, tasks);
      auto findBin = [&](Expr work) {
        return e.bisect(
            0, bins, [&](Expr bin) { return offsets.load(bin) + bin < work; });
      };
      MultiSelect select(quantiles, arrays, task);
      Expr firstBin = findBin(begin), endBin = findBin(end);
      loop(firstBin, endBin, [&](Expr bin) {
        KeyBuffer buffer{keys, {}, offsets.load(bin), offsets.load(bin + 1)};
        Expr row = samples.input.getNumber(entry) * bins + bin;
        selectAll(select, buffer,
                  takeCensus(quantiles, buffer, row, e.index(0)), read);
      });
    });
  };
  workers.withTemporaries(temporaries, [&](ArrayRef<Array> arrays) {
    e.loop(0, quantiles.entries, 1,
           [&](Expr entry) { takeEntry(arrays, entry); });
  });
}

static void selectInThreads(const Samples &samples, const Workers &workers) {
  const Quantiles &quantiles = *samples.operands.quantiles;
  if (quantiles.isBinned)
    return selectFromBins(samples, workers);
  Expr tasks = workers.countTasks(quantiles.entries * quantiles.length),
       areFew = quantiles.entries < tasks * cpu::kStepsPerTask;
  workers.e.when(
      quantiles.isWeighted
          ? workers.e.boolean(false)
          : areFew & (quantiles.length >= cpu::kFilteredSamples),
      [&] { selectFromLongEntries(samples, workers); },
      [&] {
        selectFromEntries(samples, workers,
                          tasks.min(quantiles.entries).max(1));
      });
}

/// The plain loops that define the op.
static void selectInLoops(const Samples &samples) {
  const Quantiles &quantiles = *samples.operands.quantiles;
  Emitter &e = quantiles.e;
  e.loopNest({quantiles.entries, quantiles.bins, quantiles.fractions},
             [&](ArrayRef<Expr> point) {
               Expr entry = point[0], bin = point[1];
               auto read = [&](Expr index) {
                 Contribution sample = samples.read(entry, index);
                 if (quantiles.isBinned)
                   sample.keep =
                       sample.keep.select(sample.bin.front() == bin, false);
                 return sample;
               };
               quantiles.selectInOrder(
                   read, samples.input.getNumber(entry) * quantiles.bins + bin,
                   point[2], [&](const Requirement &needed) {
                     requireArguments(e, needed, [] {});
                   });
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
    workers.areThreads ? selectInThreads(samples, workers)
                       : selectInLoops(samples);
  });
}
