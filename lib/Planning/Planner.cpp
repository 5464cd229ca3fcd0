//===- Planner.cpp - What the three selection passes share ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planner.h"

using namespace mlir;
using namespace mlir::histo;

/// Removes `guard` if a static size meets it. Returns false if one fails it.
static bool resolve(std::optional<int64_t> &guard,
                    std::optional<int64_t> size) {
  if (!guard || !size)
    return true;
  bool holds = *size <= *guard;
  guard.reset();
  return holds;
}

bool Planner::add(Variant variant, const Twine &reason) {
  if (!resolve(variant.maxSamples, workload.samples) ||
      !resolve(variant.maxBins, workload.bins))
    return false;
  variants.push_back(variant);
  explain(reason);
  return !variant.hasGuards();
}

int64_t Planner::getMostBins(const Variant &variant) const {
  Footprint footprint = workload.getSharedMemory(variant);
  int64_t available = chip.getSharedBytes(variant.blocksPerSM.value_or(1));
  return (available - footprint.fixed) / footprint.perBin;
}

LogicalResult
Planner::run(ModuleOp module, bool explain, Selector select,
             StringRef earlierPass,
             function_ref<bool(const Variant &)> hasEarlierFields) {
  WalkResult result = module.walk([&](GenericOp op) -> WalkResult {
    FailureOr<TargetAttr> target = getTarget(op);
    if (failed(target))
      return failure();
    FailureOr<Workload> workload = Workload::get(op);
    if (failed(workload))
      return failure();

    Planner planner(*workload, *lookupChip(target->getChip()));
    SmallVector<Variant> given(1);
    if (PlanAttr plan = op.getPlanAttr())
      given = llvm::to_vector(plan.getVariants());
    for (const Variant &variant : given) {
      if (hasEarlierFields && !hasEarlierFields(variant))
        return op.emitError("the plan is not ready for this pass; run --")
               << earlierPass << " first";
      if (failed(workload->verify(op, variant, planner.chip)))
        return failure();
      select(planner, variant);
    }

    for (const Variant &variant : planner.variants)
      if (failed(workload->verify(op, variant, planner.chip)))
        return failure();
    auto plan =
        PlanAttr::getChecked([&] { return op.emitError(); }, op.getContext(),
                             ArrayRef(planner.variants));
    if (!plan)
      return failure();
    op.setPlanAttr(plan);

    // Variants often share a reason, which is worth saying once.
    if (explain)
      for (StringRef reason :
           SetVector<StringRef>(planner.reasons.begin(), planner.reasons.end()))
        if (!reason.empty())
          emitRemark(op.getLoc(), reason);
    return success();
  });
  return failure(result.wasInterrupted());
}
