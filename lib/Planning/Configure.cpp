//===- Configure.cpp - Attach the target and force fields -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/HistoOps.h"
#include "histo/Planning/Passes.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOCONFIGUREPASS
#include "histo/PlanningPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

template <typename OpTy>
static LogicalResult force(OpTy op, const Variant &forced) {
  SmallVector<Variant> variants(1);
  if (PlanAttr plan = op.getPlanAttr())
    variants = llvm::to_vector(plan.getVariants());
  for (Variant &variant : variants)
    variant.overrideWith(forced);
  auto plan = PlanAttr::getChecked([&] { return op.emitError(); },
                                   op.getContext(), ArrayRef(variants));
  op.setPlanAttr(plan);
  return success(plan != nullptr);
}

namespace {
struct ConfigurePass : histo::impl::HistoConfigurePassBase<ConfigurePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(attachTarget()) || failed(forcePlans()))
      signalPassFailure();
  }

  /// The options are not part of the IR, so their errors have no location.
  InFlightDiagnostic emitOptionError() {
    return emitError(UnknownLoc::get(&getContext()));
  }

  LogicalResult attachTarget() {
    bool setsLimit = scratchLimit != -1;
    if (chip.empty() && !setsLimit)
      return success();
    StringRef name = chip;
    int64_t limit = setsLimit ? scratchLimit : kDefaultScratchLimit;
    if (chip.empty() || hasTarget(getOperation())) {
      FailureOr<TargetAttr> given = getTarget(getOperation());
      if (failed(given))
        return failure();
      name = chip.empty() ? given->getChip() : name;
      limit = setsLimit ? limit : given->getScratchLimit();
    }
    auto target = TargetAttr::getChecked([&] { return emitOptionError(); },
                                         &getContext(), name, limit);
    if (!target)
      return failure();
    setTarget(getOperation(), target);
    return success();
  }

  LogicalResult forcePlans() {
    if (plan.empty())
      return success();
    llvm::Expected<Variant> forced = Variant::parse(plan);
    if (!forced)
      return emitOptionError()
             << "bad plan: " << llvm::toString(forced.takeError());
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
      return TypeSwitch<Operation *, LogicalResult>(op)
          .Case<HISTO_HISTOGRAM_OPS>(
              [&](auto histogram) { return force(histogram, *forced); })
          .Default(success());
    });
    return failure(result.wasInterrupted());
  }
};
} // namespace
