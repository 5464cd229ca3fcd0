//===- ScanOp.cpp - histo.scan --------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verification.h"
#include "histo/IR/HistoOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

void ScanOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (!hasPureBufferSemantics())
    return;
  effects.emplace_back(MemoryEffects::Read::get(), &getInputMutable());
  effects.emplace_back(MemoryEffects::Write::get(), &getOutputMutable(),
                       /*stage=*/1, /*effectOnFullRegion=*/true);
}

LogicalResult ScanOp::verify() {
  if (failed(verifyArrays(*this)))
    return failure();
  ShapedType input = getInput().getType(), output = getOutput().getType();
  if (input.getRank() == 0 || output.getRank() == 0 ||
      failed(verifyCompatibleShape(input.getShape().drop_back(),
                                   output.getShape().drop_back())))
    return emitOpError("needs an input and an output with the same rows");
  int64_t length = input.getShape().back(), sums = output.getShape().back();
  if (ShapedType::isStatic(length) && ShapedType::isStatic(sums) &&
      sums != length && (!getExclusive() || sums != length + 1))
    return emitOpError("needs rows of ")
           << length << " in its output"
           << (getExclusive() ? ", or of one more" : "");
  Type from = input.getElementType(), to = output.getElementType();
  if (from.isInteger() != to.isInteger() ||
      from.getIntOrFloatBitWidth() > to.getIntOrFloatBitWidth())
    return emitOpError("cannot sum ") << from << " in " << to;
  return success();
}
