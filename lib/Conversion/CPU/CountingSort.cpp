//===- CountingSort.cpp - Places by bin, for several tasks ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/CountingSort.h"

#include "histo/Planning/CpuTuning.h"

using namespace mlir;
using namespace mlir::histo;

CountingSort::CountingSort(const Workers &workers, Expr samples, Expr bins)
    : workers(workers), e(workers.e), samples(samples), bins(bins),
      tasks(workers.countTasks(samples)
                .min(samples / (bins.max(1) * cpu::kSamplesPerCounter))
                .max(1)),
      stride(bins + cpu::kApartBytes / sizeof(int32_t)) {}

void CountingSort::advance(
    Array cursors, SampleReader read,
    function_ref<void(Expr, const Contribution &, Expr)> use) const {
  workers.share(samples, tasks, [&](Expr task, Expr sample) {
    Contribution found = read(sample);
    Expr cursor = task * stride + found.bin.front();
    e.when(
        found.keep,
        [&] {
          Expr place = cursors.load(cursor);
          cursors.store(cursor, place + 1);
          use(sample, found, place);
        },
        [&] { use(sample, found, e.i32(-1)); });
  });
}

void CountingSort::count(Array cursors, SampleReader read,
                         function_ref<Expr(Expr, Expr, Expr)> finishBin,
                         function_ref<void(Expr)> finishAll) const {
  workers.share(tasks * stride, tasks,
                [&](Expr, Expr cursor) { cursors.store(cursor, 0); });
  advance(cursors, read, [](Expr, const Contribution &, Expr) {});
  workers.run(e.index(1), [&](Expr, Workers::Loop) {
    Variable next = e.variable(e.index(0));
    e.loop(0, bins, 1, [&](Expr bin) {
      Expr start = next.get();
      e.loop(0, tasks, 1, [&](Expr task) {
        Expr count = cursors.load(task * stride + bin);
        cursors.store(task * stride + bin, next.get().to(e.getI32Type()));
        next.set(next.get() + count.to(e.getIndexType()));
      });
      next.set(finishBin(bin, start, next.get()));
    });
    finishAll(next.get());
  });
}
