//===- Lookups.h - Plan copies of lookup tables -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_PARTS_LOOKUPS_H
#define HISTO_LIB_PLANNING_PARTS_LOOKUPS_H

#include "Planning/Buffer.h"
#include "Planning/Planner.h"

namespace mlir::histo {

namespace field {
/// A block copies the op's lookup tables, for as long as all that it has in
/// shared memory takes at most this many bytes.
inline constexpr Field<> kLookups{
    {"lookups", "", fitsSomeChip, "at most 1048576"}};
} // namespace field

/// Declares a "lookup" for each table, after all other buffers. It is empty if
/// the table does not fit.
inline void declareLookups(BufferList &buffers, const Workload &workload,
                           const Variant &variant) {
  std::optional<int64_t> limit = variant.get(field::kLookups);
  if (!limit)
    return;
  for (auto [param, element] : workload.lookups) {
    Size length(Size::Unknown::Elements, param);
    buffers.push_back({{"lookup", param}, element, length});
    buffers.back().count =
        length * (Size(1) - sumBytes(buffers).exceeds(*limit));
  }
}

/// Gives lookup tables the shared memory that is left, unless explicit edges
/// take that. A plan that later chips can run stays so.
inline void selectLookups(Planner &planner, Variant &variant) {
  const Workload &workload = planner.getWorkload(variant);
  if (workload.lookups.empty() || !workload.tables.empty() ||
      !planner.admits(variant))
    return;
  int64_t limit = planner.chip.getSharedBytes(*variant.blocksPerSM),
          portable = getPortableSharedBytes(planner.chip);
  if (workload.getSharedBytes(variant, planner.getExpectedBins(variant)) <=
      portable)
    limit = std::min(limit, portable);
  planner.choose(variant, field::kLookups, limit,
                 "lookups: a warp's scattered loads take a step for each cache "
                 "line, but far fewer in shared memory");
}

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_PARTS_LOOKUPS_H
