//===- Workload.cpp - What an op asks of a GPU ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Planning/Workload.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kMaxLoadsInFlight = 8;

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
  return isa<EvenBinOp, YieldOp, scf::IfOp, scf::ForOp, scf::WhileOp,
             scf::ConditionOp, scf::YieldOp, memref::LoadOp, memref::DimOp,
             tensor::ExtractOp, tensor::DimOp, math::AbsFOp, math::AbsIOp,
             math::CeilOp, math::FloorOp, math::TruncOp, math::RoundEvenOp,
             math::CopySignOp, math::SqrtOp, math::FmaOp, math::IsNaNOp,
             math::IsInfOp, math::IsFiniteOp, math::CountLeadingZerosOp,
             math::CountTrailingZerosOp, math::CtPopOp>(op);
}

static bool isContiguous(ShapedType type) {
  auto memref = dyn_cast<MemRefType>(type);
  return !memref || memref.getRank() == 0 ||
         memref.areTrailingDimsContiguous(memref.getRank());
}

static LogicalResult checkSupported(GenericOp op) {
  if (op.getInputs().size() != 1 || op.getOutputs().size() != 1)
    return refuse(op, "several inputs or outputs");
  auto input = cast<ShapedType>(op.getInputs().front().getType());
  OutputGroup group = op.getOutputGroups().front();
  if (group.getNumBatchDims() != 0)
    return refuse(op, "batch dimensions");
  if (!isContiguous(input))
    return refuse(op, "an input that is not contiguous");
  if (group.getBinShape().size() != 1)
    return refuse(op, "an output whose rank is not 1");
  Value update = op.getYield().getUpdates().front().front();
  if (group.combiners.front() != Combiner::Add ||
      !matchPattern(update, m_One()))
    return refuse(op, "updates other than adding the constant 1");
  Type count = cast<ShapedType>(group.outputs[0].getType()).getElementType();
  if (!count.isSignlessInteger(32) && !count.isSignlessInteger(64))
    return refuse(op, "counts other than i32 and i64");
  for (Type type : op->getOperandTypes())
    if (auto memref = dyn_cast<MemRefType>(type);
        memref && memref.getMemorySpace())
      return refuse(op, "memrefs with a memory space");
  WalkResult result = op.getRegion().walk([](Operation *nested) -> WalkResult {
    if (isPortable(nested))
      return WalkResult::advance();
    return refuse(nested, "this '" + nested->getName().getStringRef() + "'");
  });
  return failure(result.wasInterrupted());
}

static std::optional<int64_t> getStaticSize(Value array) {
  auto type = cast<ShapedType>(array.getType());
  return type.hasStaticShape() ? std::optional(type.getNumElements())
                               : std::nullopt;
}

FailureOr<Workload> Workload::get(GenericOp op) {
  if (failed(checkSupported(op)))
    return failure();
  Workload workload;
  workload.samples = getStaticSize(op.getInputs().front());
  workload.bins = getStaticSize(op.getOutputs().front());
  workload.sampleBytes = getStorageBytes(op.getSampleArguments()[0].getType());
  workload.overwrite = op.getOverwrite();
  return workload;
}

Footprint Workload::getSharedMemory(const Variant &variant) const {
  if (variant.tier != Tier::Shared)
    return {};
  // One more bin takes the samples that are dropped.
  int64_t perBin = kCounterBytes * variant.replicas.value_or(1);
  return {perBin, perBin};
}

LogicalResult Workload::verify(Operation *op, const Variant &variant,
                               const Chip &chip) const {
  auto error = [&] {
    return op->emitError("cannot follow the plan ") << variant.str() << ": ";
  };
  int64_t perLoad = getSamplesPerLoad();
  if (variant.items && (*variant.items % perLoad != 0 ||
                        *variant.items > kMaxLoadsInFlight * perLoad))
    return error() << "'items' must be a multiple of " << perLoad << ", up to "
                   << kMaxLoadsInFlight * perLoad << ", for these samples";

  int64_t blocks = variant.blocksPerSM.value_or(1);
  if (blocks > chip.blocksPerSM ||
      blocks * variant.threads.value_or(kWarpSize) > chip.threadsPerSM)
    return error() << "an SM of " << chip.name << " holds at most "
                   << chip.threadsPerSM << " threads in " << chip.blocksPerSM
                   << " blocks; lower 'blocks_per_sm' or 'threads'";

  int64_t needed = getSharedMemory(variant).getBytes(bins.value_or(1));
  if (needed > chip.getSharedBytes(blocks))
    return error() << "a block needs " << needed
                   << " bytes of shared memory, but " << chip.name << " has "
                   << chip.getSharedBytes(blocks)
                   << " for it; force fewer fields, or another tier";
  return success();
}
