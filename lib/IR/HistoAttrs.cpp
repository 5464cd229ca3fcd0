//===- HistoAttrs.cpp - Parse, print and verify the attributes ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/Chips.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::histo;

#include "histo/HistoEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "histo/HistoAttrs.cpp.inc"

void HistoDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "histo/HistoAttrs.cpp.inc"
      >();
}

/// Null if the context has no planner.
static const PlanVerifier *getPlanVerifier(Attribute attribute) {
  return attribute.getDialect().getRegisteredInterface<PlanVerifier>();
}

//===----------------------------------------------------------------------===//
// GroupAttr
//===----------------------------------------------------------------------===//

Attribute GroupAttr::parse(AsmParser &parser, Type) {
  AffineMap batchMap;
  SmallVector<Combiner> combiners;
  unsigned numRowDims = 0;
  auto parseCombiner = [&]() -> ParseResult {
    if (!combiners.empty() &&
        succeeded(parser.parseOptionalKeyword("row_dims")))
      return failure(parser.parseEqual() || parser.parseInteger(numRowDims));
    FailureOr<Combiner> combiner = FieldParser<Combiner>::parse(parser);
    if (succeeded(combiner))
      combiners.push_back(*combiner);
    return LogicalResult(combiner);
  };
  if (parser.parseLess() || parser.parseAffineMap(batchMap) ||
      parser.parseComma() || parser.parseCommaSeparatedList(parseCombiner) ||
      parser.parseGreater())
    return {};
  if (numRowDims <= batchMap.getNumResults())
    return get(parser.getContext(), batchMap, combiners, numRowDims);
  parser.emitError(parser.getNameLoc(),
                   "a group has more 'row_dims' than batch dimensions");
  return {};
}

void GroupAttr::print(AsmPrinter &printer) const {
  printer << '<' << getBatchMap();
  for (Combiner combiner : getCombiners())
    printer << ", " << stringifyCombiner(combiner);
  if (getNumRowDims() != 0)
    printer << ", row_dims = " << getNumRowDims();
  printer << '>';
}

//===----------------------------------------------------------------------===//
// VariantAttr and PlanAttr
//===----------------------------------------------------------------------===//

Attribute VariantAttr::parse(AsmParser &parser, Type) {
  Builder &builder = parser.getBuilder();
  SmallVector<NamedAttribute> fields;
  auto parseField = [&]() -> ParseResult {
    StringRef name;
    std::string word;
    int64_t number = 0;
    if (parser.parseKeyword(&name) || parser.parseEqual())
      return failure();
    if (succeeded(parser.parseOptionalKeywordOrString(&word)))
      fields.emplace_back(name, builder.getStringAttr(word));
    else if (succeeded(parser.parseInteger(number)))
      fields.emplace_back(name, builder.getI64IntegerAttr(number));
    else
      return failure();
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Braces, parseField))
    return {};
  return get(parser.getContext(), fields);
}

void VariantAttr::print(AsmPrinter &printer) const {
  printer << '{';
  llvm::interleaveComma(getFields(), printer, [&](NamedAttribute field) {
    printer << field.getName().getValue() << " = ";
    if (auto word = dyn_cast<StringAttr>(field.getValue()))
      printer.printKeywordOrString(word.getValue());
    else
      printer.printAttributeWithoutType(field.getValue());
  });
  printer << '}';
}

Attribute VariantAttr::lookup(StringRef name) const {
  for (NamedAttribute field : getFields())
    if (field.getName() == name)
      return field.getValue();
  return nullptr;
}

Attribute PlanAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<VariantAttr> variants;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, [&] {
        return parser.parseCustomAttributeWithFallback(variants.emplace_back());
      }))
    return {};
  upgrade(variants);
  return parser.getChecked<PlanAttr>(loc, parser.getContext(), variants);
}

void PlanAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printer.printStrippedAttrOrType(getVariants());
  printer << '>';
}

