//===- Schedule.cpp - How tasks share an index space ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/Schedule.h"

#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CpuTuning.h"
#include "histo/Planning/Layout.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::histo;

/// Half of what 32 bits count, as shares are not quite equal.
static constexpr int64_t kMostTaskSamples = int64_t{1} << 31;

static bool isIndexedBy(AffineMap map, ArrayRef<unsigned> loops) {
  return !loops.empty() && map.isFunctionOfDim(loops.front());
}

Schedule::Schedule(Emitter &e, GenericOp op, const IndexSpace &space)
    : samples(e.index(1)), threads(e.emit<ThreadCountOp>()), e(e),
      dims(Layout(op).dims) {
  for (ArrayRef<unsigned> loops : dims) {
    Expr &size = sizes.emplace_back(e.index(1));
    for (unsigned loop : loops)
      size = size * space.sizes[loop];
    samples = samples * size;
  }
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
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    bool isBatch =
        llvm::all_of(groups, [&, dim = dim](const OutputGroup &group) {
          return isIndexedBy(group.batchMap, dims[dim]);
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
  auto [begin, end] = getShare(sizes[dim], task, tasks);
  Expr isSplit = split == dim;
  point[dim] = isSplit.select(begin, 0);
  end = isSplit.select(end, sizes[dim]);
  if (dim == 0)
    return e.when(point[0] < end, [&, end = end] { body(point, end); });
  poller.loop(point[dim], end, 1, [&](Expr index) {
    point[dim] = index;
    walk(dim - 1, task, poller, point, body);
  });
}

void Schedule::forEachRow(Expr task, const Poller &poller,
                          function_ref<void(Point, Expr)> body) const {
  walk(dims.size() - 1, task, poller, SmallVector<Expr>(dims.size()), body);
}

Expr Schedule::getOffset(Point point, AffineMap map,
                         ArrayRef<Expr> strides) const {
  Expr offset = e.index(0);
  for (auto [loops, index] : llvm::zip(dims, point))
    if (isIndexedBy(map, loops))
      offset = offset + index * strides[*map.getResultPosition(
                                    e.getAffineDimExpr(loops.front()))];
  return offset;
}

bool Schedule::changesInRow(AffineMap map) const {
  return isIndexedBy(map, dims.front());
}

std::pair<Expr, Expr> histo::getShare(Expr size, Expr task, Expr tasks) {
  Expr share = size.ceilDiv(tasks);
  Expr begin = (task * share).min(size);
  return {begin, (begin + share).min(size)};
}

void histo::prefetch(Emitter &e, const Array &elements, Expr position,
                     int64_t count) {
  int64_t width = getStorageBytes(elements.getElementType());
  Expr ahead = position + cpu::kPrefetchBytes / width;
  e.when(ahead + count <= elements.size(), [&] {
    for (int64_t at = 0; at < count; at += cpu::kLineBytes / width)
      memref::PrefetchOp::create(e, elements, Value(ahead + at),
                                 /*isWrite=*/false, /*localityHint=*/3,
                                 /*isDataCache=*/true);
  });
}

void histo::runTasks(Emitter &e, Expr tasks, function_ref<void(Expr)> body) {
  OpBuilder::InsertionGuard guard(e);
  Region &region = RunTasksOp::create(e, tasks).getRegion();
  Block *block = e.createBlock(&region, {}, e.getIndexType(), e.getLoc());
  body(e.wrap(block->getArgument(0)));
}
