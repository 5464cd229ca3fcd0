//===- Candidates.h - The variants that are worth trying --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_POLICY_CANDIDATES_H
#define HISTO_LIB_PLANNING_POLICY_CANDIDATES_H

#include "Planning/Planner.h"

namespace mlir::histo {

struct Candidate {
  Variant variant;
  std::string reason;
  /// Whether a call that meets its guards may yet lack the memory or the
  /// alignment for it.
  bool mayBeSkipped = false;
};

/// Adds the variants for rows, a scan, a sort or a quantile, each with the
/// sizes that it suits. Returns false, and adds none, if the op is another
/// histogram or `given` asks for a tier of those.
bool selectByShape(Planner &planner, const Variant &given);

/// `variant` in the register or the shared tier, with each mapping that is
/// worth trying, in order. The last takes any number of samples.
std::vector<Candidate> getOnChipCandidates(const Planner &planner,
                                           const Variant &variant);

/// The same in the tiers that beat a cache where bins outgrow shared memory.
/// There may be none, and none is sure to run.
std::vector<Candidate> getManyBinCandidates(Planner &planner,
                                            const Variant &variant);

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_POLICY_CANDIDATES_H
