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
#include "Common/FlatView.h"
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

class Task {
public:
  Task(Emitter &e, GenericOp op, const Schedule &schedule,
       ArrayRef<Counters> groups, Expr task);

  void countRows(const Binner &binner) const;

private:
  void countRow(Binner binner, Schedule::Point first, Expr end) const;
  Expr getPosition(unsigned input, Schedule::Point point) const {
    const FlatView &view = inputs[input];
    return view.origin + schedule.getOffset(point, maps[input], view.strides);
  }
  Expr read(unsigned input, Schedule::Point point) const {
    return inputs[input].elements.load(getPosition(input, point));
  }
  void prefetchAfter(Schedule::Point block) const;
  void countBlocks(const Binner &binner, Schedule::Point first, Expr end) const;
  void binBlock(const Binner &binner, Schedule::Point first, Expr length,
                ArrayRef<Tally> tallies) const;

  Emitter &e;
  const Schedule &schedule;
  ArrayRef<Counters> groups;
  Expr task;
  Poller poller;
  SmallVector<FlatView> inputs;
  SmallVector<AffineMap> maps;
};
} // namespace

//===----------------------------------------------------------------------===//
// Tally
//===----------------------------------------------------------------------===//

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

//===----------------------------------------------------------------------===//
// Task
//===----------------------------------------------------------------------===//

Task::Task(Emitter &e, GenericOp op, const Schedule &schedule,
           ArrayRef<Counters> groups, Expr task)
    : e(e), schedule(schedule), groups(groups), task(task), poller(e),
      maps(op.getMaps().getAsValueRange<AffineMapAttr>()) {
  for (Value input : op.getInputs())
    inputs.emplace_back(e, input);
}

void Task::prefetchAfter(Schedule::Point block) const {
  for (auto [input, view] : llvm::enumerate(inputs)) {
    if (!schedule.changesInRow(maps[input]))
      continue;
    prefetch(e, view.elements, getPosition(input, block), cpu::kBlockSamples);
  }
}

void Task::binBlock(const Binner &binner, Schedule::Point first, Expr length,
                    ArrayRef<Tally> tallies) const {
  e.loop(0, length, 1, [&](Expr turn) {
    SmallVector<Expr> point(first), elements;
    point[0] = point[0] + turn;
    for (unsigned input : llvm::seq(inputs.size()))
      elements.push_back(read(input, point));
    for (const Counters &counters : groups)
      elements.push_back(counters.getEntry(point));
    SmallVector<Contribution> contributions =
        binner.evaluate(elements, [&](const Requirement &requirement) {
          requireArguments(e, requirement, [] {});
        });
    for (auto [tally, entry, contribution] : llvm::zip(
             tallies, llvm::drop_begin(elements, inputs.size()), contributions))
      tally.note(turn, entry, contribution);
  });
}

void Task::countBlocks(const Binner &binner, Schedule::Point first,
                       Expr end) const {
  SmallVector<Tally, 1> tallies;
  for (const Counters &counters : groups)
    tallies.emplace_back(e, counters, schedule, task);
  poller.loop(first[0], end, cpu::kBlockSamples, [&](Expr column) {
    SmallVector<Expr> block(first);
    block[0] = column;
    Expr length = (end - column).min(cpu::kBlockSamples);
    binner.withShortcuts(
        [&](const Binner &taken) { binBlock(taken, block, length, tallies); });
    prefetchAfter(block);
    for (const Tally &tally : tallies)
      tally.count(length);
  });
  for (auto [tally, counters] : llvm::zip(tallies, groups))
    tally.finishRow(counters.getEntry(first));
}

void Task::countRow(Binner binner, Schedule::Point first, Expr end) const {
  // Such as the bounds of a batch entry, whose rule is then set up once.
  SmallVector<Expr> fixed(inputs.size());
  for (unsigned input : llvm::seq(inputs.size()))
    if (!schedule.changesInRow(maps[input]))
      fixed[input] = read(input, first);
  binner.fixInputs(fixed);
  requireArguments(e, binner.hoist(), [&] { countBlocks(binner, first, end); });
}

void Task::countRows(const Binner &binner) const {
  schedule.forEachRow(task, poller, [&](Schedule::Point first, Expr end) {
    countRow(binner, first, end);
  });
}

void histo::countInThreads(Emitter &e, GenericOp op, const IndexSpace &space,
                           const Binner &binner) {
  Schedule schedule(e, op, space);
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
      Task(e, op, schedule, groups, number).countRows(binner);
    });
    e.when(!e.emit<HasFailedOp>(), [&] {
      for (const Counters &counters : groups)
        counters.merge(op.getOverwrite());
    });
  };

  Variable hasCounters = e.variable(schedule.suitsCounters);
  e.when(schedule.suitsCounters, [&] {
    for (unsigned group : llvm::seq(op.getGroups().size())) {
      groups.emplace_back(e, op, group, schedule, binner.getShape(group));
      hasCounters.set(groups.back().exist() & hasCounters.get());
    }
    e.when(hasCounters.get(), count);
  });
  e.when(!hasCounters.get(), [&] {
    ExplainOp::create(e, "loops", /*skipped=*/nullptr);
    countInPolledLoops(e, op, space, binner);
  });
}
