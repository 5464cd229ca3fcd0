//===- GenericOp.cpp - histo.generic and histo.yield ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verification.h"
#include "histo/IR/Combiners.h"
#include "histo/IR/HistoOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

bool OutputGroup::hasFloatSum() const {
  for (auto [output, combiner] : llvm::zip(outputs, combiners))
    if (isFloatSum(output, combiner))
      return true;
  return false;
}

unsigned GenericOp::getNumLoops() {
  return cast<AffineMapAttr>(getMaps()[0]).getValue().getNumDims();
}

SmallVector<OutputGroup> GenericOp::getOutputGroups() {
  SmallVector<OutputGroup> groups;
  OperandRange rest = getOutputs();
  for (auto group : getGroups().getAsRange<GroupAttr>()) {
    size_t size = group.getCombiners().size();
    groups.push_back(
        {group.getBatchMap(), group.getCombiners(), rest.take_front(size)});
    rest = rest.drop_front(size);
  }
  return groups;
}

SmallVector<std::pair<Value, AffineMap>> GenericOp::getIndexedArrays() {
  SmallVector<std::pair<Value, AffineMap>> arrays;
  for (auto [input, map] :
       llvm::zip(getInputs(), getMaps().getAsValueRange<AffineMapAttr>()))
    arrays.emplace_back(input, map);
  for (const OutputGroup &group : getOutputGroups())
    for (Value output : group.outputs)
      arrays.emplace_back(output, group.batchMap);
  return arrays;
}

YieldOp GenericOp::getYield() { return cast<YieldOp>(getBody()->back()); }

std::optional<llvm::SmallBitVector> GenericOp::getBatchLoops() {
  auto loops = llvm::map_to_vector(getOutputGroups(), [](auto &group) {
    return ~getUnusedDimsBitVector(group.batchMap);
  });
  return llvm::all_equal(loops) ? std::optional(loops.front()) : std::nullopt;
}

LogicalResult EntryOp::verify() {
  size_t groups = getParentOp().getGroups().size();
  if (getGroup() >= groups)
    return emitOpError("needs a group below ") << groups;
  return success();
}

//===----------------------------------------------------------------------===//
// Verification of the operands
//===----------------------------------------------------------------------===//

static ArrayRef<int64_t> getShape(Value array) {
  return cast<ShapedType>(array.getType()).getShape();
}

static LogicalResult verifyOperandCounts(GenericOp op) {
  if (op.getInputs().empty() || op.getOutputs().empty())
    return op.emitOpError("needs at least one input and one output");
  if (op.getMaps().size() != op.getInputs().size())
    return op.emitOpError("needs one map for each input, but has ")
           << op.getMaps().size() << " for " << op.getInputs().size();
  size_t combiners = 0;
  for (auto group : op.getGroups().getAsRange<GroupAttr>())
    combiners += group.getCombiners().size();
  if (combiners != op.getOutputs().size())
    return op.emitOpError("needs one combiner for each output, but has ")
           << combiners << " for " << op.getOutputs().size();
  return success();
}

static LogicalResult verifyGroup(GenericOp op, const OutputGroup &group) {
  for (Value output : group.outputs) {
    if (failed(verifyCompatibleShape(getShape(output),
                                     getShape(group.outputs.front()))))
      return op.emitOpError("has outputs of different shapes in one group; "
                            "give them a group each");
    if (getShape(output).size() < group.getNumBatchDims())
      return op.emitOpError("needs an output of rank ")
             << group.getNumBatchDims() << " or more for the batch map "
             << AffineMapAttr::get(group.batchMap);
    int64_t product = 1;
    for (int64_t bins : getShape(output).drop_front(group.getNumBatchDims())) {
      if (failed(verifyBinCount(op, bins)))
        return failure();
      product *= ShapedType::isDynamic(bins) ? 1 : bins;
      if (product > kMaxBins)
        return op.emitOpError("has binned dimensions whose product passes ")
               << kMaxBins << "; use fewer bins";
    }
  }
  return success();
}

static LogicalResult verifyIndexSpace(GenericOp op) {
  unsigned numLoops = op.getNumLoops();
  SmallVector<std::optional<int64_t>> sizes(numLoops);
  for (auto [array, map] : op.getIndexedArrays()) {
    if (map.getNumDims() != numLoops || !map.isProjectedPermutation())
      return op.emitOpError("needs maps that each pick distinct dimensions of "
                            "one index space of rank ")
             << numLoops << "; change " << AffineMapAttr::get(map);
    for (unsigned position = 0; position < map.getNumResults(); ++position) {
      unsigned loop = map.getDimPosition(position);
      int64_t size = getShape(array)[position];
      if (!sizes[loop] || ShapedType::isDynamic(*sizes[loop]))
        sizes[loop] = size;
      else if (ShapedType::isStatic(size) && size != *sizes[loop])
        return op.emitOpError("has operands that disagree on the size of d")
               << loop << ": " << *sizes[loop] << " and " << size;
    }
  }
  for (auto [loop, size] : llvm::enumerate(sizes))
    if (!size)
      return op.emitOpError("has no operand that gives the size of d")
             << loop << "; use it in a map or remove it";
  return success();
}

