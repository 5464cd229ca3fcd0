//===- Threads.cpp - Count on a CPU's threads and vectors -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each task walks its rows a block at a time, in two steps. The first bins the
// block and notes each sample's slot; it has no branch and no scatter, so LLVM
// vectorises it. The second adds to those slots in the task's own counters.
// Last, the counters are merged into the outputs, always in the same order.
//
//===----------------------------------------------------------------------===//

#include "CPU/Counters.h"
#include "CPU/Lowerings.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CpuTuning.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
/// Takes one group's contributions, for one row, to its counters.
class Tally {
public:
  Tally(Emitter &e, const Counters &counters, const Schedule &schedule,
        Expr task);

  /// The first step, for the sample at `turn` in its block.
  void note(Expr turn, Expr entry, const Contribution &contribution) const;
  /// The second, for a block of `length`.
  void count(Expr length) const;
  void finishRow(Expr entry) const;

private:
  auto getOutputs() const {
    return llvm::seq<unsigned>(counters.group.outputs.size());
  }

  Emitter &e;
  const Counters &counters;
  Expr task;
  /// A group with no bins has no second step. It keeps `totals` if the row has
  /// one entry, and otherwise updates each entry in turn.
  bool hasBins;
  SmallVector<Variable> totals;
  Array slots;
  SmallVector<Array> updates;
};

} // namespace

Tally::Tally(Emitter &e, const Counters &counters, const Schedule &schedule,
             Expr task)
    : e(e), counters(counters), task(task),
      hasBins(!counters.group.getBinShape().empty()) {
  if (hasBins)
    slots = e.localArray(cpu::kBlockSamples, e.getI32Type());
  for (unsigned output : getOutputs()) {
    Expr identity = counters.getIdentity(output);
    if (hasBins)
      updates.push_back(e.localArray(cpu::kBlockSamples, identity.getType()));
    else if (!schedule.changesInRow(counters.group.batchMap))
      totals.push_back(e.variable(identity));
  }
}

void Tally::note(Expr turn, Expr entry,
                 const Contribution &contribution) const {
  if (hasBins)
    slots.store(turn, counters.getSlot(task, entry, contribution, turn));
  for (unsigned output : getOutputs()) {
    Expr update = counters.convert(output, contribution.updates[output]);
    if (hasBins) {
      if (!counters.isCount(output))
        updates[output].store(turn, update);
      continue;
    }
    update = contribution.keep.select(update, counters.getIdentity(output));
    if (totals.empty())
      counters.update(output, task, entry, update);
    else
      totals[output].set(
          counters.combine(output, totals[output].get(), update));
  }
}

void Tally::count(Expr length) const {
  if (!hasBins)
    return;
  e.loop(0, length, 1, [&](Expr turn) {
    Expr slot = slots.load(turn);
    for (unsigned output : getOutputs())
      counters.update(output, task, slot,
                      counters.isCount(output) ? e.i32(1)
                                               : updates[output].load(turn));
  });
}

void Tally::finishRow(Expr entry) const {
  for (auto [output, total] : llvm::enumerate(totals))
    counters.update(output, task, entry, total.get());
}

/// Counts the samples of a row from the column `first` up to `end`.
static void countRow(const Samples &samples, const Schedule &schedule,
                     ArrayRef<Counters> groups, Expr task, const Poller &poller,
                     const Input::Row &row, Expr first, Expr end) {
  Emitter &e = samples.operands.space.e;
  const Input &input = samples.input;
  // The inputs that do not change along the row, such as the bounds of a batch
  // entry, let a rule be set up once.
  Point start = input.load(row, first), fixed(input.numInputs);
  for (const Source &source : input.layout.sources)
    if (source.access == Source::Constant || source.access == Source::Fixed)
      fixed[source.channels.front().input] =
          start[source.channels.front().input];
  Binner binner = samples.operands.binner;
  binner.fixInputs(fixed);

  SmallVector<Tally, 1> tallies;
  auto binSample = [&](const Binner &taken, Expr column, Expr turn) {
    Point point = input.load(row, column + turn);
    SmallVector<Contribution> contributions =
        taken.evaluate(point, [&](const Requirement &requirement) {
          requireArguments(e, requirement, [] {});
        });
    for (auto [tally, entry, contribution] : llvm::zip(
             tallies, llvm::drop_begin(point, input.numInputs), contributions))
      tally.note(turn, entry, contribution);
  };
  requireArguments(e, binner.hoist(), [&] {
    for (const Counters &counters : groups)
      tallies.emplace_back(e, counters, schedule, task);
    poller.loop(first, end, cpu::kBlockSamples, [&](Expr column) {
      Expr length = (end - column).min(cpu::kBlockSamples);
      binner.withShortcuts([&](const Binner &taken) {
        e.loop(0, length, 1,
               [&](Expr turn) { binSample(taken, column, turn); });
      });
      samples.prefetch(row, column, cpu::kBlockSamples);
      for (const Tally &tally : tallies)
        tally.count(length);
    });
    for (auto [tally, entry] :
         llvm::zip(tallies, llvm::drop_begin(start, input.numInputs)))
      tally.finishRow(entry);
  });
}

void histo::countInThreads(const Operands &operands) {
  Emitter &e = operands.space.e;
  auto op = cast<GenericOp>(*operands.op);
  Samples samples(operands, Mapping::Flat);
  Schedule schedule(e, op, samples.input);
  SmallVector<Counters, 1> groups;
  auto clearCopy = [&](Expr task) {
    for (const Counters &counters : groups)
      counters.clearCopy(task);
  };
  auto count = [&] {
    ExplainOp::create(e, "threads", /*skipped=*/nullptr);
    e.when(schedule.ownsEntries, [&] { clearCopy(e.index(0)); });
    runTasks(e, schedule.tasks, [&](Expr number) {
      e.when(!schedule.ownsEntries, [&] { clearCopy(number); });
      Poller poller(e);
      schedule.forEachRow(number, poller, [&](Schedule::Point first, Expr end) {
        countRow(samples, schedule, groups, number, poller,
                 samples.input.getRow(first.drop_front(), {}), first[0], end);
      });
    });
    e.when(!e.emit<HasFailedOp>(), [&] {
      for (const Counters &counters : groups)
        counters.merge(op.getOverwrite());
    });
  };

  Variable hasCounters = e.variable(schedule.suitsCounters);
  e.when(schedule.suitsCounters, [&] {
    for (unsigned group : llvm::seq(op.getGroups().size())) {
      groups.emplace_back(e, op, group, schedule,
                          operands.binner.getShape(group));
      hasCounters.set(groups.back().exist() & hasCounters.get());
    }
    e.when(hasCounters.get(), count);
  });
  e.when(!hasCounters.get(), [&] {
    ExplainOp::create(e, "loops", /*skipped=*/nullptr);
    countInLoops(operands, /*polls=*/true);
  });
}
