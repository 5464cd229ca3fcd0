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
  void addRow(const Fold &fold, Expr row, Expr bin) const;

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

void CpuFolder::fold(const Fold &fold) {
  if (fold.overwrites)
    forEachTotal([&](Expr bin, Expr column) {
      for (auto [total, output] : llvm::zip(fold.totals, fold.outputs))
        output.store(bin, column,
                     e.emit<arith::ConstantOp>(
                         getIdentity(total.combiner, total.element)));
    });
  workers.run(tasks, [&](Expr task, Workers::Loop loop) {
    std::pair<Expr, Expr> own = getShare(rows.bins, task, tasks);
    Expr owned = own.second - own.first;
    loop(e.index(0), rows.count, [&](Expr row) {
      Expr bin = rows.readBin(row);
      e.when(bin - own.first < owned, [&] { addRow(fold, row, bin); });
    });
  });
}

void histo::emitOnCpu(SegmentOp op, const Workers &workers) {
  Rows rows(workers.e, op);
  CpuFolder folder(rows, workers);
  requireArguments(workers.e, rows.requirements, [&] { rows.emit(folder); });
}
