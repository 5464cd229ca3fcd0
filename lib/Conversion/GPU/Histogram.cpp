//===- Histogram.cpp - An op as the host hands it to kernels --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Histogram.h"

#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

Histogram::Histogram(Emitter &e, GenericOp op, const Workload &workload)
    : workload(workload), space(e, op),
      input(e, op, workload.layout, space.sizes), keys(e.index(0)),
      binner(e, op), requirements(space.requirements) {
  for (Value memref : op.getOutputs()) {
    Array counts(e, memref);
    Expr bins = counts.size();
    outputs.push_back({counts, bins, keys});
    keys = keys + bins;
  }
  llvm::append_range(requirements, binner.setUpScalars());
  statusWord = {e, StatusWordOp::create(e, MemRefType::get(ShapedType::kDynamic,
                                                           e.getI32Type()))};
}
