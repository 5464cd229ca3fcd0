//===- HistoAttrs.cpp - Parse, print and verify the attributes ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PlanFields.h"
#include "histo/IR/Chips.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::histo;

template <typename T>
static FailureOr<std::optional<T>> parseField(AsmParser &parser,
                                              StringRef name) {
  SMLoc loc = parser.getCurrentLocation();
  std::string text;
  if (parser.parseOptionalKeywordOrString(&text)) {
    int64_t number;
    if (parser.parseInteger(number))
      return failure();
    text = llvm::itostr(number);
  }
  llvm::Expected<T> value = readField<T>(text, name);
  if (!value)
    return parser.emitError(loc, llvm::toString(value.takeError()));
  return std::optional(*value);
}

struct histo::detail::PlanAttrStorage : AttributeStorage {
  using KeyTy = ArrayRef<VariantAttr>;

  static PlanAttrStorage *construct(AttributeStorageAllocator &allocator,
                                    KeyTy attrs) {
    std::vector<Variant> variants;
    for (VariantAttr attr : attrs)
      variants.push_back({attr.getValues()});
    return new (allocator.allocate<PlanAttrStorage>()) PlanAttrStorage{
        {}, allocator.copyInto(attrs), allocator.copyInto(ArrayRef(variants))};
  }
  bool operator==(KeyTy other) const { return attrs == other; }

  ArrayRef<VariantAttr> attrs;
  ArrayRef<Variant> variants;
};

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
static const TierRules *getTierRules(Attribute attribute) {
  return attribute.getDialect().getRegisteredInterface<TierRules>();
}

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

static SmallVector<VariantAttr> getAttrs(MLIRContext *context,
                                         ArrayRef<Variant> variants) {
  return llvm::map_to_vector(variants, [&](const Variant &variant) {
    return variant.getAttr(context);
  });
}

PlanAttr PlanAttr::get(MLIRContext *context, ArrayRef<Variant> variants) {
  return get(context, getAttrs(context, variants));
}

PlanAttr PlanAttr::getChecked(function_ref<InFlightDiagnostic()> emitError,
                              MLIRContext *context,
                              ArrayRef<Variant> variants) {
  return Base::getChecked(emitError, context,
                          ArrayRef(getAttrs(context, variants)));
}

ArrayRef<VariantAttr> PlanAttr::getVariantAttrs() const {
  return getImpl()->attrs;
}

ArrayRef<Variant> PlanAttr::getVariants() const { return getImpl()->variants; }

LogicalResult PlanAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<VariantAttr> attrs) {
  if (attrs.empty())
    return emitError() << "a plan needs at least one variant";
  if (Variant{attrs.back().getValues()}.hasGuards())
    return emitError() << "the last variant of a plan must always run; remove "
                          "its 'max_' and 'min_' guards";
  const TierRules *rules = getTierRules(attrs.front());
  for (VariantAttr attr : attrs) {
    Variant variant{attr.getValues()};
    if (llvm::Error error =
            rules ? rules->verify(variant) : variant.verifyValues())
      return emitError() << llvm::toString(std::move(error));
  }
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
  if (costs.empty())
    return emitError() << "the tuning has no costs";
  const TierRules *rules = getTierRules(costs.front());
  if (!rules)
    return success();
  for (Tier tier : rules->getTunedTiers())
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
                                 TuningAttr tuning, std::optional<int64_t> sms,
                                 std::optional<int64_t> sharedBytes,
                                 std::optional<int64_t> l2Bytes,
                                 std::optional<Feature>) {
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
