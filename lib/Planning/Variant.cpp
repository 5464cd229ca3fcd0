//===- Variant.cpp - One way to run an op on a GPU ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Planning/Variant.h"

#include "Planning/Guards.h"
#include "Planning/Parts/EdgeTables.h"
#include "Planning/Tiers/Common/TierModel.h"
#include "histo/Planning/Passes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::histo;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

static constexpr const FieldInfo *kFieldsOfEveryTier[] = {
    &field::kTier, &field::kLaunch, &field::kThreads, &field::kItems,
    &field::kBlocksPerSM};
static constexpr const FieldInfo *kFieldsForEdges[] = {&field::kEdges,
                                                       &field::kCells};

/// Calls `visit(field, member)` for each member of Variant but the guards.
template <typename Visitor>
static void forEachLaunchMember(Visitor visit) {
  visit(field::kTier, &Variant::tier);
  visit(field::kMapping, &Variant::mapping);
  visit(field::kWindow, &Variant::window);
  visit(field::kWidth, &Variant::width);
  visit(field::kLaunch, &Variant::launch);
  visit(field::kFill, &Variant::fill);
  visit(field::kThreads, &Variant::threads);
  visit(field::kItems, &Variant::items);
  visit(field::kBlocksPerSM, &Variant::blocksPerSM);
}

template <typename Visitor>
static void forEachMember(Visitor visit) {
  forEachLaunchMember(visit);
  for (const Guard &guard : getGuards())
    visit(guard.field, guard.limit);
}

//===----------------------------------------------------------------------===//
// Reading and writing
//===----------------------------------------------------------------------===//

static SmallVector<StringRef> getWords(const FieldInfo &field) {
  SmallVector<StringRef> words;
  llvm::SplitString(field.words, words);
  return words;
}

std::string FieldInfo::print(int64_t value) const {
  return words.empty() ? llvm::itostr(value) : getWords(*this)[value].str();
}

Expected<int64_t> FieldInfo::parse(StringRef text) const {
  if (SmallVector<StringRef> choices = getWords(*this); !choices.empty()) {
    if (llvm::is_contained(choices, text))
      return llvm::find(choices, text) - choices.begin();
    return createStringError("unknown " + name + " '" + text +
                             "'; use one of " + llvm::join(choices, ", "));
  }
  int64_t value;
  if (!llvm::to_integer(text, value, 10) || value < 1)
    return createStringError(
        "'" + name + "' must be a positive integer, not '" + text + "'");
  if (isValid && !isValid(value))
    return createStringError("'" + name + "' must be " + rule);
  return value;
}

/// The fields of all the tiers.
static SetVector<const FieldInfo *> getKnownFields() {
  SetVector<const FieldInfo *> known;
  forEachMember([&](const FieldInfo &field, auto) { known.insert(&field); });
  for (Tier tier : getTiers()) {
    TierModel::Fields own = getModel(tier).getFields(Variant());
    known.insert_range(own.required);
    known.insert_range(own.optional);
  }
  known.insert(&field::kSums);
  known.insert(&field::kScratch);
  known.insert_range(kFieldsForEdges);
  return known;
}

Error Variant::setField(StringRef name, StringRef text) {
  static const SetVector<const FieldInfo *> known = getKnownFields();
  static const auto names = llvm::map_to_vector(
      known, [](const FieldInfo *field) -> StringRef { return field->name; });
  if (!llvm::is_contained(names, name))
    return createStringError("unknown plan field '" + name + "'; use one of " +
                             llvm::join(names, ", "));
  const FieldInfo *wanted = known[llvm::find(names, name) - names.begin()];
  if (llvm::is_contained(llvm::make_first_range(getFields()), wanted))
    return createStringError("'" + name + "' is set twice");
  if (Error error = wanted->parse(text).moveInto(tierFields[wanted]))
    return error;
  forEachMember([&](const FieldInfo &field, auto member) {
    using Value = std::remove_reference_t<decltype(*(this->*member))>;
    if (&field == wanted)
      this->*member = static_cast<Value>(tierFields.extract(wanted).mapped());
  });
  return Error::success();
}

