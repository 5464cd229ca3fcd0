//===- Histogram.cpp - What the host knows of an op -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/Histogram.h"

#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

Histogram::Histogram(Emitter &e, GenericOp op, const Workload &workload)
    : overwrite(op.getOverwrite()), space(e, op), bins(e.index(0)), keys(bins),
      binner(e, op), requirements(space.requirements) {
  llvm::append_range(requirements, binner.setUpScalars());
  for (auto [index, outputs] : llvm::enumerate(op.getOutputGroups())) {
    GroupOutputs &group = groups.emplace_back(
        GroupOutputs{e,
                     Totals(e, workload.groups[index].totals),
                     {},
                     llvm::to_vector(binner.getBinShape(index)),
                     e.index(1),
                     {}});
    for (Value memref : outputs.outputs)
      group.outputs.emplace_back(e, memref);
    for (Expr size : group.binShape)
      group.bins = group.bins * size;
    group.keys = group.bins;
    for (unsigned dim : llvm::seq(outputs.getNumBatchDims()))
      group.keys = group.keys * Array(e, outputs.outputs.front()).size(dim);
    if (outputs.getNumBatchDims() != 0)
      requirements.push_back(
          {group.keys <= kMaxBins,
           "on a GPU, an output has at most 2147483647 elements"});
    bins = bins + group.bins;
    keys = keys + group.keys;
  }
  statusWord = {e, StatusWordOp::create(e)};
}
