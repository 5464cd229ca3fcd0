//===- BinningOps.cpp - histo.even_bin and histo.range_bin ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verification.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::histo;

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

Value RangeBinOp::getParam() {
  auto argument = dyn_cast<BlockArgument>(getEdges());
  if (!argument || argument.getOwner() != (*this)->getBlock())
    return nullptr;
  // Inputs and parameters lead both the operands and the arguments.
  OperandRange operands = (*this)->getParentOp()->getOperands();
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
