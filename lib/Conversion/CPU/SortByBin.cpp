//===- SortByBin.cpp - A counting sort on a CPU ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each task counts a stretch of the ids. The counts then become the place of
// each task's first sample in each bin, and the tasks walk their stretches
// again.
//
//===----------------------------------------------------------------------===//

#include "CPU/Lowerings.h"
#include "histo/Planning/CpuTuning.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
struct CountingSort : Sorting {
  CountingSort(const Operands &operands, const Workers &workers)
      : Sorting(*operands.sorting), e(workers.e),
        input(operands, Mapping::Thread), workers(workers),
        tasks(workers.countTasks(samples)
                  .min(samples / (bins.max(1) * cpu::kSamplesPerCounter))
                  .max(1)),
        stride(bins + cpu::kApartBytes / sizeof(int32_t)) {}

  /// Gives each sample the old value of its cursor, or -1.
  void advance(function_ref<void(Expr sample, Expr place)> use) const;
  void pad(Expr begin, Expr end) const;
  void placeBins() const;
  void emit();

  Emitter &e;
  Samples input;
  const Workers &workers;
  Expr tasks, stride;
  /// For each task, an i32 for each bin.
  Array cursors;
};
} // namespace

void CountingSort::advance(function_ref<void(Expr, Expr)> use) const {
  workers.share(samples, tasks, [&](Expr task, Expr sample) {
    Contribution found = input.read(e.index(0), sample);
    Expr cursor = task * stride + found.bin.front();
    e.when(
        found.keep,
        [&] {
          Expr place = cursors.load(cursor);
          cursors.store(cursor, place + 1);
          use(sample, place);
        },
        [&] { use(sample, e.i32(-1)); });
  });
}

void CountingSort::pad(Expr begin, Expr end) const {
  if (order)
    e.loop(begin, end, 1, [&](Expr place) { order->store(place, e.i32(-1)); });
}

void CountingSort::placeBins() const {
  Type index = e.getIndexType();
  Variable next = e.variable(e.index(0));
  e.loop(0, bins, 1, [&](Expr bin) {
    Expr start = next.get();
    e.loop(0, tasks, 1, [&](Expr task) {
      Expr count = cursors.load(task * stride + bin);
      cursors.store(task * stride + bin, next.get().to(e.getI32Type()));
      next.set(next.get() + count.to(index));
    });
    Expr end = next.get();
    storeIfWanted(counts, bin, end - start);
    storeIfWanted(offsets, bin, start);
    e.when(align != 1, [&] { next.set(end.roundUp(align)); });
    pad(end, next.get());
  });
  storeIfWanted(offsets, bins, next.get());
  if (order)
    pad(next.get(), order->columns);
}

void CountingSort::emit() {
  workers.withTemporaries(
      {{e.getI32Type(), tasks * stride}}, [&](ArrayRef<Array> temporaries) {
        cursors = temporaries.front();
        workers.share(tasks * stride, tasks,
                      [&](Expr, Expr cursor) { cursors.store(cursor, 0); });
        advance([](Expr, Expr) {});
        workers.run(e.index(1), [&](Expr, Workers::Loop) { placeBins(); });
        if (!order && !position)
          return;
        advance([&](Expr sample, Expr place) {
          storeIfWanted(position, sample, place);
          if (!place.getConstant())
            storeIfWanted(order, place, sample);
        });
      });
}

void histo::sortByBin(const Operands &operands, const Workers &workers) {
  CountingSort(operands, workers).emit();
}
