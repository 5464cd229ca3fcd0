//===- Verify.cpp - Whether a GPU can follow a plan -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Parts/EdgeTables.h"
#include "Planning/Parts/MovingWindow.h"
#include "Planning/Tiers/Common/TierModel.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kMaxVectorsInFlight = 8;

static LogicalResult refuse(Operation *op, const Twine &what) {
  return op->emitError("the GPU lowering does not support ")
         << what << "; run this histogram on the CPU";
}

/// A global is in the host's memory. Kernels take their own copy of one that is
/// constant and a whole parameter.
static LogicalResult checkMemory(StructuredOp op, Value array, bool isParam) {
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

static LogicalResult checkSupported(StructuredOp op) {
  if (auto histogram = dyn_cast<GenericOp>(*op);
      histogram && histogram.getDeterministic())
    return op.emitOpError("is deterministic; run --histo-to-fixed-point first");
  OperandRange outputs = op.getDpsInits();
  if (op.getInputs().size() > kMaxArrays || outputs.size() > kMaxArrays)
    return refuse(op, "more than " + Twine(kMaxArrays) + " inputs or outputs");
  for (Value array : llvm::concat<Value>(op.getInputs(), outputs))
    if (failed(checkMemory(op, array, /*isParam=*/false)))
      return failure();
  for (Value array : op.getParams())
    if (failed(checkMemory(op, array, /*isParam=*/true)))
      return failure();

  return failure(containsOp(op, [&](Operation *nested) {
    return nested != op && !runsOnGpu(nested) && !isa<cf::AssertOp>(nested) &&
           failed(refuse(nested,
                         "this '" + nested->getName().getStringRef() + "'"));
  }));
}

static llvm::Error checkTierSupports(const Workload &workload,
                                     const Variant &variant) {
  if (!variant.tier)
    return llvm::Error::success();
  const TierTraits &traits = getTraits(*variant.tier);
  if (traits.takesOneNarrowInput && !workload.valueBits)
    return llvm::createStringError(
        "this tier counts one input of up to 16 bits, with no batch");
  bool roundsOnce = variant.tier == Tier::Gather ||
                    (variant.tier == Tier::Atomics &&
                     variant.get(field::kSpill) == Spill::Wide &&
                     !workload.hasTotal(
                         [](const Total &total) { return !total.isF32Sum(); }));
  if (workload.hasHalfOutput && !roundsOnce)
    return llvm::createStringError("totals of f16 or bf16 need tier=gather or, "
                                   "for sums, tier=atomics with spill=wide");
  if (!traits.takesWeights && !workload.onlyCounts())
    return llvm::createStringError(
        "this tier only counts; use another for weights");
  return getModel(*variant.tier).verifySupport(workload, variant);
}

LogicalResult Workload::verify(StructuredOp op, const Variant &variant,
                               TargetAttr target) {
  if (failed(checkSupported(op)))
    return failure();
  Chip chip = target.getDevice();
  auto error = [&] {
    return op->emitError("cannot follow the plan ") << variant.str() << ": ";
  };
  if (variant.tier && !isTierOf(op, *variant.tier))
    return error() << "this tier is for another kind of op";
  if (variant.mapping == Mapping::Rows && !isTierOf(op, Tier::Atomics))
    return error() << "the op's bins do not hold rows";
  if (variant.tier == Tier::Gather && !op.combinesRows())
    return error() << "the elements of a row may have different bins";
  if (variant.get(field::kSums) == Sums::Ordered && !op.combinesRows())
    return error() << "only sums of whole rows can be ordered";
  if (!variant.isFlat() && !op.getBatchLoops())
    return error() << "the groups have different batches; use mapping=flat";

  Workload workload(op, variant);
  int64_t perLoad = workload.layout.pointsPerVector;
  if (variant.items && (*variant.items % perLoad != 0 ||
                        *variant.items > kMaxVectorsInFlight * perLoad))
    return error() << "'items' must be a multiple of " << perLoad << ", up to "
                   << kMaxVectorsInFlight * perLoad << ", for these samples";
  if (workload.tables.empty() &&
      (variant.get(field::kEdges) || variant.get(field::kCells)))
    return error()
           << "the op has no explicit edges; remove 'edges' and 'cells'";

  if (variant.get(field::kFollow) && !workload.tables.empty())
    return error() << "the op has explicit edges; remove 'follow'";
  if (hasOwnEdges(variant) &&
      (variant.tier != Tier::Sliced || !workload.canSliceEdges()))
    return error() << "edges=slice needs tier=sliced, and outputs that each "
                      "have just the bins of their edges";
  if (variant.runsTogether() && !chip.has(Feature::CooperativeLaunch))
    return error() << "the target has no cooperative launch";
  if (llvm::Error unsupported = checkTierSupports(workload, variant))
    return error() << llvm::toString(std::move(unsupported));

  int64_t blocks = variant.blocksPerSM.value_or(1);
  if (blocks > chip.blocksPerSM ||
      blocks * variant.threads.value_or(kWarpSize) > chip.threadsPerSM)
    return error() << "an SM of " << chip.name << " holds at most "
                   << chip.threadsPerSM << " threads in " << chip.blocksPerSM
                   << " blocks; lower 'blocks_per_sm' or 'threads'";

  // Until there is a tier and a launch, the planner may yet choose a mapping.
  std::optional<llvm::SmallBitVector> batch = op.getBatchLoops();
  if (!(variant.tier && variant.launch) && !variant.mapping && batch &&
      batch->any())
    return success();
  int64_t mostTotals =
      variant.tier ? getTraits(*variant.tier).mostTotals : INT64_MAX;
  if (workload.countTotals().value_or(kMaxBins) * variant.width.value_or(1) >
      mostTotals)
    return error() << "a thread holds up to " << mostTotals
                   << " totals, whose number must be static; use another tier";

  int64_t needed = workload.getSharedBytes(variant, workload.getFewestBins());
  if (needed > chip.getSharedBytes(blocks))
    return error() << "a block needs " << needed
                   << " bytes of shared memory, but " << chip.name << " has "
                   << chip.getSharedBytes(blocks)
                   << " for it; force fewer fields, or another tier";

  int64_t copyBytes = workload.getFewestBins() * workload.getBytesPerBin();
  if (variant.hasPrivateCopies() && copyBytes > target.getScratchLimit())
    return error() << "one private copy takes " << copyBytes
                   << " bytes; raise the scratch limit from "
                   << target.getScratchLimit();
  return success();
}
