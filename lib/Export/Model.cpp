//===- Model.cpp - Replace the histograms of a model ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Session.h"
#include "Export.h"
#include "Import/Raising.h"
#include "Import/StableHLO/StableHLO.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"

using namespace mlir;
using namespace mlir::histo;

/// An op's number travels in its location, which raising gives to all that it
/// makes. The tag of the location says whether the op is StableHLO.
namespace {
struct OfStableHLO {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OfStableHLO)
};
struct OfOtherDialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OfOtherDialect)
};
} // namespace

/// CHLO has the ops that StableHLO's consumers expand for themselves.
static bool isStableHLOOrCHLO(Operation *op) {
  return isStableHLO(op) || op->getName().getDialectNamespace() == "chlo";
}

bool histo::standsForStableHLO(Operation *op) {
  auto tagged = dyn_cast<OpaqueLoc>(op->getLoc());
  return tagged && tagged.getUnderlyingTypeID() == TypeID::get<OfStableHLO>() &&
         !isStableHLOOrCHLO(op);
}

Location histo::getPlainLocation(Operation *op) {
  auto tagged = dyn_cast<OpaqueLoc>(op->getLoc());
  return tagged ? tagged.getFallbackLocation() : op->getLoc();
}

std::optional<size_t> Model::getOriginNumber(Operation *op) const {
  auto tagged = dyn_cast<OpaqueLoc>(op->getLoc());
  return tagged ? std::optional(tagged.getUnderlyingLocation()) : std::nullopt;
}

void Model::read() {
  original = std::move(session.module);
  if (!session.options.raise)
    return;
  inlineHelpers(*original);
  original->walk([&](Operation *op) {
    if (op->getNumRegions() == 0 || isa<HISTO_ARRAY_OPS>(op) ||
        op->hasTrait<OpTrait::IsIsolatedFromAbove>())
      return;
    op->setLoc(OpaqueLoc::get(origins.size(),
                              isStableHLOOrCHLO(op)
                                  ? TypeID::get<OfStableHLO>()
                                  : TypeID::get<OfOtherDialect>(),
                              op->getLoc()));
    origins.push_back(op);
  });
}

void Model::keep(size_t number) {
  if (number < origins.size())
    keepUnraised(origins[number]);
}

/// The last of histo's ops that is not among `refused`, or null.
static Operation *findLast(ModuleOp module,
                           const DenseSet<Operation *> &refused) {
  Operation *last = nullptr;
  module.walk([&](Operation *op) {
    if (isa<HISTO_ARRAY_OPS>(op) && !refused.contains(op))
      last = op;
  });
  return last;
}

FailureOr<bool>
Model::replaceAll(ModuleOp copy,
                  function_ref<LogicalResult(Operation *)> replace,
                  std::vector<Diagnostic> &heard) {
  bool areAllReplaced = true, hasKeptMore = false;
  auto giveBack = [&](Operation *op, const Twine &reason) {
    Operation *origin = origins[*getOriginNumber(op)];
    areAllReplaced = false;
    if (isKeptUnraised(origin))
      return;
    keepUnraised(origin);
    hasKeptMore = true;
    Diagnostic remark(op->getLoc(), DiagnosticSeverity::Remark);
    session.report(remark << "this '" << origin->getName()
                          << "' stays in the model, as " << reason);
  };
  // An op may take the search before it along, so the last goes first.
  DenseSet<Operation *> refused;
  while (Operation *op = findLast(copy, refused)) {
    size_t before = heard.size();
    if (succeeded(replace(op)))
      continue;
    // A plan that the user forces has to run, where shapes allow any plan.
    bool isDynamic = llvm::any_of(op->getOperandTypes(), [](Type type) {
      return isa<ShapedType>(type) && !cast<ShapedType>(type).hasStaticShape();
    });
    if (!getOriginNumber(op) || (!session.options.plan.empty() && !isDynamic))
      return failure();
    auto error = llvm::find_if(llvm::drop_begin(heard, before), [](auto &said) {
      return said.getSeverity() == DiagnosticSeverity::Error;
    });
    giveBack(op, error == heard.end() ? "it did not compile" : error->str());
    refused.insert(op);
  }
  if (areAllReplaced)
    copy.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (standsForStableHLO(op))
        giveBack(op, "no histogram takes its result");
    });
  // Another attempt would be the same as this one.
  if (!areAllReplaced && !hasKeptMore)
    return session.emitError() << "cannot undo the raising of an op";
  return areAllReplaced;
}

std::optional<std::string>
Model::rewrite(function_ref<LogicalResult(Operation *)> replace,
               function_ref<void(ModuleOp)> finish, bool printsLocations) {
  // Only what is said of the last attempt is true of the result.
  std::vector<Diagnostic> heard;
  OwningOpRef<ModuleOp> copy;
  FailureOr<bool> isDone = false;
  while (succeeded(isDone) && !*isDone) {
    heard.clear();
    ScopedDiagnosticHandler listener(&session.context, [&](Diagnostic &said) {
      heard.push_back(std::move(said));
    });
    session.module = original->clone();
    LogicalResult raised = session.raise();
    copy = std::move(session.module);
    isDone =
        failed(raised) ? FailureOr<bool>() : replaceAll(*copy, replace, heard);
  }
  for (Diagnostic &said : heard)
    session.report(said);
  if (failed(isDone))
    return std::nullopt;

  copy->walk([](Operation *op) {
    op->removeDiscardableAttr(kKeepAttrName);
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      for (unsigned position : llvm::seq(function.getNumArguments()))
        function.removeArgAttr(
            position, bufferization::BufferizationDialect::kWritableAttrName);
  });
  finish(*copy);
  // Only the generic form is the same in every version of MLIR.
  std::string text;
  llvm::raw_string_ostream stream(text);
  copy->print(stream, OpPrintingFlags().printGenericOpForm().enableDebugInfo(
                          printsLocations));
  return text;
}
