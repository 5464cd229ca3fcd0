//===- HostValues.cpp - What the kernels take from the host ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/HostValues.h"

#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

HostValues::HostValues(Emitter &e, StructuredOp op)
    : Operands(e, op, Processor::GPU), bins(e.index(0)), keys(bins),
      statusWord(e, StatusWordOp::create(e)) {
  auto histogram = dyn_cast<GenericOp>(*op);
  for (auto [number, outputs] : llvm::enumerate(op.getOutputGroups())) {
    GroupOutputs &group = groups.emplace_back(
        GroupOutputs{binner.getShape(number), e, Totals(e, {}), {}});
    bins = bins + group.bins;
    keys = keys + group.keys;
    if (!histogram)
      continue;
    for (Value memref : outputs.outputs)
      group.outputs.emplace_back(e, memref);
    // Rows and entries are numbered in 32 bits.
    if (outputs.getNumBatchDims() != 0)
      requirements.push_back({group.rows.max(group.rows / group.bins.max(1) *
                                             group.rowSize) <= kMaxBins,
                              "on a GPU, an output has at most 2147483647 "
                              "elements, or as many rows"});
  }
  if (histogram)
    overwrite = histogram.getOverwrite();
}

void HostValues::setTotals(const Workload &workload) {
  for (auto [group, planned] : llvm::zip(groups, workload.groups))
    group.totals.assign(planned.totals);
}
