//===- HistoAttrs.cpp - Parse, print and verify the attributes ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/Chips.h"
#include "histo/IR/HistoDialect.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::histo;

//===----------------------------------------------------------------------===//
// GroupAttr
//===----------------------------------------------------------------------===//

Attribute GroupAttr::parse(AsmParser &parser, Type) {
  AffineMap batchMap;
  SmallVector<Combiner> combiners;
  auto parseCombiner = [&]() -> ParseResult {
    FailureOr<Combiner> combiner = FieldParser<Combiner>::parse(parser);
    if (succeeded(combiner))
      combiners.push_back(*combiner);
    return LogicalResult(combiner);
  };
  if (parser.parseLess() || parser.parseAffineMap(batchMap) ||
      parser.parseComma() || parser.parseCommaSeparatedList(parseCombiner) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), batchMap, combiners);
}

void GroupAttr::print(AsmPrinter &printer) const {
  printer << '<' << getBatchMap();
  for (Combiner combiner : getCombiners())
    printer << ", " << stringifyCombiner(combiner);
  printer << '>';
}

//===----------------------------------------------------------------------===//
// PlanAttr
//===----------------------------------------------------------------------===//

static ParseResult parseField(AsmParser &parser, Variant &variant) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name) || parser.parseEqual())
    return failure();
  std::string value;
  if (parser.parseOptionalKeywordOrString(&value)) {
    int64_t number;
    if (parser.parseInteger(number))
      return failure();
    value = llvm::itostr(number);
  }
  if (llvm::Error error = variant.setField(name, value))
    return parser.emitError(loc, llvm::toString(std::move(error)));
  return success();
}

Attribute PlanAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  std::vector<Variant> variants;
  auto parseVariant = [&] {
    Variant &variant = variants.emplace_back();
    return parser.parseCommaSeparatedList(AsmParser::Delimiter::Braces, [&] {
      return parseField(parser, variant);
    });
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseVariant))
    return {};
  return parser.getChecked<PlanAttr>(loc, parser.getContext(),
                                     ArrayRef(variants));
}

void PlanAttr::print(AsmPrinter &printer) const {
  printer << '<';
  llvm::interleaveComma(getVariants(), printer, [&](const Variant &variant) {
    printer << '{';
    llvm::interleaveComma(variant.getFields(), printer, [&](const auto &field) {
      printer << field.first << " = " << field.second;
    });
    printer << '}';
  });
  printer << '>';
}

LogicalResult PlanAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<Variant> variants) {
  if (variants.empty())
    return emitError() << "a plan needs at least one variant";
  if (variants.back().hasGuards())
    return emitError() << "the last variant of a plan must always run; remove "
                          "its 'max_' guards";
  for (const Variant &variant : variants)
    if (llvm::Error error = variant.verify())
      return emitError() << llvm::toString(std::move(error));
  return success();
}

//===----------------------------------------------------------------------===//
// CostAttr and TuningAttr
//===----------------------------------------------------------------------===//

LogicalResult CostAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               PlanAttr plan, int64_t start, int64_t bin,
                               int64_t flat, int64_t hot) {
  if (plan.getVariants().size() != 1 || !plan.getVariants().front().tier)
    return emitError() << "a cost needs a plan of one variant, with a tier";
  if (std::min({start, bin, flat, hot}) < 0)
    return emitError() << "a cost cannot be negative";
  return success();
}

static CostAttr findCost(ArrayRef<CostAttr> costs, Tier tier) {
  for (CostAttr cost : costs)
    if (cost.getPlan().getVariants().front().tier == tier)
      return cost;
  return nullptr;
}

CostAttr TuningAttr::getCost(Tier tier) const {
  return findCost(getCosts(), tier);
}

LogicalResult TuningAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 int64_t version, StringRef, int64_t byte,
                                 ArrayRef<CostAttr> costs) {
  if (version != 1)
    return emitError() << "this histo reads tunings of version 1, not "
                       << version;
  if (byte < 0)
    return emitError() << "a cost cannot be negative";
  for (Tier tier :
       {Tier::Cached, Tier::Sliced, Tier::Packed, Tier::Partitioned})
    if (!findCost(costs, tier))
      return emitError() << "the tuning has no cost for tier '"
                         << stringifyTier(tier) << "'";
  return success();
}

//===----------------------------------------------------------------------===//
// TargetAttr
//===----------------------------------------------------------------------===//

LogicalResult TargetAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 StringRef chip, int64_t scratchLimit,
                                 TuningAttr tuning) {
  if (tuning && lookupChip(tuning.getChip()) != lookupChip(chip))
    return emitError() << "the tuning is for " << tuning.getChip() << ", not "
                       << chip << "; run histo-bench --tune on that chip";
  if (scratchLimit < 0)
    return emitError() << "the scratch limit cannot be negative";
  if (lookupChip(chip))
    return success();
  InFlightDiagnostic error = emitError();
  error << "unknown chip '" << chip << "'; use one of ";
  llvm::interleaveComma(getChips(), error,
                        [&](const Chip &known) { error << known.name; });
  return error;
}

static HistoDialect::TargetAttrHelper getTargetHelper(Operation *op) {
  return HistoDialect::TargetAttrHelper(op->getContext());
}

void histo::setTarget(Operation *module, TargetAttr target) {
  getTargetHelper(module).setAttr(module, target);
}

bool histo::hasTarget(Operation *module) {
  return getTargetHelper(module).isAttrPresent(module);
}

FailureOr<TargetAttr> histo::getTarget(Operation *op) {
  for (Operation *scope = op; scope; scope = scope->getParentOp())
    if (hasTarget(scope))
      return getTargetHelper(scope).getAttr(scope);
  return op->emitError("the module names no chip; run "
                       "--histo-configure=chip=sm_90 or set 'histo.target'");
}
