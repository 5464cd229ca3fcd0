//===- Workload.cpp - What the planner knows about an op ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Planning/Workload.h"

#include "Support.h"
#include "Tuning.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kMaxChunksInFlight = 8;

static std::optional<int64_t> getStaticSize(Value array) {
  auto type = cast<ShapedType>(array.getType());
  return type.hasStaticShape() ? std::optional(type.getNumElements())
                               : std::nullopt;
}

static std::optional<int64_t> countSamples(GenericOp op) {
  SmallVector<int64_t> sizes(op.getNumLoops(), ShapedType::kDynamic);
  for (auto [array, map] : op.getIndexedArrays())
    for (unsigned position : llvm::seq(map.getNumResults()))
      if (auto type = cast<ShapedType>(array.getType());
          !type.isDynamicDim(position))
        sizes[map.getDimPosition(position)] = type.getDimSize(position);
  if (ShapedType::isDynamicShape(sizes))
    return std::nullopt;
  return ShapedType::getNumElements(sizes);
}

static std::optional<int64_t> countBins(GenericOp op) {
  int64_t bins = 0;
  for (Value output : op.getOutputs()) {
    std::optional<int64_t> size = getStaticSize(output);
    if (!size)
      return std::nullopt;
    bins += *size;
  }
  return bins;
}

static Workload::Table getTable(RangeBinOp op) {
  std::optional<int64_t> edges = getStaticSize(op.getEdges());
  if (!edges && op.getBins())
    if (std::optional<int64_t> bins = getConstantIntValue(op.getBins()))
      edges = std::clamp<int64_t>(*bins, 1, kMaxBins) + 1;
  return {getStorageBytes(op.getEdges().getType().getElementType()), edges};
}

FailureOr<Workload> Workload::get(GenericOp op) {
  if (failed(checkSupported(op)))
    return failure();
  return Workload{Layout(op),
                  countSamples(op),
                  countBins(op),
                  static_cast<int64_t>(op.getOutputs().size()),
                  llvm::map_to_vector(op.getOps<RangeBinOp>(), getTable),
                  op.getOverwrite()};
}

Footprint Workload::getSharedMemory(const Variant &variant) const {
  Footprint footprint;
  int64_t counterBytes = kCounterBytes * variant.replicas.value_or(1);
  // One more bin takes the samples that are dropped.
  if (variant.tier == Tier::Shared)
    footprint.fixed = footprint.perBin = counterBytes;
  if (variant.hasCache())
    footprint.fixed = outputs * variant.slots.value_or(kMinSlots) *
                      (sizeof(uint32_t) + counterBytes);

  constexpr int64_t alignmentBytes = 8;
  for (const Table &table : tables) {
    footprint.fixed +=
        (variant.cells.value_or(tuning::kFewestCells) + 1) * kCellBytes +
        alignmentBytes;
    if (variant.edges == Memory::Shared)
      footprint.perEdge.push_back(table.edgeBytes);
  }
  return footprint;
}

int64_t Workload::getSharedBytes(const Variant &variant,
                                 int64_t withBins) const {
  Footprint footprint = getSharedMemory(variant);
  int64_t bytes = footprint.fixed + footprint.perBin * withBins;
  for (auto [perEdge, table] : llvm::zip(footprint.perEdge, tables))
    bytes += perEdge * table.edges.value_or(withBins / outputs + 1);
  return bytes;
}

LogicalResult Workload::verify(Operation *op, const Variant &variant,
                               TargetAttr target) const {
  const Chip &chip = *lookupChip(target.getChip());
  auto error = [&] {
    return op->emitError("cannot follow the plan ") << variant.str() << ": ";
  };

  int64_t chunk = layout.pointsPerChunk;
  if (variant.items && (*variant.items % chunk != 0 ||
                        *variant.items > kMaxChunksInFlight * chunk))
    return error() << "'items' must be a multiple of " << chunk << ", up to "
                   << kMaxChunksInFlight * chunk << ", for these samples";
  if (tables.empty() && (variant.edges || variant.cells))
    return error()
           << "the op has no explicit edges; remove 'edges' and 'cells'";

  int64_t blocks = variant.blocksPerSM.value_or(1);
  if (blocks > chip.blocksPerSM ||
      blocks * variant.threads.value_or(kWarpSize) > chip.threadsPerSM)
    return error() << "an SM of " << chip.name << " holds at most "
                   << chip.threadsPerSM << " threads in " << chip.blocksPerSM
                   << " blocks; lower 'blocks_per_sm' or 'threads'";

  int64_t fewestBins = bins.value_or(outputs);
  int64_t needed = getSharedBytes(variant, fewestBins);
  if (needed > chip.getSharedBytes(blocks))
    return error() << "a block needs " << needed
                   << " bytes of shared memory, but " << chip.name << " has "
                   << chip.getSharedBytes(blocks)
                   << " for it; force fewer fields, or another tier";

  if (variant.hasPrivateCopies() &&
      fewestBins * kCounterBytes > target.getScratchLimit())
    return error() << "one private copy takes " << fewestBins * kCounterBytes
                   << " bytes; raise the scratch limit from "
                   << target.getScratchLimit();
  return success();
}