SmallVector<std::pair<const FieldInfo *, int64_t>> Variant::getFields() const {
  SmallVector<std::pair<const FieldInfo *, int64_t>> fields;
  auto add = [&](const FieldInfo &field, auto member) {
    if (this->*member)
      fields.emplace_back(&field, static_cast<int64_t>(*(this->*member)));
  };
  forEachLaunchMember(add);
  llvm::append_range(fields, tierFields);
  for (const Guard &guard : getGuards())
    add(guard.field, guard.limit);
  return fields;
}

Expected<Variant> Variant::parse(StringRef text) {
  Variant variant;
  for (StringRef field : llvm::split(text, ',')) {
    if (!field.contains('='))
      return createStringError("expected field=value, not '" + field + "'");
    auto [name, value] = field.split('=');
    if (Error error = variant.setField(name.trim(), value.trim()))
      return error;
  }
  if (Error error = variant.verify())
    return error;
  return variant;
}

Expected<Variant> Variant::read(VariantAttr attr) {
  Variant variant;
  for (NamedAttribute field : attr.getFields()) {
    auto word = dyn_cast<StringAttr>(field.getValue());
    if (Error error = variant.setField(
            field.getName(),
            word ? word.str()
                 : llvm::itostr(cast<IntegerAttr>(field.getValue()).getInt())))
      return error;
  }
  if (Error error = variant.verify())
    return error;
  return variant;
}

std::string Variant::str() const {
  SmallVector<std::string> fields;
  for (auto [field, value] : getFields())
    fields.push_back((field->name + "=" + field->print(value)).str());
  return llvm::join(fields, ",");
}

VariantAttr Variant::getAttr(MLIRContext *context) const {
  Builder builder(context);
  SmallVector<NamedAttribute> fields;
  for (auto [field, value] : getFields())
    fields.emplace_back(field->name,
                        field->words.empty()
                            ? Attribute(builder.getI64IntegerAttr(value))
                            : builder.getStringAttr(field->print(value)));
  return VariantAttr::get(context, fields);
}

FailureOr<std::vector<Variant>> histo::getPlan(Operation *op) {
  PlanAttr plan = expandPlan(op);
  if (!plan)
    return std::vector<Variant>(1);
  std::vector<Variant> variants;
  for (VariantAttr attr : plan.getVariants())
    if (Error error = Variant::read(attr).moveInto(variants.emplace_back()))
      return op->emitError(llvm::toString(std::move(error)));
  return variants;
}

LogicalResult histo::setPlan(Operation *op, ArrayRef<Variant> variants) {
  auto attrs = llvm::map_to_vector(variants, [&](const Variant &variant) {
    return variant.getAttr(op->getContext());
  });
  auto plan = PlanAttr::getChecked([&] { return op->emitError(); },
                                   op->getContext(), ArrayRef(attrs));
  if (plan)
    op->setAttr("plan", plan);
  return success(plan != nullptr);
}

void Variant::overrideWith(const Variant &other) {
  forEachMember([&](const FieldInfo &, auto member) {
    if (other.*member)
      this->*member = other.*member;
  });
  for (auto [field, value] : other.tierFields)
    tierFields[field] = value;
}

Variant Variant::withoutGuards() const {
  Variant copy = *this;
  for (const Guard &guard : getGuards())
    (copy.*guard.limit).reset();
  return copy;
}

//===----------------------------------------------------------------------===//
// What the tier allows
//===----------------------------------------------------------------------===//

bool Variant::isOnChip() const {
  return tier && getModel(*tier).getHolds() == TierModel::Holds::AllBins;
}

bool Variant::isSliced() const {
  return tier && getModel(*tier).getHolds() == TierModel::Holds::Slice;
}

bool Variant::hasPrivateCopies() const {
  return getModel(tier.value_or(Tier::Cached)).hasPrivateCopies(*this);
}

