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

IndexSpace::IndexSpace(Emitter &e, StructuredOp op)
    : e(e), sizes(op.getNumLoops()) {
  for (auto [array, dim, loop] : op.getIndexedDims()) {
    Expr size = Array(e, array).size(dim);
    if (!Value(sizes[loop]))
      sizes[loop] = size;
    else
      requirements.push_back(
          {size == sizes[loop],
           "the operands disagree on the size of d" + std::to_string(loop)});
  }
  for (const OutputGroup &group : op.getOutputGroups()) {
    Array first(e, group.outputs.front());
    for (Value output : group.outputs.drop_front())
      for (int64_t binned : llvm::seq<int64_t>(group.getBinShape().size())) {
        int64_t dim = group.getFirstBinDim() + binned;
        Expr size = Array(e, output).size(dim);
        requirements.push_back(
            {size == first.size(dim), "the outputs of a group differ in size"});
      }
  }
}

Expr IndexSpace::countPoints(const llvm::SmallBitVector &loops) const {
  Expr points = e.index(1);
  for (unsigned loop : loops.set_bits())
    points = points * sizes[loop];
  return points;
}

OutputShape::OutputShape(Emitter &e, StructuredOp op, unsigned number)
    : bins(e.index(1)), rowSize(bins) {
  OutputGroup group = op.getOutputGroups()[number];
  Array output(e, group.outputs.front());
  if (auto sort = dyn_cast<GenericSortOp>(*op))
    binShape.push_back(e.wrap(sort.getBins()));
  else
    for (size_t dim : llvm::seq(group.getBinShape().size()))
      binShape.push_back(output.size(group.getFirstBinDim() + dim));
  for (Expr size : binShape)
    bins = bins * size;
  rows = bins;
  for (unsigned dim : llvm::seq(group.getNumBatchDims())) {
    Expr &product = dim < group.getFirstBinDim() ? rows : rowSize;
    product = product * output.size(group.getOutputDim(dim));
  }
  keys = rows * rowSize;
  hasLeadingDims = group.getFirstBinDim() != 0;
}

Expr OutputShape::getRow(Expr entry, ArrayRef<Expr> bin) const {
  Type type = entry.getType();
  Expr row = hasLeadingDims ? entry / rowSize.max(1).to(type) : entry.like(0);
  for (auto [index, size] : llvm::zip(bin, binShape)) {
    row = row * size.to(type);
    row = row + index.to(type);
  }
  return row;
}

Expr OutputShape::getKey(Expr entry, Expr row) const {
  Expr size = rowSize.max(1).to(entry.getType());
  return row * size + (hasLeadingDims ? entry % size : entry);
}

LogicalResult histo::verifyReadyToLower(Operation *root) {
  WalkResult result =
      root->walk([](DestinationStyleOpInterface op) -> WalkResult {
        if (!isa_and_present<HistoDialect>(op->getDialect()))
          return WalkResult::advance();
        if (!isa<StructuredOp>(*op))
          return op->emitOpError("is a named op; run --histo-generalize first");
        if (!op.hasPureBufferSemantics())
          return op->emitOpError("is on tensors; bufferize it first");
        if (!op->getParentOfType<FunctionOpInterface>())
          return op->emitOpError("is outside any function; move it into one");
        return WalkResult::advance();
      });
  return failure(result.wasInterrupted());
}

Expr histo::getMark(Emitter &e, Type type) {
  if (isa<FloatType>(type))
    return e.constant(type, std::numeric_limits<double>::quiet_NaN());
  unsigned bits = 8 * getStorageBytes(type);
  return e.constant(e.getIntegerType(bits), llvm::minIntN(bits))
      .fromStored(type);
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

Expr histo::getEntry(Emitter &e, const OutputGroup &group,
                     ArrayRef<Expr> indices) {
  Expr entry = e.index(0);
  for (auto [dim, index] : llvm::enumerate(indices))
    entry =
        entry * Array(e, group.outputs.front()).size(group.getOutputDim(dim)) +
        index;
  return entry;
}
