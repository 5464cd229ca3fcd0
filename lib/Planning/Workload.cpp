//===- Workload.cpp - What an op asks of a GPU ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Planning/Workload.h"

#include "Tuning.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

Type Total::getStateType() const {
  if (isCount || element.getIntOrFloatBitWidth() < 32)
    return IntegerType::get(element.getContext(), 32);
  return getSignlessType(element);
}

int64_t Workload::Group::getStateBytes() const {
  int64_t bytes = 0;
  for (const Total &total : totals)
    bytes += getStorageBytes(total.getStateType());
  return bytes;
}

int64_t histo::getEntriesPerBlock(const Variant &variant) {
  int64_t threads = variant.threads.value_or(kWarpSize);
  switch (variant.mapping.value_or(Mapping::Flat)) {
  case Mapping::Flat:
  case Mapping::Block:
    return 1;
  case Mapping::Warp:
    return threads / kWarpSize;
  case Mapping::Thread:
    return threads;
  case Mapping::Columns:
    return variant.window.value_or(1) * variant.width.value_or(1);
  }
  llvm_unreachable("unknown mapping");
}

int64_t histo::getCopiesPerBlock(const Variant &variant) {
  return getEntriesPerBlock(variant) * variant.replicas.value_or(1);
}

/// A product that is too large for any device stays too large.
static void multiply(std::optional<int64_t> &product, int64_t size) {
  constexpr uint64_t huge = uint64_t{1} << 48;
  if (!product || ShapedType::isDynamic(size))
    product.reset();
  else
    product =
        std::min(llvm::SaturatingMultiply<uint64_t>(*product, size), huge);
}

static SmallVector<int64_t> getLoopSizes(GenericOp op) {
  SmallVector<int64_t> sizes(op.getNumLoops(), ShapedType::kDynamic);
  for (auto [array, map] : op.getIndexedArrays())
    for (unsigned position : llvm::seq(map.getNumResults()))
      if (auto type = cast<ShapedType>(array.getType());
          !type.isDynamicDim(position))
        sizes[map.getDimPosition(position)] = type.getDimSize(position);
  return sizes;
}

static Workload::Group getGroup(const OutputGroup &outputs, ValueRange updates,
                                bool isFlat) {
  Workload::Group group{{}, 1};
  for (auto [output, combiner, update] :
       llvm::zip(outputs.outputs, outputs.combiners, updates))
    group.totals.push_back(
        {combiner, getElementTypeOrSelf(output),
         combiner == Combiner::Add && (matchPattern(update, m_One()) ||
                                       matchPattern(update, m_OneFloat()))});
  auto type = cast<ShapedType>(outputs.outputs.front().getType());
  for (int64_t size : isFlat ? type.getShape() : outputs.getBinShape())
    multiply(group.bins, size);
  return group;
}

static Workload::Table getTable(RangeBinOp op) {
  ShapedType type = op.getEdges().getType();
  std::optional<int64_t> edges = 1;
  multiply(edges, type.getDimSize(0));
  if (!edges && op.getBins())
    if (std::optional<int64_t> bins = getConstantIntValue(op.getBins()))
      edges = std::clamp<int64_t>(*bins, 1, kMaxBins) + 1;
  return {getStorageBytes(type.getElementType()), edges};
}

static std::optional<int64_t> getValueBits(GenericOp op) {
  std::optional<llvm::SmallBitVector> batch = op.getBatchLoops();
  Value sample = op.getSampleArguments().front();
  int64_t width = sample.getType().getIntOrFloatBitWidth();
  if (op.getInputs().size() != 1 || !batch || batch->any() || width > 16)
    return std::nullopt;
  bool ignoresSign =
      llvm::all_of(sample.getUsers(), llvm::IsaPred<math::AbsFOp>);
  return ignoresSign && !sample.use_empty() ? width - 1 : width;
}

