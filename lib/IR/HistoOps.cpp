//===- HistoOps.cpp - The binning ops and the named ops -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/HistoOps.h"

#include "Verification.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

static void
getHistogramEffects(DestinationStyleOpInterface op, bool overwrite,
                    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    bool isOutput = op.isDpsInit(&operand);
    if (!isOutput || !overwrite)
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (isOutput)
      effects.emplace_back(MemoryEffects::Write::get(), &operand, /*stage=*/1,
                           /*effectOnFullRegion=*/overwrite);
  }
}

static ParseResult
parseBounds(OpAsmParser &parser,
            std::optional<OpAsmParser::UnresolvedOperand> &lo,
            std::optional<OpAsmParser::UnresolvedOperand> &hi, Type &loType,
            Type &hiType) {
  if (succeeded(parser.parseOptionalKeyword("auto")))
    return success();
  if (parser.parseOperand(lo.emplace()) || parser.parseComma() ||
      parser.parseOperand(hi.emplace()) || parser.parseColonType(loType))
    return failure();
  hiType = loType;
  return success();
}

static void printBounds(OpAsmPrinter &printer, Operation *, Value lo, Value hi,
                        Type type, Type) {
  if (lo)
    printer << lo << ", " << hi << " : " << type;
  else
    printer << "auto";
}

#define GET_OP_CLASSES
#include "histo/HistoOps.cpp.inc"

bool histo::isSampleArray(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!(memref ? memref.isStrided() : isa<RankedTensorType>(type)) ||
      cast<ShapedType>(type).getRank() > kMaxRank)
    return false;
  Type element = getElementTypeOrSelf(type);
  if (element.isInteger())
    return element.isSignlessInteger(1) ||
           llvm::is_contained({8U, 16U, 32U, 64U},
                              element.getIntOrFloatBitWidth());
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element);
}

LogicalResult histo::verifyArrays(Operation *op) {
  auto types = op->getOperandTypes();
  if (llvm::any_of(types, llvm::IsaPred<TensorType>) &&
      llvm::any_of(types, llvm::IsaPred<MemRefType>))
    return op->emitOpError("mixes tensors and memrefs; use one or the other");
  for (Type type : types) {
    auto array = dyn_cast<ShapedType>(type);
    if (!array)
      continue;
    if (array.getRank() > kMaxRank)
      return op->emitOpError("has an operand of rank ")
             << array.getRank() << "; collapse it to rank " << kMaxRank
             << " or less";
    int64_t bytes = sizeof(int64_t);
    for (int64_t size : array.getShape())
      if (llvm::MulOverflow(bytes, std::max<int64_t>(size, 1), bytes))
        return op->emitOpError("has an operand of 2^60 elements or more");
  }
  return success();
}

LogicalResult histo::verifyBinCount(Operation *op, int64_t bins) {
  if (ShapedType::isDynamic(bins) || (bins >= 1 && bins <= kMaxBins))
    return success();
  return op->emitOpError("needs from 1 to ")
         << kMaxBins << " bins, but has " << bins;
}

//===----------------------------------------------------------------------===//
// EvenBinOp
//===----------------------------------------------------------------------===//

EvenBinning EvenBinOp::getBinning() {
  return {getSample().getType(), getIsUnsigned(), getLo().getType(), getRule(),
          getPrecision()};
}

LogicalResult EvenBinOp::verify() {
  APInt bins;
  if (matchPattern(getBins(), m_ConstantInt(&bins)) &&
      failed(verifyBinCount(*this, bins.getSExtValue())))
    return failure();
  return getFit() ? getBinning().verifyFit(*this, getUpper())
                  : getBinning().verify(*this, getLo(), getHi());
}

//===----------------------------------------------------------------------===//
// RangeBinOp
//===----------------------------------------------------------------------===//

/// The position of the first edge that is NaN or below the one before it.
static std::optional<int64_t> findDisorder(DenseElementsAttr edges) {
  Type type = edges.getElementType();
  auto isInOrder = [&](int64_t before, int64_t after) {
    if (isa<FloatType>(type))
      return edges.getValues<APFloat>()[before] <=
             edges.getValues<APFloat>()[after];
    auto values = edges.getValues<APInt>();
    return isUnsignedElement(type) ? values[before].ule(values[after])
                                   : values[before].sle(values[after]);
  };
  for (int64_t i : llvm::seq<int64_t>(edges.isSplat() ? 1 : edges.size()))
    if (!isInOrder(std::max<int64_t>(i - 1, 0), i))
      return i;
  return std::nullopt;
}

LogicalResult histo::verifyEdges(Operation *op, Value edges, int64_t bins) {
  auto type = cast<ShapedType>(edges.getType());
  if (type.getRank() != 1)
    return op->emitOpError("needs edges of rank 1");
  if (type.hasStaticShape()) {
    int64_t count = type.getDimSize(0);
    if (ShapedType::isStatic(bins) && count - 1 != bins)
      return op->emitOpError("needs one more edge than its ")
             << bins << " bins, but has " << count;
    if (count < 2 || count - 1 > kMaxBins)
      return op->emitOpError("needs from 2 to ")
             << kMaxBins + 1 << " edges, but has " << count;
  }

  DenseElementsAttr values;
  if (matchPattern(edges, m_Constant(&values)))
    if (std::optional<int64_t> position = findDisorder(values))
      return op->emitOpError("needs edges that never decrease and are not NaN; "
                             "change edge ")
             << *position;
  return success();
}

Value RangeBinOp::getParam() {
  auto argument = dyn_cast<BlockArgument>(getEdges());
  if (!argument || argument.getOwner() != (*this)->getBlock())
    return nullptr;
  // Inputs and parameters lead both the operands and the arguments.
  OperandRange operands = getParentOp().getOperands();
  unsigned position = argument.getArgNumber();
  return position < operands.size() ? operands[position] : nullptr;
}

LogicalResult RangeBinOp::verify() {
  if (getIsUnsigned() && !getSample().getType().isInteger())
    return emitOpError("has a float sample; remove 'unsigned'");
  if (!getParam())
    return emitOpError(
        "needs edges that are a whole parameter of histo.generic; "
        "slice them outside it, and pass them in 'params'");
  int64_t bins = ShapedType::kDynamic;
  if (Value given = getBins()) {
    APInt constant;
    if (matchPattern(given, m_ConstantInt(&constant)))
      bins = constant.getSExtValue();
    else if (given.getParentBlock() == (*this)->getBlock())
      return emitOpError("needs 'bins' from outside histo.generic; move it "
                         "there, or leave it out");
  }
  return verifyEdges(*this, getParam(), bins);
}
