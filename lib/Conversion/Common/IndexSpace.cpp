//===- IndexSpace.cpp - The run-time shape of an op -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/IndexSpace.h"

#include "histo/IR/LoweredOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::histo;

IndexSpace::IndexSpace(Emitter &e, GenericOp op) : sizes(op.getNumLoops()) {
  for (auto [array, map] : op.getIndexedArrays()) {
    for (unsigned position = 0; position < map.getNumResults(); ++position) {
      unsigned loop = map.getDimPosition(position);
      Expr size = Array(e, array).size(position);
      if (!Value(sizes[loop]))
        sizes[loop] = size;
      else
        requirements.push_back(
            {size == sizes[loop],
             "the operands disagree on the size of d" + std::to_string(loop)});
    }
  }
  for (const OutputGroup &group : op.getOutputGroups()) {
    Array first(e, group.outputs.front());
    for (Value output : group.outputs.drop_front())
      for (int64_t binned : llvm::seq<int64_t>(group.getBinShape().size())) {
        int64_t dim = group.getNumBatchDims() + binned;
        Expr size = Array(e, output).size(dim);
        requirements.push_back(
            {size == first.size(dim), "the outputs of a group differ in size"});
      }
  }
}

LogicalResult histo::verifyReadyToLower(Operation *root) {
  WalkResult result =
      root->walk([](DestinationStyleOpInterface op) -> WalkResult {
        if (!isa_and_present<HistoDialect>(op->getDialect()))
          return WalkResult::advance();
        auto sort = dyn_cast<SortByBinOp>(*op);
        if (!isLowerable(op) || (sort && !sort.takesIds()))
          return op->emitOpError("is a named op; run --histo-generalize first");
        if (!op.hasPureBufferSemantics())
          return op->emitOpError("is on tensors; bufferize it first");
        if (!op->getParentOfType<FunctionOpInterface>())
          return op->emitOpError("is outside any function; move it into one");
        return WalkResult::advance();
      });
  return failure(result.wasInterrupted());
}

void histo::requireArguments(Emitter &e, ArrayRef<Requirement> requirements,
                             Emitter::Body body) {
  e.whenAll(requirements, body, [&](StringRef message) {
    FailOp::create(e, Status::InvalidArgument, message);
  });
}

SmallVector<Expr> histo::project(AffineMap map, ArrayRef<Expr> point) {
  SmallVector<Expr> indices;
  for (unsigned position : llvm::seq(map.getNumResults()))
    indices.push_back(point[map.getDimPosition(position)]);
  return indices;
}

Expr histo::linearize(Emitter &e, Array array, ArrayRef<Expr> position) {
  Expr key = e.index(0);
  for (auto [dim, index] : llvm::enumerate(position))
    key = key * array.size(dim) + index;
  return key;
}
