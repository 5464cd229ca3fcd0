//===- GenericOp.cpp - The generic histogram ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verification.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

SmallVector<OutputGroup> GenericOp::getOutputGroups() {
  SmallVector<OutputGroup> groups;
  OperandRange rest = getOutputs();
  for (auto group : getGroups().getAsRange<GroupAttr>()) {
    size_t size = group.getCombiners().size();
    groups.push_back({group.getBatchMap(), group.getCombiners(),
                      rest.take_front(size), group.getNumRowDims()});
    rest = rest.drop_front(size);
  }
  return groups;
}

bool GenericOp::hasHalfOutput() {
  return llvm::any_of(getOutputs(), [](Value output) {
    return isHalfFloat(getElementTypeOrSelf(output));
  });
}

static LogicalResult verifyGroup(GenericOp op, const OutputGroup &group) {
  for (size_t output : llvm::seq(group.outputs.size())) {
    OutputGroup one = group;
    one.outputs = group.outputs.slice(output, 1);
    if (failed(verifyCompatibleShape(one.getShape(), group.getShape())))
      return op.emitOpError("has outputs of different shapes in one group; "
                            "give them a group each");
    if (one.getShape().size() < group.getNumBatchDims())
      return op.emitOpError("needs an output of rank ")
             << group.getNumBatchDims() << " or more for the batch map "
             << AffineMapAttr::get(group.batchMap);
    int64_t product = 1;
    for (int64_t bins : one.getBinShape()) {
      if ((bins != 0 || group.numRowDims == 0) &&
          failed(verifyBinCount(op, bins)))
        return failure();
      product *= ShapedType::isDynamic(bins) ? 1 : bins;
      if (product > kMaxBins)
        return op.emitOpError("has binned dimensions whose product passes ")
               << kMaxBins << "; use fewer bins";
    }
  }
  return success();
}

LogicalResult GenericOp::verify() {
  if (getInputs().empty() || getOutputs().empty())
    return emitOpError("needs at least one input and one output");
  size_t combiners = 0;
  for (auto group : getGroups().getAsRange<GroupAttr>())
    combiners += group.getCombiners().size();
  if (combiners != getOutputs().size())
    return emitOpError("needs one combiner for each output, but has ")
           << combiners << " for " << getOutputs().size();
  if (failed(verifyInputs(*this)))
    return failure();
  for (const OutputGroup &group : getOutputGroups())
    if (failed(verifyGroup(*this, group)))
      return failure();
  return verifyIndexSpace(*this);
}

LogicalResult GenericOp::verifyRegions() {
  if (failed(verifyRegion(*this)))
    return failure();
  for (auto [number, group] : llvm::enumerate(getOutputGroups()))
    if (failed(verifyClause(*this, number, group.getBinShape().size(),
                            llvm::map_to_vector(group.outputs, getUpdateType))))
      return failure();
  if (hasHalfOutput() && (!getStructure().combinesRows() || getDeterministic()))
    return emitOpError("can have totals of f16 or bf16 only if it combines "
                       "whole rows, and is not deterministic; use f32");
  return success();
}

LogicalResult EntryOp::verify() {
  size_t groups = getParentOp().getGroups().size();
  if (getGroup() >= groups)
    return emitOpError("needs a group below ") << groups;
  return success();
}
