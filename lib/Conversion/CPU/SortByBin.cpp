//===- SortByBin.cpp - A counting sort on a CPU ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/CountingSort.h"
#include "CPU/Lowerings.h"

using namespace mlir;
using namespace mlir::histo;

void histo::sortByBin(const Operands &operands, const Workers &workers) {
  Emitter &e = workers.e;
  const Sorting &sorting = *operands.sorting;
  Samples input(operands, Mapping::Thread);
  auto read = [&](Expr sample) { return input.read(e.index(0), sample); };
  auto fill = [&](const std::optional<RowMajor> &output, Expr begin, Expr end,
                  Expr value) {
    if (output)
      e.loop(begin, end, 1, [&](Expr place) { output->store(place, value); });
  };
  auto finishBin = [&](Expr bin, Expr start, Expr end) {
    storeIfWanted(sorting.counts, bin, end - start);
    storeIfWanted(sorting.offsets, bin, start);
    Expr next = e.valueIf(
        sorting.align != 1, [&] { return end.roundUp(sorting.align); }, end);
    fill(sorting.order, end, next, e.i32(-1));
    fill(sorting.tileBins, start / sorting.align, next / sorting.align, bin);
    return next;
  };
  auto finishAll = [&](Expr end) {
    storeIfWanted(sorting.offsets, sorting.bins, end);
    if (sorting.order)
      fill(sorting.order, end, sorting.order->columns, e.i32(-1));
    if (sorting.tileBins)
      fill(sorting.tileBins, end / sorting.align, sorting.tileBins->columns,
           e.i32(-1));
  };

  CountingSort sort(workers, sorting.samples, sorting.bins);
  workers.withTemporaries(sort.getCursors(), [&](ArrayRef<Array> cursors) {
    sort.count(cursors.front(), read, finishBin, finishAll);
    if (!sorting.order && !sorting.position)
      return;
    sort.advance(cursors.front(), read,
                 [&](Expr sample, const Contribution &, Expr place) {
                   storeIfWanted(sorting.position, sample, place);
                   if (!place.getConstant())
                     storeIfWanted(sorting.order, place, sample);
                 });
  });
}
