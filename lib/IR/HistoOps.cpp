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

#define GET_OP_CLASSES
#include "histo/HistoOps.cpp.inc"

LogicalResult histo::verifyArrays(Operation *op) {
  auto types = op->getOperandTypes();
  if (llvm::any_of(types, llvm::IsaPred<TensorType>) &&
      llvm::any_of(types, llvm::IsaPred<MemRefType>))
    return op->emitOpError("mixes tensors and memrefs; use one or the other");
  for (Type type : types)
    if (auto array = dyn_cast<ShapedType>(type);
        array && array.getRank() > kMaxRank)
      return op->emitOpError("has an operand of rank ")
             << array.getRank() << "; collapse it to rank " << kMaxRank
             << " or less";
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
  return getBinning().verify(*this, getLo(), getHi());
}

//===----------------------------------------------------------------------===//
// Named ops
//===----------------------------------------------------------------------===//

static LogicalResult verifyNamedOp(Operation *op, ShapedType output) {
  if (failed(verifyArrays(op)))
    return failure();
  if (output.getRank() != 1)
    return op->emitOpError("needs an output of rank 1, with one count per bin; "
                           "use histo.generic for batches");
  return verifyBinCount(op, output.getDimSize(0));
}

LogicalResult BincountOp::verify() {
  return verifyNamedOp(*this, getOutput().getType());
}

LogicalResult EvenOp::verify() {
  if (failed(verifyNamedOp(*this, getOutput().getType())))
    return failure();
  if (auto array = dyn_cast<ShapedType>(getLo().getType());
      array && array.getRank() != 0)
    return emitOpError("needs bounds that are scalars or arrays of rank 0");
  Type sampleType = getInput().getType().getElementType();
  return EvenBinning(sampleType, isUnsignedElement(sampleType),
                     getElementTypeOrSelf(getLo()), getRule(), getPrecision())
      .verify(*this, getLo(), getHi());
}
