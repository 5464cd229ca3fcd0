//===- StructuredOp.cpp - What the generic ops have in common -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verification.h"
#include "histo/IR/Combiners.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

bool OutputGroup::hasFloatSum() const {
  for (auto [output, combiner] : llvm::zip(outputs, combiners))
    if (isFloatSum(output, combiner))
      return true;
  return false;
}

llvm::SmallBitVector OutputGroup::getRowLoops() const {
  return ~getUnusedDimsBitVector(
      batchMap.getSliceMap(getFirstBinDim(), numRowDims));
}

#include "histo/HistoInterfaces.cpp.inc"

unsigned StructuredOp::getNumLoops() {
  return cast<AffineMapAttr>(getMaps()[0]).getValue().getNumDims();
}

SmallVector<std::pair<Value, AffineMap>> StructuredOp::getIndexedArrays() {
  SmallVector<std::pair<Value, AffineMap>> arrays;
  for (auto [input, map] :
       llvm::zip(getInputs(), getMaps().getAsValueRange<AffineMapAttr>()))
    arrays.emplace_back(input, map);
  for (const OutputGroup &group : getOutputGroups()) {
    SmallVector<AffineExpr> zeros(group.getBinShape().size(),
                                  getAffineConstantExpr(0, getContext()));
    auto map = AffineMap::get(
        group.batchMap.getNumDims(), 0,
        group.arrange<AffineExpr>(group.batchMap.getResults(), zeros),
        getContext());
    for (Value output : group.outputs)
      arrays.emplace_back(output, map);
  }
  return arrays;
}

