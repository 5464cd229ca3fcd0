//===- Segment.cpp - Combine rows on a CPU --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each task owns some of the bins. It reads all the ids, and takes its own
// rows.
//
//===----------------------------------------------------------------------===//

#include "CPU/Schedule.h"
#include "CPU/Workers.h"
#include "Common/Rows.h"
#include "histo/IR/Combiners.h"
#include "histo/Planning/CpuTuning.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
class CpuFolder : public RowFolder {
public:
  CpuFolder(const Rows &rows, const Workers &workers)
      : e(rows.e), rows(rows), workers(workers),
        tasks(workers.countTasks(rows.count * rows.width)
                  .min((rows.width / cpu::kColumnsPerTask)
                           .min(rows.bins)
                           .max(1))) {}

  void fold(const Fold &fold) override;
  void withRooms(ArrayRef<Room> rooms, RoomUser use) override {
    workers.withRooms(rooms, use);
  }
  void forEachTotal(function_ref<void(Expr, Expr)> body) override {
    workers.share(rows.bins, tasks, [&](Expr, Expr bin) {
      e.loop(0, rows.width, 1, [&](Expr column) { body(bin, column); });
    });
  }

private:
  using RowBody = function_ref<void(Expr row, Expr bin)>;

  void forEachRow(RowBody body) const;
  void addRow(const Fold &fold, Expr row, Expr bin) const;
  void sumInF64(const Fold &fold, Array adds, Matrix wide) const;

  Emitter &e;
  const Rows &rows;
  const Workers &workers;
  Expr tasks;
};
} // namespace

void CpuFolder::addRow(const Fold &fold, Expr row, Expr bin) const {
  e.loop(0, rows.width, 1, [&](Expr column) {
    SmallVector<Expr, 1> updates =
        fold.getUpdates(rows.input.load(row, column), bin, column);
    for (auto [total, output, update] :
         llvm::zip(fold.totals, fold.outputs, updates))
      output.store(bin, column,
                   e.wrap(combine(e, e.getLoc(), total.combiner, total.element,
                                  output.load(bin, column), update)));
  });
}

void CpuFolder::forEachRow(RowBody body) const {
  workers.run(tasks, [&](Expr task, Workers::Loop loop) {
    std::pair<Expr, Expr> own = getShare(rows.bins, task, tasks);
    Expr owned = own.second - own.first;
    loop(e.index(0), rows.count, [&](Expr row) {
      Expr bin = rows.readBin(row);
      e.when(bin - own.first < owned, [&] { body(row, bin); });
    });
  });
}

/// A bin moves to `wide` once it has had many rows. The others never touch that
/// array, so a large table with few rows takes little more memory or time.
void CpuFolder::sumInF64(const Fold &fold, Array adds, Matrix wide) const {
  const Matrix &output = fold.outputs.front();
  Type f64 = e.getF64Type();
  constexpr int64_t most = cpu::kMostNarrowAdds;
  // Only bins that have a row matter. So this walks the bins or the rows,
  // whichever are fewer, and may visit a bin more than once.
  auto forEachBin = [&](RowBody body) {
    e.when(
        rows.bins <= rows.count, [&] { workers.share(rows.bins, tasks, body); },
        [&] { forEachRow(body); });
  };
  forEachBin([&](Expr, Expr bin) { adds.store(bin, 0); });
  forEachRow([&](Expr row, Expr bin) {
    Expr earlier = adds.load(bin);
    e.when(earlier <= most, [&] {
      adds.store(bin, earlier + 1);
      e.when(
          earlier < most, [&] { addRow(fold, row, bin); },
          [&] {
            e.loop(0, rows.width, 1, [&](Expr column) {
              wide.store(bin, column, output.load(bin, column));
            });
          });
    });
    e.when(earlier >= most, [&] {
      e.loop(0, rows.width, 1, [&](Expr column) {
        Expr update =
            fold.getUpdates(rows.input.load(row, column), bin, column).front();
        wide.store(bin, column, wide.load(bin, column) + update.to(f64));
      });
    });
  });
  forEachBin([&](Expr, Expr bin) {
    e.when(adds.load(bin) > most, [&] {
      adds.store(bin, 0);
      e.loop(0, rows.width, 1, [&](Expr column) {
        output.store(bin, column, wide.load(bin, column));
      });
    });
  });
}

void CpuFolder::fold(const Fold &fold) {
  if (fold.overwrites)
    forEachTotal([&](Expr bin, Expr column) {
      for (auto [total, output] : llvm::zip(fold.totals, fold.outputs))
        output.store(bin, column,
                     e.emit<arith::ConstantOp>(
                         getIdentity(total.combiner, total.element)));
    });
  const Total &total = fold.totals.front();
  if (total.combiner != Combiner::Add || !total.element.isF32())
    return forEachRow([&](Expr row, Expr bin) { addRow(fold, row, bin); });
  withRooms(
      {{e.getI8Type(), rows.bins}, {e.getF64Type(), rows.bins * rows.width}},
      [&](ArrayRef<Array> rooms) {
        sumInF64(fold, rooms[0], rows.viewTotals(rooms[1]));
      });
}

void histo::emitOnCpu(SegmentOp op, const Workers &workers) {
  Rows rows(workers.e, op);
  CpuFolder folder(rows, workers);
  requireArguments(workers.e, rows.requirements, [&] { rows.emit(folder); });
}
