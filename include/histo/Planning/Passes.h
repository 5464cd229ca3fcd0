//===- Passes.h - Passes that fill in the plan ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PLANNING_PASSES_H
#define HISTO_PLANNING_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::histo {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "histo/PlanningPasses.h.inc"

/// Lets the verifiers check a plan and a tuning against the tiers.
void registerTierModels(DialectRegistry &registry);

} // namespace mlir::histo

#endif // HISTO_PLANNING_PASSES_H