SmallVector<IndexedDim> StructuredOp::getIndexedDims() {
  SmallVector<IndexedDim> dims;
  for (auto [array, map] : getIndexedArrays())
    for (unsigned dim : llvm::seq(map.getNumResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(map.getResult(dim)))
        dims.push_back({array, dim, loop.getPosition()});
  return dims;
}

std::optional<llvm::SmallBitVector> StructuredOp::getBatchLoops() {
  auto loops = llvm::map_to_vector(getOutputGroups(), [](auto &group) {
    return ~getUnusedDimsBitVector(group.batchMap);
  });
  return llvm::all_equal(loops) ? std::optional(loops.front()) : std::nullopt;
}

Block::BlockArgListType StructuredOp::getSampleArguments() {
  return getBody()->getArguments().take_front(getInputs().size());
}

Block::BlockArgListType StructuredOp::getParamArguments() {
  return getBody()->getArguments().drop_front(getInputs().size());
}

YieldOp StructuredOp::getYield() { return cast<YieldOp>(getBody()->back()); }

bool histo::containsOp(Operation *root,
                       function_ref<bool(Operation *)> isWanted) {
  auto visit = [&](Operation *op) { return WalkResult(failure(isWanted(op))); };
  return root->walk(visit).wasInterrupted();
}

SetVector<Value> histo::collectSources(ValueRange values, Operation *scope) {
  SetVector<Value> sources(llvm::from_range, values);
  for (size_t next = 0; next < sources.size(); ++next)
    if (Operation *source = sources[next].getDefiningOp();
        source && (!scope || scope->isProperAncestor(source)))
      source->walk(
          [&](Operation *part) { sources.insert_range(part->getOperands()); });
  return sources;
}

llvm::SmallBitVector StructuredOp::getVaryingLoops(ValueRange values) {
  SetVector<Value> sources = collectSources(values, *this);
  llvm::SmallBitVector loops(getNumLoops());
  for (auto [argument, map] : llvm::zip(
           getSampleArguments(), getMaps().getAsValueRange<AffineMapAttr>()))
    if (sources.contains(argument))
      loops |= ~getUnusedDimsBitVector(map);
  for (EntryOp entry : getBody()->getOps<EntryOp>())
    if (sources.contains(entry))
      loops |=
          ~getUnusedDimsBitVector(getOutputGroups()[entry.getGroup()].batchMap);
  return loops;
}

bool StructuredOp::combinesRows() {
  SmallVector<OutputGroup> groups = getOutputGroups();
  if (groups.size() != 1 || groups.front().numRowDims == 0)
    return false;
  SmallVector<Value> destination = getYield().getBins().front();
  destination.push_back(getYield().getKeeps().front());
  return !getVaryingLoops(destination).anyCommon(groups.front().getRowLoops());
}

//===----------------------------------------------------------------------===//
// Verification
//===----------------------------------------------------------------------===//

LogicalResult histo::verifyInputs(StructuredOp op) {
  if (failed(verifyArrays(op)))
    return failure();
  if (op.getInputs().empty())
    return op.emitOpError("needs at least one input");
  if (op.getMaps().size() != op.getInputs().size())
    return op.emitOpError("needs one map for each input, but has ")
           << op.getMaps().size() << " for " << op.getInputs().size();
  for (auto [input, map] :
       llvm::zip(op.getInputs(), op.getMaps().getAsValueRange<AffineMapAttr>()))
    if (int64_t rank = cast<ShapedType>(input.getType()).getRank();
        map.getNumResults() != rank)
      return op.emitOpError("needs a map with ")
             << rank << " results for " << input.getType();
  return success();
}

LogicalResult histo::verifyIndexSpace(StructuredOp op) {
  unsigned numLoops = op.getNumLoops();
  auto maps = llvm::to_vector(op.getMaps().getAsValueRange<AffineMapAttr>());
  for (const OutputGroup &group : op.getOutputGroups())
    maps.push_back(group.batchMap);
  for (AffineMap map : maps)
    if (map.getNumDims() != numLoops || !map.isProjectedPermutation())
      return op.emitOpError("needs maps that each pick distinct dimensions of "
                            "one index space of rank ")
             << numLoops << "; change " << AffineMapAttr::get(map);

  SmallVector<std::optional<int64_t>> sizes(numLoops);
  for (const IndexedDim &dim : op.getIndexedDims()) {
    std::optional<int64_t> &size = sizes[dim.loop];
    if (!size || ShapedType::isDynamic(*size))
      size = dim.getSize();
    else if (ShapedType::isStatic(dim.getSize()) && dim.getSize() != *size)
      return op.emitOpError("has operands that disagree on the size of d")
             << dim.loop << ": " << *size << " and " << dim.getSize();
  }
  for (auto [loop, size] : llvm::enumerate(sizes))
    if (!size)
      return op.emitOpError("has no operand that gives the size of d")
             << loop << "; use it in a map or remove it";
  return success();
}

SmallVector<Type> histo::getScalarTypes(ValueRange arrays) {
  return llvm::map_to_vector(arrays, [](Value array) {
    return getSignlessType(getElementTypeOrSelf(array));
  });
}

static LogicalResult verifyPurity(Operation *op, Operation *nested) {
  for (Value operand : nested->getOperands())
    if (isa<TensorType, BaseMemRefType>(operand.getType()) &&
        !op->getRegion(0).isAncestor(operand.getParentRegion()))
      return nested->emitOpError("uses an array from outside ")
             << op->getName() << "; pass it in 'params'";
  if (isa<cf::AssertOp>(nested) && nested->hasAttr(kFatalAttrName) &&
      isa<GenericOp>(nested->getParentOp()))
    return success();
  auto effects = getEffectsRecursively(nested);
  if (!effects || !llvm::all_of(*effects, [](const auto &effect) {
        return isa<MemoryEffects::Read>(effect.getEffect());
      }))
    return nested->emitOpError("has a side effect; move it out of ")
           << op->getName();
  return success();
}

LogicalResult histo::verifyRegion(StructuredOp op) {
  Block *body = op.getBody();
  SmallVector<Type> expected = getScalarTypes(op.getInputs());
  llvm::append_range(expected, op.getParams().getTypes());
  if (!llvm::equal(body->getArgumentTypes(), expected))
    return op.emitOpError("needs region arguments of type (")
           << expected << "): an element of each input, then each parameter";
  auto yield = body->empty() ? nullptr : dyn_cast<YieldOp>(body->back());
  if (!yield)
    return op.emitOpError("needs a region that ends with histo.yield");
  size_t groups = op.getOutputGroups().size();
  if (yield.getBins().size() != groups || yield.getKeeps().size() != groups ||
      yield.getUpdates().size() != groups)
    return yield.emitOpError("needs one 'bin' clause for each of the ")
           << groups << " groups";
  return failure(containsOp(op, [&](Operation *nested) {
    return nested != op && failed(verifyPurity(op, nested));
  }));
}

LogicalResult histo::verifyClause(StructuredOp op, unsigned group,
                                  size_t indices, ArrayRef<Type> updates) {
  YieldOp yield = op.getYield();
  if (yield.getBins()[group].size() != indices)
    return yield.emitOpError("needs one index for each of the ")
           << indices << " binned dimensions of group " << group;
  if (!llvm::equal(yield.getUpdates()[group].getTypes(), updates))
    return yield.emitOpError("needs updates of type (")
           << updates << ") for group " << group;
  return success();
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
        (succeeded(parser.parseOptionalKeyword("with")) &&
         (parser.parseLParen() || parser.parseOperandList(values) ||
          parser.parseColonTypeList(types) || parser.parseRParen())) ||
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
            << keep;
    if (!updates.empty())
      printer << " with(" << updates << " : " << updates.getTypes() << ')';
  }
  printer.printOptionalAttrDict(
      (*this)->getDiscardableAttrDictionary().getValue());
}