LogicalResult PlanAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<VariantAttr> variants) {
  if (variants.empty())
    return emitError() << "a plan needs at least one variant";
  if (const PlanVerifier *planner = getPlanVerifier(variants.front()))
    if (llvm::Error error = planner->verify(variants))
      return emitError() << llvm::toString(std::move(error));
  return success();
}

//===----------------------------------------------------------------------===//
// CostAttr and TuningAttr
//===----------------------------------------------------------------------===//

LogicalResult CostAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               PlanAttr plan, int64_t start, int64_t bin,
                               int64_t flat, int64_t hot) {
  if (plan.getVariants().size() != 1 ||
      !plan.getVariants().front().lookup("tier"))
    return emitError() << "a cost needs a plan of one variant, with a tier";
  if (std::min({start, bin, flat, hot}) < 0)
    return emitError() << "a cost cannot be negative";
  return success();
}

static CostAttr findCost(ArrayRef<CostAttr> costs, StringRef tier) {
  for (CostAttr cost : costs)
    if (cost.getPlan().getVariants().front().lookup("tier") ==
        StringAttr::get(cost.getContext(), tier))
      return cost;
  return nullptr;
}

CostAttr TuningAttr::getCost(StringRef tier) const {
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
  if (costs.empty())
    return emitError() << "the tuning has no costs";
  const PlanVerifier *planner = getPlanVerifier(costs.front());
  if (!planner)
    return success();
  for (StringRef tier : planner->getTunedTiers())
    if (!findCost(costs, tier))
      return emitError() << "the tuning has no cost for tier '" << tier << "'";
  return success();
}

//===----------------------------------------------------------------------===//
// TargetAttr
//===----------------------------------------------------------------------===//

LogicalResult TargetAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 StringRef chip, int64_t scratchLimit,
                                 TuningAttr tuning, std::optional<int64_t> sms,
                                 std::optional<int64_t> sharedBytes,
                                 std::optional<int64_t> l2Bytes,
                                 std::optional<Feature>,
                                 std::optional<int64_t> bandwidth) {
  if (tuning && lookupChip(tuning.getChip()) != lookupChip(chip))
    return emitError() << "the tuning is for " << tuning.getChip() << ", not "
                       << chip << "; run histo-bench --tune on that chip";
  if (scratchLimit < 0)
    return emitError() << "the scratch limit cannot be negative";
  // Far more than any device has, and small enough for sizes not to overflow.
  constexpr int64_t mostSMs = 1 << 16, mostSharedBytes = 1 << 22;
  constexpr int64_t fewestSharedBytes = 1 << 14;
  if (sms && (*sms < 1 || *sms > mostSMs))
    return emitError() << "'sms' must be from 1 to " << mostSMs;
  if (sharedBytes &&
      (*sharedBytes < fewestSharedBytes || *sharedBytes > mostSharedBytes))
    return emitError() << "'shared_bytes' must be from " << fewestSharedBytes
                       << " to " << mostSharedBytes;
  if (l2Bytes && *l2Bytes < 0)
    return emitError() << "'l2_bytes' cannot be negative";
  if (bandwidth && *bandwidth < 1)
    return emitError() << "'bandwidth' must be positive";
  if (lookupChip(chip))
    return success();
  InFlightDiagnostic error = emitError();
  error << "unknown chip '" << chip << "'; use one of ";
  llvm::interleaveComma(getChips(), error,
                        [&](const Chip &known) { error << known.name; });
  return error;
}

Chip TargetAttr::getDevice() const {
  Chip device = *lookupChip(getChip());
  if (std::optional<int64_t> bytes = getSharedBytes()) {
    device.sharedBytesPerBlock += *bytes - device.sharedBytesPerSM;
    device.sharedBytesPerSM = *bytes;
  }
  device.card = {getSms().value_or(device.card.sms),
                 getBandwidth().value_or(device.card.bandwidth)};
  device.sms = getSms();
  device.l2Bytes = getL2Bytes();
  device.features = getFeatures().value_or(device.features);
  return device;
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