std::optional<StringRef> Variant::findFieldForeignTo(Tier candidate) const {
  TierModel::Fields own = getModel(candidate).getFields(*this);
  llvm::append_range(own.optional, kFieldsOfEveryTier);
  llvm::append_range(own.optional, kFieldsForEdges);
  if (getTraits(candidate).work == Work::Histogram)
    own.optional.append({&field::kFill, &field::kSums, &field::kScratch});
  if (getTraits(candidate).work == Work::Quantile)
    own.optional.push_back(&field::kScratch);
  if (isFlat())
    own.optional.push_back(&field::kMapping);
  for (auto [field, value] : withoutGuards().getFields())
    if (!own.contains(*field))
      return field->name;
  return std::nullopt;
}

std::optional<StringRef> Variant::findMissingField(bool hasEdges) const {
  auto required = llvm::to_vector(kFieldsOfEveryTier);
  if (tier)
    llvm::append_range(required, getModel(*tier).getFields(*this).required);
  if (hasEdges)
    llvm::append_range(required, kFieldsForEdges);
  for (const FieldInfo *field : required)
    if (!llvm::is_contained(llvm::make_first_range(getFields()), field))
      return field->name;
  return std::nullopt;
}

Error Variant::verify() const {
  if (fill > (launch.value_or(Launch::Plain) == Launch::Plain ? 1000 : 100))
    return createStringError(
        "'fill' must be at most 100, or 1000 for a plain launch");
  if (threads && (*threads % kWarpSize || *threads > kMaxThreadsPerBlock))
    return createStringError("'threads' must be a multiple of 32, up to 1024");
  if ((window || (width && mapping != Mapping::Rows)) &&
      mapping != Mapping::Columns)
    return createStringError("'window' and 'width' need mapping=columns; "
                             "'width' may also have mapping=rows");
  if (width && (!llvm::isPowerOf2_64(*width) || *width > 16))
    return createStringError("'width' must be a power of two, up to 16");
  if (window && (!llvm::isPowerOf2_64(*window) ||
                 threads.value_or(kMaxThreadsPerBlock) % *window != 0))
    return createStringError(
        "'window' must be a power of two that divides 'threads'");
  if (get(field::kSums) == Sums::Ordered &&
      tier.value_or(Tier::Gather) != Tier::Gather)
    return createStringError("only tier=gather has sums=ordered");
  // With no tier yet, only the fields of these two can contradict each other.
  if (!tier) {
    if (Error error = getModel(Tier::Cached).verifyFields(*this))
      return error;
    return getModel(Tier::Shared).verifyFields(*this);
  }
  if (Error error = getModel(*tier).verifyFields(*this))
    return error;
  const TierTraits &traits = getTraits(*tier);
  if (launch && field::kLaunch.print(*launch) == traits.lacksLaunch)
    return createStringError(traits.whyLacksLaunch);
  if (std::optional<StringRef> field = findFieldForeignTo(*tier))
    return createStringError("tier '" + traits.name + "' has no '" + *field +
                             "'; remove it or change the tier");
  return Error::success();
}

namespace {
struct ModelsVerifier : PlanVerifier {
  using PlanVerifier::PlanVerifier;

  Error verify(ArrayRef<VariantAttr> plan) const final {
    Variant variant;
    for (VariantAttr attr : plan)
      if (Error error = Variant::read(attr).moveInto(variant))
        return error;
    if (llvm::any_of(getGuards(),
                     [&](const Guard &guard) { return variant.*guard.limit; }))
      return createStringError("the last variant of a plan must always run; "
                               "remove its 'max_' and 'min_' guards");
    return Error::success();
  }

  SmallVector<StringRef> getTunedTiers() const final {
    SmallVector<StringRef> tiers;
    for (const TierTraits &traits : getTierTraits())
      if (!traits.sweep.choices.empty() && !traits.sweep.mayBeMissing)
        tiers.push_back(traits.name);
    return tiers;
  }
};
} // namespace

void histo::registerTierModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, HistoDialect *dialect) {
    dialect->addInterfaces<ModelsVerifier>();
  });
}
