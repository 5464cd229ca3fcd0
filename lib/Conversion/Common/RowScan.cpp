//===- RowScan.cpp - What a scan reads and writes -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/RowScan.h"

#include "Planning/Tiers/Scan.h"

using namespace mlir;
using namespace mlir::histo;

RowScan::RowScan(GenericScanOp op, const IndexSpace &space)
    : e(space.e), output(RowMajor::byLastDim(e, op.getOutput())),
      type(ScanModel::getSumType(output.view.elements.getElementType())),
      isExclusive(op.getExclusive()),
      length(space.countPoints(~*StructuredOp(op).getBatchLoops())) {
  requirements.push_back(
      {output.columns - length <= int64_t{isExclusive},
       "the output of a scan does not have the shape of its input"});
}

Expr RowScan::read(SampleReader reader, Expr column) const {
  return e.valueIf(
      column < length,
      [&] {
        Contribution sample = reader(column);
        return sample.keep.select(sample.updates.front().to(type), 0);
      },
      e.constant(type, 0));
}

void RowScan::write(Expr row, Expr column, Expr before, Expr element) const {
  output.store(row, column, isExclusive ? before : before + element);
}

void RowScan::scanInOrder(SampleReader reader, Expr row) const {
  Variable sum = e.variable(e.constant(type, 0));
  e.loop(0, output.columns, 1, [&](Expr column) {
    Expr element = read(reader, column);
    write(row, column, sum.get(), element);
    sum.set(sum.get() + element);
  });
}
