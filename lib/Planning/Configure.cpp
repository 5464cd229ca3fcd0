//===- Configure.cpp - Attach the target and force fields -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Common/TierModel.h"
#include "histo/IR/Source.h"
#include "histo/Planning/Passes.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOCONFIGUREPASS
#include "histo/PlanningPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static LogicalResult force(Operation *op, const Variant &forced) {
  FailureOr<std::vector<Variant>> variants = getPlan(op);
  if (failed(variants))
    return failure();
  for (Variant &variant : *variants)
    variant.overrideWith(forced);
  return setPlan(op, *variants);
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

  /// Returns null after an error.
  TuningAttr readTuning() {
    auto file = llvm::MemoryBuffer::getFile(tuning);
    llvm::Expected<StringRef> text =
        file ? normalizeSource((*file)->getBuffer(),
                               getContext().getDialectRegistry())
             : llvm::errorCodeToError(file.getError());
    std::string fault = text ? "" : llvm::toString(text.takeError());
    TuningAttr parsed;
    if (fault.empty()) {
      ScopedDiagnosticHandler keepFirst(
          &getContext(), [&](Diagnostic &diagnostic) {
            fault = fault.empty() ? diagnostic.str() : fault;
          });
      parsed = parseTuning(*text, &getContext());
    }
    if (!parsed)
      emitOptionError() << "cannot read the tuning file '" << tuning.getValue()
                        << "': "
                        << (fault.empty() ? "it holds no #histo.tuning"
                                          : fault);
    return parsed;
  }

  LogicalResult attachTarget() {
    if (chip.empty() && scratchLimit == -1 && tuning.empty())
      return success();

    StringRef name = chip;
    int64_t limit = kDefaultScratchLimit;
    TuningAttr costs;
    if (!tuning.empty()) {
      costs = readTuning();
      if (!costs)
        return failure();
      name = chip.empty() ? costs.getChip() : name;
    }
    TargetAttr before;
    if (name.empty() || hasTarget(getOperation())) {
      FailureOr<TargetAttr> given = getTarget(getOperation());
      if (failed(given))
        return failure();
      name = chip.empty() ? given->getChip() : name;
      limit = given->getScratchLimit();
      costs = costs ? costs : given->getTuning();
      before = *given;
    }
    if (const Chip *known = lookupChip(name))
      name = known->name;
    if (scratchLimit != -1)
      limit = scratchLimit;
    // What the module says of its device does not hold for another chip.
    auto emitError = [&] { return emitOptionError(); };
    auto target =
        before && lookupChip(before.getChip()) == lookupChip(name)
            ? TargetAttr::getChecked(
                  emitError, &getContext(), name, limit, costs, before.getSms(),
                  before.getSharedBytes(), before.getL2Bytes(),
                  before.getFeatures(), before.getBandwidth())
            : TargetAttr::getChecked(emitError, &getContext(), name, limit,
                                     costs);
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
    SmallVector<Operation *> ops, followers;
    getOperation().walk([&](Operation *op) {
      if (!isa<HISTO_ARRAY_OPS>(op))
        return;
      ops.push_back(op);
      if (llvm::any_of(getTiers(),
                       [&](Tier tier) { return canFollow(op, tier, *forced); }))
        followers.push_back(op);
    });
    // If no op can follow the plan, each gets it, so that the planner says why.
    for (Operation *op : followers.empty() ? ops : followers)
      if (failed(force(op, *forced)))
        return failure();
    return success();
  }
};
} // namespace
