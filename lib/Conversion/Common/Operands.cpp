//===- Operands.cpp - What the host knows of an op ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Operands.h"
#include "Planning/Tiers/Scan.h"

using namespace mlir;
using namespace mlir::histo;

Sorting::Sorting(GenericSortOp op, const IndexSpace &space) {
  Emitter &e = space.e;
  samples = space.countPoints();
  bins = e.wrap(op.getBins());
  align = op.getAlign() ? e.wrap(op.getAlign()) : e.index(1);
  Expr places = samples + bins * (align - 1);
  requirements = {
      {bins - 1 < kMaxBins, "a sort needs from 1 to 2^31 - 1 bins"},
      {align - 1 < kMaxBins, "the alignment must be from 1 to 2^31 - 1"},
      {places <= kMaxBins,
       "the samples and their padding may need over 2^31 - 1 places"}};
  if (op.getCounts())
    requirements.push_back({counts.emplace(e, op.getCounts()).columns == bins,
                            "the counts need an element for each bin"});
  if (op.getOffsets())
    requirements.push_back(
        {offsets.emplace(e, op.getOffsets()).columns == bins + 1,
         "the offsets need one more element than there are bins"});
  if (op.getOrder())
    requirements.push_back(
        {order.emplace(e, op.getOrder()).columns >= places,
         "the order needs samples + bins * (align - 1) elements"});
  if (op.getTileBins())
    requirements.push_back(
        {tileBins.emplace(e, op.getTileBins()).columns >=
             places.ceilDiv(align.max(1)),
         "the tile bins need an element for each `align` of the order's"});
  if (!op.getPosition())
    return;
  position.emplace(e, op.getPosition());
  for (auto [theirs, ours] :
       llvm::zip(space.sizes, Array(e, op.getPosition()).getShape()))
    requirements.push_back(
        {theirs == ours, "the position needs the shape of the input"});
}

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

Operands::Operands(Emitter &e, StructuredOp op, Processor processor)
    : op(op), space(e, op), binner(e, op, processor),
      requirements(space.requirements) {
  if (auto quantile = dyn_cast<GenericQuantileOp>(*op))
    requirements.append(quantiles.emplace(quantile, space).requirements);
  else if (auto sums = dyn_cast<GenericScanOp>(*op))
    requirements.append(scan.emplace(sums, space).requirements);
  else if (auto sort = dyn_cast<GenericSortOp>(*op))
    requirements.append(sorting.emplace(sort, space).requirements);
  else
    for (auto [number, group] : llvm::enumerate(op.getOutputGroups())) {
      Expr product = e.index(1);
      for (Expr bins : binner.getShape(number).binShape) {
        product = product * bins;
        Expr isInRange =
            group.numRowDims ? bins <= kMaxBins : bins - 1 < kMaxBins;
        requirements.push_back({isInRange & (product <= kMaxBins),
                                "an output needs from 1 to 2147483647 bins"});
      }
    }
  requirements.append(binner.setUpScalars());
}
