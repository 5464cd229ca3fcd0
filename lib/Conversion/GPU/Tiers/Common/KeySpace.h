//===- KeySpace.h - The bins of all groups in one sequence ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_KEYSPACE_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_KEYSPACE_H

#include "GPU/Tiers/Common/Kernel.h"

namespace mlir::histo {

/// For ops that only count. The keys of each group follow those of the one
/// before, and are i32s.
class KeySpace {
public:
  explicit KeySpace(Kernel &kernel)
      : kernel(kernel), e(kernel.e), firstKeys{e.i32(0)} {
    assert(kernel.workload.onlyCounts() && "a key carries no update");
    for (const GroupOutputs &group : kernel.host.groups)
      firstKeys.push_back(firstKeys.back() + group.keys.to(e.getI32Type()));
  }

  /// A key for each point and group of a tile, or `dropped`.
  SmallVector<Expr> getKeys(const Tile &tile, Expr dropped) const {
    size_t groups = kernel.host.groups.size();
    SmallVector<Variable> keys =
        e.variables(SmallVector<Expr>(tile.points.size() * groups, dropped));
    e.when(tile.mask, [&] {
      kernel.binner.forEachUpdate(tile, [&](const Update &update) {
        keys[update.point * groups + update.group].set(
            update.keep.select(firstKeys[update.group] + update.bin, dropped));
      });
    });
    return getValues(keys);
  }

  /// Adds a signed i32 to the outputs, unless `key` is past the last.
  void add(Expr key, Expr count) const {
    for (unsigned number : kernel.getGroupNumbers()) {
      const GroupOutputs &group = kernel.host.groups[number];
      State state;
      for (const RowMajor &output : group.outputs)
        state.push_back(
            count.to(output.view.elements.getElementType(), /*isSigned=*/true));
      Expr bin = key - firstKeys[number];
      e.when(bin < group.keys.to(e.getI32Type()),
             [&] { group.mergeInto(bin, state); });
    }
  }

private:
  Kernel &kernel;
  Emitter &e;
  SmallVector<Expr> firstKeys;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_KEYSPACE_H
