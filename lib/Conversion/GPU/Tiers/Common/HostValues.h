//===- HostValues.h - What the kernels take from the host -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_HOSTVALUES_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_HOSTVALUES_H

#include "Common/Operands.h"
#include "GPU/Combiner/Totals.h"

namespace mlir::histo {

/// The values that the host computes once for all the kernels of an op. A
/// kernel uses them as they are; they become its arguments when it is outlined.
struct HostValues : Operands {
  HostValues(Emitter &e, StructuredOp op);

  /// A variant's workload says in which types its blocks keep the totals.
  void setTotals(const Workload &workload);

  /// The bins that a variant has for an entry: of one group, and of all.
  static Expr getBins(const GroupOutputs &group, const Variant &variant) {
    return variant.isFlat()                   ? group.keys
           : variant.mapping == Mapping::Rows ? group.rows
                                              : group.bins;
  }
  Expr getBins(const Variant &variant) const {
    return groups.size() == 1 ? getBins(groups.front(), variant)
           : variant.isFlat() ? keys
                              : bins;
  }

  bool overwrite = true;
  std::vector<GroupOutputs> groups;
  /// Of all groups together.
  Expr bins, keys;
  Array statusWord;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_HOSTVALUES_H
