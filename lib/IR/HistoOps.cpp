//===- HistoOps.cpp - What the generated ops need -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/HistoOps.h"

#include "mlir/IR/Builders.h"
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
