//===- RowScan.cpp - The definition of histo.scan -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/RowScan.h"

#include "Common/FlatView.h"

using namespace mlir;
using namespace mlir::histo;

/// A long sum in f32 would stall once it dwarfs its addends.
static Type getSumType(Type element) {
  return element.isF32() ? Float64Type::get(element.getContext())
                         : getSignlessType(element);
}

RowScan::RowScan(Emitter &e, ScanOp op)
    : type(getSumType(op.getOutput().getType().getElementType())),
      rows(e.index(1)), e(e), input(e, op.getInput()),
      output(e, op.getOutput()), isExclusive(op.getExclusive()),
      isSigned(!isUnsignedElement(op.getInput().getType().getElementType())) {
  SmallVector<Expr> given = input.getShape(), wanted = output.getShape();
  length = given.pop_back_val();
  columns = wanted.pop_back_val();
  Expr agree = columns - length <= int64_t{isExclusive};
  for (auto [theirs, ours] : llvm::reverse(llvm::zip(given, wanted))) {
    agree = agree & (theirs == ours);
    rows = rows * radices.emplace_back(ours);
  }
  requirements.push_back(
      {agree, "the output of a scan does not have the shape of its input"});
}

SmallVector<Expr> RowScan::locate(Expr row, Expr column) const {
  auto indices = llvm::to_vector(llvm::reverse(delinearize(row, radices)));
  indices.push_back(column);
  return indices;
}

Expr RowScan::read(Expr row, Expr column) const {
  Variable element = e.variable(e.constant(type, 0));
  e.when(column < length, [&] {
    element.set(input.load(locate(row, column)).to(type, isSigned));
  });
  return element.get();
}

void RowScan::write(Expr row, Expr column, Expr before, Expr element) const {
  Expr sum = isExclusive ? before : before + element;
  output.store(locate(row, column), sum.to(output.getElementType()));
}

void RowScan::scanInOrder(Expr row) const {
  Variable sum = e.variable(e.constant(type, 0));
  e.loop(0, columns, 1, [&](Expr column) {
    Expr element = read(row, column);
    write(row, column, sum.get(), element);
    sum.set(sum.get() + element);
  });
}
