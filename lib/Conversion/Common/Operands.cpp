//===- Operands.cpp - What the host knows of an op ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Operands.h"

using namespace mlir;
using namespace mlir::histo;

Operands::Operands(Emitter &e, StructuredOp op)
    : op(op), space(e, op), binner(e, op), requirements(space.requirements) {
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
