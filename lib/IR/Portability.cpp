//===- Portability.cpp - The ops that a GPU can run -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

static bool isPortableType(Type type) {
  if (isa<TensorType>(type))
    type = getElementTypeOrSelf(type);
  if (isa<FloatType>(type))
    return type.isF16() || type.isBF16() || type.isF32() || type.isF64();
  return type.isIntOrIndex();
}

/// `arith` takes only signless integers, and arrays may hold unsigned ones.
static bool isSignCast(Operation *op) {
  if (!isa<UnrealizedConversionCastOp>(op) || op->getNumOperands() != 1 ||
      op->getNumResults() != 1)
    return false;
  auto result = dyn_cast<IntegerType>(op->getResult(0).getType());
  return result && op->getOperand(0).getType().isInteger(result.getWidth());
}

/// Whatever needs a math library is left out.
bool histo::isPortable(Operation *op) {
  if (!llvm::all_of(op->getResultTypes(), isPortableType))
    return false;
  if (isSignCast(op))
    return true;
  if (isa_and_present<arith::ArithDialect>(op->getDialect()))
    return !isa<arith::RemFOp, arith::ScalingExtFOp, arith::ScalingTruncFOp>(
        op);
  return isa<EntryOp, EvenBinOp, RangeBinOp, YieldOp, scf::IfOp, scf::ForOp,
             scf::WhileOp, scf::ConditionOp, scf::YieldOp, memref::LoadOp,
             memref::DimOp, tensor::ExtractOp, tensor::DimOp, math::AbsFOp,
             math::AbsIOp, math::CeilOp, math::FloorOp, math::TruncOp,
             math::RoundEvenOp, math::CopySignOp, math::SqrtOp, math::FmaOp,
             math::IsNaNOp, math::IsInfOp, math::IsFiniteOp,
             math::CountLeadingZerosOp, math::CountTrailingZerosOp,
             math::CtPopOp>(op);
}

bool histo::runsOnGpu(Operation *op) {
  if (!isa<arith::RemFOp>(op) &&
      !isa_and_present<math::MathDialect>(op->getDialect()))
    return isPortable(op);
  // Upstream has no lowering to NVVM for these.
  return !isa<math::IPowIOp, math::IsNormalOp>(op) &&
         llvm::all_of(op->getResultTypes(), isPortableType);
}
