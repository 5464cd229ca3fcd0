//===- TransformOps.cpp - histo's ops in the transform dialect ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Pipelines/TransformOps.h"

#include "histo/IR/HistoOps.h"
#include "histo/Import/Passes.h"
#include "histo/Pipelines/Pipelines.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::histo;

#define GET_OP_CLASSES
#include "histo/TransformOps.cpp.inc"

/// The passes have given their own errors if they fail.
static DiagnosedSilenceableFailure
runOn(Operation *target, transform::ApplyToEachResultList &results,
      function_ref<void(OpPassManager &)> addPasses) {
  PassManager pm(target->getName(), PassManager::Nesting::Implicit);
  addPasses(pm);
  if (failed(pm.run(target)))
    return DiagnosedSilenceableFailure::definiteFailure();
  results.push_back(target);
  return DiagnosedSilenceableFailure::success();
}

DiagnosedSilenceableFailure
RaiseTransformOp::applyToOne(transform::TransformRewriter &, Operation *target,
                             transform::ApplyToEachResultList &results,
                             transform::TransformState &) {
  if (!target->hasTrait<OpTrait::IsIsolatedFromAbove>())
    return emitSilenceableError() << "needs a module or a function, not a '"
                                  << target->getName() << "'";
  return runOn(target, results, [&](OpPassManager &pm) {
    pm.addPass(
        createHistoRaisePass({getReassociate(), getDistinctArguments()}));
  });
}

DiagnosedSilenceableFailure SetPlanTransformOp::applyToOne(
    transform::TransformRewriter &rewriter, Operation *target,
    transform::ApplyToEachResultList &, transform::TransformState &) {
  if (!isa<HISTO_ARRAY_OPS>(target))
    return emitSilenceableError()
           << "needs one of histo's ops, not a '" << target->getName() << "'";
  auto setPlan = [&](Attribute plan) {
    rewriter.modifyOpInPlace(target, [&] {
      target->setInherentAttr(rewriter.getStringAttr("plan"), plan);
    });
  };
  Attribute old = target->getAttr("plan");
  setPlan(getPlan());
  std::string fault;
  ScopedDiagnosticHandler listener(
      getContext(), [&](Diagnostic &error) { fault = error.str(); });
  if (succeeded(mlir::verify(target)))
    return DiagnosedSilenceableFailure::success();
  setPlan(old);
  return emitSilenceableError() << fault;
}

void SetPlanTransformOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  transform::onlyReadsHandle(getTargetMutable(), effects);
  transform::modifiesPayload(effects);
}

DiagnosedSilenceableFailure
LowerTransformOp::applyToOne(transform::TransformRewriter &, Operation *target,
                             transform::ApplyToEachResultList &results,
                             transform::TransformState &) {
  if (!isa<ModuleOp>(target) || target->isAncestor(*this))
    return emitSilenceableError()
           << "needs a module that does not hold the schedule";
  return runOn(target, results, [&](OpPassManager &pm) {
    if (getChip() == "cpu")
      return buildLowerToThreadsPipeline(pm);
    LowerToNVVMOptions options;
    options.chip = getChip().str();
    buildLowerToNVVMPipeline(pm, options);
  });
}

namespace {
struct HistoExtension : transform::TransformDialectExtension<HistoExtension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HistoExtension)

  HistoExtension() {
    declareDependentDialect<HistoDialect>();
    registerTransformOps<
#define GET_OP_LIST
#include "histo/TransformOps.cpp.inc"
        >();
  }
};
} // namespace

void histo::registerTransformDialectExtension(DialectRegistry &registry) {
  registry.addExtensions<HistoExtension>();
  // No dialect may be loaded while the interpreter runs, so those of the passes
  // are loaded along with it.
  registry.addExtension(
      +[](MLIRContext *context, transform::TransformDialect *) {
        OpPassManager pm(ModuleOp::getOperationName());
        pm.addPass(createHistoRaisePass());
        buildLowerToNVVMPipeline(pm, LowerToNVVMOptions());
        buildLowerToThreadsPipeline(pm);
        DialectRegistry needed;
        pm.getDependentDialects(needed);
        context->appendDialectRegistry(needed);
        for (StringRef name : needed.getDialectNames())
          context->getOrLoadDialect(name);
      });
}
