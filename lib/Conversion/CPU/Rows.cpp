//===- Rows.cpp - Combining rows on a CPU ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each task owns some rows of the output. It finds the bin of every row of the
// input, and takes those that are its own.
//
//===----------------------------------------------------------------------===//

#include "CPU/Lowerings.h"
#include "histo/IR/Combiners.h"
#include "histo/Planning/CpuTuning.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
class RowCombiner {
public:
  RowCombiner(const Operands &operands, const Workers &workers);
  void emit();

private:
  struct Output {
    Combiner combiner;
    /// That of the output, or f32 if that is a narrower float.
    Type element;
    RowMajor rows;
    /// For a sum of f32, room for each row in f64.
    Array wide = {};
  };
  /// `row` is one of the input, and `bin` the row of the outputs it goes to.
  using RowBody = function_ref<void(Expr row, Expr bin)>;

  void forEachRow(RowBody body) const;
  void forEachColumn(function_ref<void(Expr)> body) const {
    e.loop(0, shape.rowSize, 1, body);
  }
  void addRow(Expr row, Expr bin, bool isWide) const;
  void copyRow(Expr bin, bool toWide) const;
  void addWithWideSums(Array adds) const;

  Emitter &e;
  const Workers &workers;
  const Samples samples;
  const OutputShape &shape;
  SmallVector<Output, 1> outputs;
  Expr tasks;
};
} // namespace

RowCombiner::RowCombiner(const Operands &operands, const Workers &workers)
    : e(workers.e), workers(workers), samples(operands, Mapping::Rows),
      shape(operands.binner.getShape(0)),
      tasks(workers.countTasks(samples.input.samples * shape.rowSize)
                .min((shape.rowSize / cpu::kColumnsPerTask)
                         .min(shape.rows)
                         .max(1))) {
  OutputGroup group = operands.op.getOutputGroups().front();
  for (auto [output, combiner] : llvm::zip(group.outputs, group.combiners))
    outputs.push_back(
        {combiner,
         isHalfFloat(getElementTypeOrSelf(output))
             ? getUpdateType(output)
             : getElementTypeOrSelf(output),
         RowMajor(e, output, group.getShape().size() - group.numRowDims)});
}

void RowCombiner::forEachRow(RowBody body) const {
  workers.run(tasks, [&](Expr task, Workers::Loop loop) {
    std::pair<Expr, Expr> own = getShare(shape.rows, task, tasks);
    Expr owned = own.second - own.first;
    loop(e.index(0), samples.input.samples, [&](Expr row) {
      Contribution first = samples.read(e.index(0), row);
      Expr bin =
          shape.getRow(samples.input.load(e.index(0), row).back(), first.bin);
      e.when(first.keep.select(bin - own.first < owned, false),
             [&] { body(row, bin); });
    });
  });
}

void RowCombiner::addRow(Expr row, Expr bin, bool isWide) const {
  forEachColumn([&](Expr entry) {
    Expr column = samples.input.getNumber(entry),
         key = bin * shape.rowSize + column;
    Contribution element = samples.read(entry, row);
    for (auto [output, update] : llvm::zip(outputs, element.updates)) {
      if (isWide && Value(output.wide))
        output.wide.store(key,
                          output.wide.load(key) + update.to(e.getF64Type()));
      else
        output.rows.store(
            bin, column,
            e.wrap(combine(e, e.getLoc(), output.combiner, output.element,
                           output.rows.load(bin, column).to(update.getType()),
                           update)));
    }
  });
}

void RowCombiner::copyRow(Expr bin, bool toWide) const {
  forEachColumn([&](Expr column) {
    Expr key = bin * shape.rowSize + column;
    for (const Output &output : outputs) {
      if (Value(output.wide) && toWide)
        output.wide.store(key,
                          output.rows.load(bin, column).to(e.getF64Type()));
      else if (Value(output.wide))
        output.rows.store(bin, column,
                          output.wide.load(key).to(output.element));
    }
  });
}

/// A bin moves to f64 once it has had many rows, which `adds` counts. The
/// others never touch the wide array, so a large table with few rows takes
/// little more memory or time.
void RowCombiner::addWithWideSums(Array adds) const {
  int64_t most = cast<GenericOp>(*samples.operands.op).hasHalfOutput()
                     ? 0
                     : cpu::kMostNarrowAdds;
  // Only bins that have a row matter. So this walks the bins or the rows,
  // whichever are fewer, and may visit a bin more than once.
  auto forEachBin = [&](RowBody body) {
    e.when(
        shape.rows <= samples.input.samples,
        [&] { workers.share(shape.rows, tasks, body); },
        [&] { forEachRow(body); });
  };
  forEachBin([&](Expr, Expr bin) { adds.store(bin, 0); });
  forEachRow([&](Expr row, Expr bin) {
    Expr earlier = adds.load(bin);
    e.when(earlier <= most, [&] {
      adds.store(bin, earlier + 1);
      e.when(
          earlier < most, [&] { addRow(row, bin, /*isWide=*/false); },
          [&] { copyRow(bin, /*toWide=*/true); });
    });
    e.when(earlier >= most, [&] { addRow(row, bin, /*isWide=*/true); });
  });
  forEachBin([&](Expr, Expr bin) {
    e.when(adds.load(bin) > most, [&] {
      adds.store(bin, 0);
      copyRow(bin, /*toWide=*/false);
    });
  });
}

void RowCombiner::emit() {
  if (cast<GenericOp>(*samples.operands.op).getOverwrite())
    workers.share(shape.rows, tasks, [&](Expr, Expr bin) {
      forEachColumn([&](Expr column) {
        for (const Output &output : outputs)
          output.rows.store(bin, column,
                            e.emit<arith::ConstantOp>(
                                getIdentity(output.combiner, output.element)));
      });
    });
  SmallVector<Temporary> temporaries{{e.getI8Type(), shape.rows}};
  SmallVector<Output *> sums;
  for (Output &output : outputs) {
    if (output.combiner == Combiner::Add && output.element.isF32()) {
      temporaries.push_back({e.getF64Type(), shape.keys});
      sums.push_back(&output);
    }
  }
  if (sums.empty())
    return forEachRow(
        [&](Expr row, Expr bin) { addRow(row, bin, /*isWide=*/false); });
  workers.withTemporaries(temporaries, [&](ArrayRef<Array> arrays) {
    for (auto [sum, wide] : llvm::zip(sums, arrays.drop_front()))
      sum->wide = wide;
    addWithWideSums(arrays.front());
  });
}

void histo::combineRows(const Operands &operands, const Workers &workers) {
  RowCombiner(operands, workers).emit();
}
