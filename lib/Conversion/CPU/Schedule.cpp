//===- Schedule.cpp - How tasks share an index space ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/Schedule.h"

#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CpuTuning.h"

using namespace mlir;
using namespace mlir::histo;

/// Half of what 32 bits count, as shares are not quite equal.
static constexpr int64_t kMostTaskSamples = int64_t{1} << 31;

static bool isIndexedBy(AffineMap map, ArrayRef<unsigned> loops) {
  return !loops.empty() && map.isFunctionOfDim(loops.front());
}

Schedule::Schedule(Emitter &e, GenericOp op, const Input &input)
    : samples(input.samples), threads(e.emit<ThreadCountOp>()), e(e),
      input(input) {
  SmallVector<OutputGroup> groups = op.getOutputGroups();
  Expr totals = e.index(0);
  for (const OutputGroup &group : groups)
    totals = totals + Array(e, group.outputs.front()).countElements();

  // The outermost dimension that is long enough, or else the longest.
  tasks = threads.min(samples / cpu::kTaskSamples).max(1);
  Expr fewest = samples / kMostTaskSamples + 1;
  Expr enough = tasks.max(fewest) * cpu::kStepsPerTask;
  Expr length = e.index(0);
  split = e.index(0);
  ownsEntries = e.boolean(false);
  for (auto [dim, size] : llvm::enumerate(input.sizes)) {
    bool isBatch =
        llvm::all_of(groups, [&, dim = dim](const OutputGroup &group) {
          return isIndexedBy(group.batchMap, input.layout.dims[dim]);
        });
    Expr isBetter = size >= length.min(enough);
    split = isBetter.select(e.index(dim), split);
    length = isBetter.select(size, length);
    ownsEntries = isBetter.select(e.boolean(isBatch), ownsEntries);
  }

  Expr affordable = samples / (totals.max(1) * cpu::kSamplesPerCounter);
  tasks = ownsEntries.select(tasks, tasks.min(affordable));
  tasks = tasks.max(fewest).min(length).max(1);
  Expr share = length.ceilDiv(tasks) * (samples / length.max(1));
  suitsCounters = totals <= samples.max(cpu::kCheapTotals);
  suitsCounters = suitsCounters & (share <= UINT32_MAX);
}

void Schedule::walk(size_t dim, Expr task, const Poller &poller,
                    SmallVector<Expr> point,
                    function_ref<void(Point, Expr)> body) const {
  auto [begin, end] = getShare(input.sizes[dim], task, tasks);
  Expr isSplit = split == dim;
  point[dim] = isSplit.select(begin, 0);
  end = isSplit.select(end, input.sizes[dim]);
  if (dim == 0)
    return e.when(point[0] < end, [&, end = end] { body(point, end); });
  poller.loop(point[dim], end, 1, [&](Expr index) {
    point[dim] = index;
    walk(dim - 1, task, poller, point, body);
  });
}

void Schedule::forEachRow(Expr task, const Poller &poller,
                          function_ref<void(Point, Expr)> body) const {
  size_t rank = input.sizes.size();
  walk(rank - 1, task, poller, SmallVector<Expr>(rank), body);
}

bool Schedule::changesInRow(AffineMap map) const {
  return isIndexedBy(map, input.layout.dims.front());
}