Workload::Workload(GenericOp op, const Variant &variant)
    : layout(op, variant),
      tables(llvm::map_to_vector(op.getOps<RangeBinOp>(), getTable)),
      overwrite(op.getOverwrite()) {
  SmallVector<int64_t> sizes = getLoopSizes(op);
  for (auto [dim, loops] : llvm::enumerate(layout.dims))
    for (unsigned loop : loops)
      multiply(dim < layout.numWalked ? samples : entries, sizes[loop]);

  for (auto [index, outputs] : llvm::enumerate(op.getOutputGroups())) {
    const Group &group = groups.emplace_back(
        getGroup(outputs, op.getYield().getUpdates()[index], variant.isFlat()));
    bins =
        bins && group.bins ? std::optional(*bins + *group.bins) : std::nullopt;
  }
  if (onlyCounts())
    valueBits = getValueBits(op);
  binningOps =
      llvm::count_if(*op.getBody(), llvm::IsaPred<EvenBinOp, RangeBinOp>);
}

int64_t Workload::getTileKeys(const Variant &variant) const {
  return llvm::alignTo(variant.threads.value_or(kWarpSize) *
                           variant.items.value_or(layout.pointsPerChunk) *
                           groups.size(),
                       64);
}

std::optional<int64_t> Workload::countTotals() const {
  if (!bins)
    return std::nullopt;
  int64_t totals = 0;
  for (const Group &group : groups)
    totals += *group.bins * group.totals.size();
  return totals;
}

bool Workload::hasTotal(function_ref<bool(const Total &)> predicate) const {
  return llvm::any_of(groups, [&](const Group &group) {
    return llvm::any_of(group.totals, predicate);
  });
}

int64_t Workload::getBytesPerBin() const {
  int64_t most = 0, all = 0;
  for (const Group &group : groups) {
    most = std::max(most, group.getStateBytes());
    all += group.getStateBytes() * group.bins.value_or(0);
  }
  return bins > 0 ? llvm::divideCeil(all, *bins) : most;
}

/// The shared memory for bins that does not grow with their number.
static int64_t getFixedBytes(const Workload &workload, const Variant &variant) {
  constexpr int64_t word = sizeof(uint32_t);
  int64_t copies = getCopiesPerBlock(variant),
          slice = variant.slice.value_or(1);
  // A spare counter takes the samples that are dropped.
  if (variant.tier == Tier::Values)
    return word * copies * (slice + 1);
  if (variant.tier == Tier::Packed)
    return word * llvm::divideCeil(slice * variant.bits.value_or(4), 32);
  if (variant.tier == Tier::Partitioned) {
    constexpr int64_t smallArrays = 128;
    return word * (slice +
                   kCursorsPerThread * variant.threads.value_or(kWarpSize) +
                   smallArrays) +
           // The tile has a spare key for each thread, and padding.
           word *
               (workload.getTileKeys(variant) +
                2 * variant.threads.value_or(kWarpSize)) /
               64 * 33;
  }

  int64_t bytes =
      variant.tier == Tier::Sliced ? slice * workload.getBytesPerBin() : 0;
  for (const Workload::Group &group : workload.groups) {
    int64_t state = group.getStateBytes();
    if (variant.isOnChip())
      bytes += copies * state;
    else if (variant.tier == Tier::Sliced)
      bytes += 2 * state; // The group's share of a slice is rounded up.
    else if (variant.hasCache())
      bytes += variant.slots.value_or(kMinSlots) * (word + copies * state);
    // A wide state may start with padding.
    bytes += state - word * group.totals.size();
  }
  return bytes;
}

Footprint Workload::getSharedMemory(const Variant &variant) const {
  Footprint footprint;
  footprint.fixed = getFixedBytes(*this, variant);
  if (variant.isOnChip())
    footprint.perBin = getCopiesPerBlock(variant) * getBytesPerBin();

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
  withBins = std::min(withBins, kMaxBins);
  int64_t bytes = footprint.fixed + footprint.perBin * withBins;
  for (auto [perEdge, table] : llvm::zip(footprint.perEdge, tables))
    bytes += perEdge * table.edges.value_or(withBins / groups.size() + 1);
  return bytes;
}
