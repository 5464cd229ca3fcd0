//===- Buffer.cpp - The memory that a kernel works in ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Buffer.h"

#include "Planning/Parts/EdgeTables.h"
#include "Planning/Parts/Lookups.h"
#include "Planning/Parts/MovingWindow.h"
#include "Planning/Tiers/Common/TierModel.h"

using namespace mlir;
using namespace mlir::histo;
using Unknown = Size::Unknown;

BufferList histo::getSharedBuffers(const Workload &workload,
                                   const Variant &variant) {
  BufferList buffers;
  if (variant.tier)
    buffers = getModel(*variant.tier).getShared(workload, variant);
  declareEdgeTables(buffers, workload, variant);
  declareLookups(buffers, workload, variant);
  return buffers;
}

BufferList histo::getScratchBuffers(const Workload &workload,
                                    const Variant &variant) {
  BufferList buffers;
  if (variant.launch == Launch::RollCall)
    for (StringRef name : {"answers", "arrivals"})
      buffers.push_back({{name},
                         IntegerType::get(workload.getContext(), 32),
                         kResidencyBytes / 2 / sizeof(uint32_t)});
  declareScratchTables(buffers, workload, variant);
  llvm::append_range(buffers,
                     getModel(*variant.tier).getScratch(workload, variant));
  return buffers;
}

Footprint Workload::getSharedMemory(const Variant &variant) const {
  Size bytes = sumBytes(getSharedBuffers(*this, variant));
  bool hasSlices = variant.tier && getModel(*variant.tier).hasSlices();
  int64_t slice = hasSlices ? variant.get(field::kSlice).value_or(1) : 0;
  // The bytes of a lone slice that has no bins and no edges, but for `one`.
  auto sum = [&](std::optional<Size::Variable> one) {
    auto getValue = [&](Size::Variable variable) -> int64_t {
      if (variable.unknown == Unknown::Slices)
        return 1;
      if (variable.unknown == Unknown::AllBins)
        return slice;
      // Lookup tables only take what is left.
      if (variable.unknown == Unknown::Elements)
        return 0;
      assert((variable.unknown == Unknown::Bins ||
              variable.unknown == Unknown::Edges) &&
             "shared memory cannot depend on the number of blocks");
      return one && one->unknown == variable.unknown &&
             one->number == variable.number;
    };
    return *bytes.evaluate(getValue);
  };

  Footprint footprint{sum(std::nullopt), 0, {}};
  auto getGrowth = [&](Unknown unknown, unsigned number) {
    return sum(Size::Variable{unknown, number}) - footprint.fixed;
  };
  if (variant.get(field::kEdges) == Memory::Shared)
    for (unsigned table : llvm::seq(tables.size()))
      footprint.perEdge.push_back(getGrowth(Unknown::Edges, table));
  SmallVector<int64_t> perBin;
  for (unsigned group : llvm::seq(groups.size()))
    perBin.push_back(getGrowth(Unknown::Bins, group));
  footprint.perBin = getMeanPerBin(perBin);

  // Each group's share of a slice is rounded up.
  if (hasSlices)
    footprint.fixed +=
        slice * std::exchange(footprint.perBin, 0) + llvm::sum_of(perBin);
  return footprint;
}

int64_t Workload::getSharedBytes(const Variant &variant,
                                 int64_t withBins) const {
  Footprint footprint = getSharedMemory(variant);
  withBins = std::min(withBins, kMaxBins);
  int64_t bytes = footprint.fixed + footprint.perBin * withBins;
  for (auto [perEdge, table] : llvm::zip(footprint.perEdge, tables))
    bytes += perEdge * table.edges.value_or(withBins / groups.size() + 1);
  bytes = std::max(bytes, variant.get(field::kLookups).value_or(0));
  // A moving window has the same memory, before the tier starts.
  if (std::optional<int64_t> followed = variant.get(field::kFollow))
    return std::max(bytes, MovingWindowShape::getSharedBytes(*this, *followed));
  return bytes;
}