LogicalResult GenericOp::verify() {
  if (failed(verifyArrays(*this)) || failed(verifyOperandCounts(*this)))
    return failure();
  for (auto [input, map] :
       llvm::zip(getInputs(), getMaps().getAsValueRange<AffineMapAttr>()))
    if (map.getNumResults() != getShape(input).size())
      return emitOpError("needs a map with ")
             << getShape(input).size() << " results for " << input.getType();
  for (const OutputGroup &group : getOutputGroups())
    if (failed(verifyGroup(*this, group)))
      return failure();
  return verifyIndexSpace(*this);
}

//===----------------------------------------------------------------------===//
// Verification of the region
//===----------------------------------------------------------------------===//

static SmallVector<Type> getScalarTypes(ValueRange arrays) {
  return llvm::map_to_vector(arrays, [](Value array) {
    return getSignlessType(getElementTypeOrSelf(array));
  });
}

static LogicalResult verifyYield(GenericOp op) {
  Block *body = op.getBody();
  auto yield = body->empty() ? nullptr : dyn_cast<YieldOp>(body->back());
  if (!yield)
    return op.emitOpError("needs a region that ends with histo.yield");
  size_t groups = op.getGroups().size();
  if (yield.getBins().size() != groups || yield.getKeeps().size() != groups ||
      yield.getUpdates().size() != groups)
    return yield.emitOpError("needs one 'bin' clause for each of the ")
           << groups << " groups";
  for (auto [index, group] : llvm::enumerate(op.getOutputGroups())) {
    if (yield.getBins()[index].size() != group.getBinShape().size())
      return yield.emitOpError("needs one index for each of the ")
             << group.getBinShape().size() << " binned dimensions of group "
             << index;
    SmallVector<Type> expected = getScalarTypes(group.outputs);
    if (!llvm::equal(yield.getUpdates()[index].getTypes(), expected))
      return yield.emitOpError("needs updates of type (")
             << expected << ") for group " << index;
  }
  return success();
}

static LogicalResult verifyPurity(GenericOp op, Operation *nested) {
  for (Value operand : nested->getOperands())
    if (isa<TensorType, BaseMemRefType>(operand.getType()) &&
        !op.getRegion().isAncestor(operand.getParentRegion()))
      return nested->emitOpError("uses an array from outside histo.generic; "
                                 "pass it in 'params'");
  auto effects = getEffectsRecursively(nested);
  if (!effects || !llvm::all_of(*effects, [](const auto &effect) {
        return isa<MemoryEffects::Read>(effect.getEffect());
      }))
    return nested->emitOpError("has a side effect; move it out of "
                               "histo.generic");
  return success();
}

LogicalResult GenericOp::verifyRegions() {
  SmallVector<Type> expected = getScalarTypes(getInputs());
  llvm::append_range(expected, getParams().getTypes());
  if (!llvm::equal(getBody()->getArgumentTypes(), expected))
    return emitOpError("needs region arguments of type (")
           << expected << "): an element of each input, then each parameter";
  if (failed(verifyYield(*this)))
    return failure();
  return failure(getRegion()
                     .walk([&](Operation *nested) {
                       return WalkResult(verifyPurity(*this, nested));
                     })
                     .wasInterrupted());
}

//===----------------------------------------------------------------------===//
// YieldOp
//===----------------------------------------------------------------------===//

ParseResult YieldOp::parse(OpAsmParser &parser, OperationState &result) {
  Builder &builder = parser.getBuilder();
  SmallVector<SmallVector<Value>> bins, updates;
  SmallVector<Value> keeps;
  auto parseClause = [&]() -> ParseResult {
    SmallVector<OpAsmParser::UnresolvedOperand> indices, values;
    OpAsmParser::UnresolvedOperand keep;
    SmallVector<Type> types;
    SMLoc loc = parser.getCurrentLocation();
    return failure(
        parser.parseKeyword("bin") ||
        parser.parseOperandList(indices, AsmParser::Delimiter::Square) ||
        parser.parseKeyword("if") || parser.parseOperand(keep) ||
        parser.parseKeyword("with") || parser.parseLParen() ||
        parser.parseOperandList(values) || parser.parseColonTypeList(types) ||
        parser.parseRParen() ||
        parser.resolveOperands(indices, builder.getIndexType(),
                               bins.emplace_back()) ||
        parser.resolveOperand(keep, builder.getI1Type(), keeps) ||
        parser.resolveOperands(values, types, loc, updates.emplace_back()));
  };
  if (parser.parseCommaSeparatedList(parseClause) ||
      parser.parseOptionalAttrDict(result.attributes))
    return failure();
  OpBuilder stateBuilder(parser.getContext());
  build(stateBuilder, result, llvm::to_vector_of<ValueRange>(bins), keeps,
        llvm::to_vector_of<ValueRange>(updates));
  return success();
}

void YieldOp::print(OpAsmPrinter &printer) {
  for (auto [index, keep] : llvm::enumerate(getKeeps())) {
    OperandRange updates = getUpdates()[index];
    printer << (index ? ", bin[" : " bin[") << getBins()[index] << "] if "
            << keep << " with(" << updates << " : " << updates.getTypes()
            << ')';
  }
  printer.printOptionalAttrDict(
      (*this)->getDiscardableAttrDictionary().getValue());
}
