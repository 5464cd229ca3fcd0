//===- Support.cpp - Which ops the GPU lowering handles -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

/// Kernels are unrolled over the inputs and over the outputs.
static constexpr size_t kMaxArrays = 16;

static LogicalResult refuse(Operation *op, const Twine &what) {
  return op->emitError("the GPU lowering does not support ")
         << what << "; run this histogram on the CPU";
}

/// Whether a GPU computes exactly what a CPU does, with no math library.
static bool isPortable(Operation *op) {
  auto isPortableType = [](Type type) {
    if (isa<FloatType>(type))
      return type.isF16() || type.isBF16() || type.isF32() || type.isF64();
    return type.isIntOrIndex();
  };
  if (!llvm::all_of(op->getResultTypes(), isPortableType))
    return false;
  if (isa_and_present<arith::ArithDialect>(op->getDialect()))
    return !isa<arith::RemFOp, arith::ScalingExtFOp, arith::ScalingTruncFOp>(
        op);
  return isa<EvenBinOp, RangeBinOp, YieldOp, scf::IfOp, scf::ForOp,
             scf::WhileOp, scf::ConditionOp, scf::YieldOp, memref::LoadOp,
             memref::DimOp, tensor::ExtractOp, tensor::DimOp, math::AbsFOp,
             math::AbsIOp, math::CeilOp, math::FloorOp, math::TruncOp,
             math::RoundEvenOp, math::CopySignOp, math::SqrtOp, math::FmaOp,
             math::IsNaNOp, math::IsInfOp, math::IsFiniteOp,
             math::CountLeadingZerosOp, math::CountTrailingZerosOp,
             math::CtPopOp>(op);
}

static LogicalResult checkOutputs(GenericOp op) {
  for (auto [index, group] : llvm::enumerate(op.getOutputGroups())) {
    if (group.outputs.size() != 1)
      return refuse(op, "several outputs in a group");
    if (group.getNumBatchDims() != 0)
      return refuse(op, "batch dimensions");
    if (group.getBinShape().size() != 1)
      return refuse(op, "an output whose rank is not 1");
    if (group.combiners.front() != Combiner::Add ||
        !matchPattern(op.getYield().getUpdates()[index].front(), m_One()))
      return refuse(op, "updates other than adding the constant 1");
    Type count = getElementTypeOrSelf(group.outputs.front());
    if (!count.isSignlessInteger(32) && !count.isSignlessInteger(64))
      return refuse(op, "counts other than i32 and i64");
  }
  return success();
}

/// A global is in the host's memory. Kernels take their own copy of one that is
/// constant and a whole parameter.
static LogicalResult checkMemory(GenericOp op, Value array, bool isParam) {
  if (auto type = dyn_cast<MemRefType>(array.getType());
      type && type.getMemorySpace())
    return refuse(op, "memrefs with a memory space");
  Value whole = array;
  while (auto view = whole.getDefiningOp<ViewLikeOpInterface>())
    whole = view.getViewSource();
  auto global = whole.getDefiningOp<memref::GetGlobalOp>();
  if (!global)
    return success();
  auto definition = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
      global, global.getNameAttr());
  if (isParam && whole == array && definition.getConstantInitValue())
    return success();
  return refuse(op, "a constant or global array, except a constant that is a "
                    "whole parameter");
}

LogicalResult histo::checkSupported(GenericOp op) {
  if (op.getInputs().size() > kMaxArrays || op.getOutputs().size() > kMaxArrays)
    return refuse(op, "more than " + Twine(kMaxArrays) + " inputs or outputs");
  if (failed(checkOutputs(op)))
    return failure();
  for (Value array : llvm::concat<Value>(op.getInputs(), op.getOutputs()))
    if (failed(checkMemory(op, array, /*isParam=*/false)))
      return failure();
  for (Value array : op.getParams())
    if (failed(checkMemory(op, array, /*isParam=*/true)))
      return failure();

  WalkResult result = op.getRegion().walk([](Operation *nested) -> WalkResult {
    if (isPortable(nested))
      return WalkResult::advance();
    return refuse(nested, "this '" + nested->getName().getStringRef() + "'");
  });
  return failure(result.wasInterrupted());
}
