//===- Rows.cpp - The definition of histo.segment -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Rows.h"

#include "FixedPoint/Format.h"
#include "histo/IR/Combiners.h"

using namespace mlir;
using namespace mlir::histo;

static Matrix getMatrix(Emitter &e, Value memref) {
  FlatView view(e, memref);
  return {view.elements, view.origin, view.strides[0], view.strides[1]};
}

bool histo::sumsInFixedPoint(SegmentOp op) {
  return op.getDeterministic() && isFloatSum(op.getOutput(), op.getCombiner());
}

Rows::Rows(Emitter &e, SegmentOp op)
    : e(e), ids(e, op.getIds()), input(getMatrix(e, op.getRows())),
      output(getMatrix(e, op.getOutput())),
      count(Array(e, op.getRows()).size(0)),
      width(Array(e, op.getRows()).size(1)),
      bins(Array(e, op.getOutput()).size(0)), op(op) {
  requirements = {{ids.columns == count, "there must be an id for each row"},
                  {Array(e, op.getOutput()).size(1) == width,
                   "the rows and the output differ in width"},
                  {bins <= kMaxBins, "the output has over 2^31 - 1 rows"}};
  if (sumsInFixedPoint(op))
    requirements.push_back(
        {count <= kMostAddends, "a deterministic sum holds up to 2^34 rows"});
}

Expr Rows::convert(Expr element) const {
  return element.to(
      output.elements.getElementType(),
      !isUnsignedElement(op.getRows().getType().getElementType()));
}

/// The steps of HistoToFixedPoint.cpp, and so the same bits.
void Rows::sumInFixedPoint(RowFolder &folder, ArrayRef<Array> rooms) const {
  Matrix peaks = viewTotals(rooms[0]), highs = viewTotals(rooms[1]),
         lows = viewTotals(rooms[2]);
  Format format(e, output.elements.getElementType());
  Total peak{Combiner::Max, e.getI32Type(), /*isCount=*/false},
      digit{Combiner::Add, e.getI64Type(), /*isCount=*/false};
  folder.fold({"peaks",
               {peak},
               {peaks},
               /*overwrites=*/true,
               [&](Expr element, Expr, Expr) -> SmallVector<Expr, 1> {
                 return {format.getExponent(convert(element))};
               }});
  folder.fold(
      {"digits",
       {digit, digit},
       {highs, lows},
       /*overwrites=*/true,
       [&](Expr element, Expr bin, Expr column) -> SmallVector<Expr, 1> {
         auto [high, low] =
             format.toDigits(convert(element), peaks.load(bin, column));
         return {high, low};
       }});
  folder.forEachTotal([&](Expr bin, Expr column) {
    Expr high = highs.load(bin, column), low = lows.load(bin, column);
    Expr sum = format.fromDigits(high, low, peaks.load(bin, column));
    output.store(bin, column,
                 (op.getOverwrite() ? sum.like(0) : output.load(bin, column)) +
                     sum);
  });
}

void Rows::emit(RowFolder &folder) const {
  if (sumsInFixedPoint(op)) {
    Expr totals = bins * width;
    return folder.withRooms(
        {{e.getI32Type(), totals},
         {e.getI64Type(), totals},
         {e.getI64Type(), totals}},
        [&](ArrayRef<Array> rooms) { sumInFixedPoint(folder, rooms); });
  }
  Total total{op.getCombiner(), op.getOutput().getType().getElementType(),
              /*isCount=*/false};
  folder.fold({"rows",
               {total},
               {output},
               op.getOverwrite(),
               [&](Expr element, Expr, Expr) -> SmallVector<Expr, 1> {
                 return {convert(element)};
               }});
}
