//===- Mappings.h - Who counts the entries of a batch -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_MAPPINGS_H
#define HISTO_LIB_PLANNING_MAPPINGS_H

#include "Planner.h"

namespace mlir::histo {

struct Candidate {
  Variant variant;
  std::string reason;
};

/// `variant` in the register or the shared tier, with each mapping that is
/// worth trying, in order. The last takes any number of samples.
std::vector<Candidate> getOnChipCandidates(const Planner &planner,
                                           const Variant &variant);

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_MAPPINGS_H
