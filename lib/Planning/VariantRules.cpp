//===- VariantRules.cpp - What a variant may hold in its tier -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Common/TierModel.h"
#include "histo/Planning/Passes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::histo;
using llvm::createStringError;
using llvm::Error;

static constexpr StringLiteral kFieldsOfEveryTier[] = {
    "tier", "launch", "threads", "items", "blocks_per_sm"};
static constexpr StringLiteral kFieldsForEdges[] = {"edges", "cells"};

bool Variant::isOnChip() const {
  return tier && getModel(*tier).getHolds() == TierModel::Holds::AllBins;
}

bool Variant::isSliced() const {
  return tier && getModel(*tier).getHolds() == TierModel::Holds::Slice;
}

bool Variant::hasCache() const {
  return tier && getModel(*tier).getFields(*this).contains("slots");
}

bool Variant::hasPrivateCopies() const {
  return tier ? getModel(*tier).hasPrivateCopies(*this)
              : spill == Spill::Private;
}

std::optional<StringRef> Variant::findFieldForeignTo(Tier candidate) const {
  TierModel::Fields own = getModel(candidate).getFields(*this);
  for (auto &[name, value] : getFields())
    if (!own.contains(name) && !llvm::is_contained(kFieldsOfEveryTier, name) &&
        !llvm::is_contained(kFieldsForEdges, name) &&
        !name.starts_with("max_") && !name.starts_with("min_") &&
        name != "fill" && name != "sums" && !(name == "mapping" && isFlat()))
      return name;
  return std::nullopt;
}

std::optional<StringRef> Variant::findMissingField(bool hasEdges) const {
  SmallVector<StringRef> required;
  if (tier)
    required = getModel(*tier).getFields(*this).required;
  llvm::append_range(required, kFieldsOfEveryTier);
  if (hasEdges)
    llvm::append_range(required, kFieldsForEdges);
  std::optional<StringRef> missing;
  forEachField([&](StringRef name, auto member) {
    if (!missing && !(this->*member) && llvm::is_contained(required, name))
      missing = name;
  });
  return missing;
}

Error Variant::verify() const {
  if (Error error = verifyValues(); error || !tier)
    return error;
  if (Error error = getModel(*tier).verifyFields(*this))
    return error;
  const TierTraits &traits = getTraits(*tier);
  if (launch && stringifyLaunch(*launch) == traits.lacksLaunch)
    return createStringError(traits.whyLacksLaunch);
  if (std::optional<StringRef> field = findFieldForeignTo(*tier))
    return createStringError("tier '" + traits.name + "' has no '" + *field +
                             "'; remove it or change the tier");
  return Error::success();
}

llvm::Expected<Variant> Variant::parse(StringRef text) {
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

namespace {
struct RulesOfModels : TierRules {
  using TierRules::TierRules;

  Error verify(const Variant &variant) const final { return variant.verify(); }

  SmallVector<Tier> getTunedTiers() const final {
    SmallVector<Tier> tiers;
    for (const TierTraits &traits : getTierTraits())
      if (!traits.sweep.choices.empty() && !traits.sweep.mayBeMissing)
        tiers.push_back(*symbolizeTier(traits.name));
    return tiers;
  }
};
} // namespace

void histo::registerTierModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, HistoDialect *dialect) {
    dialect->addInterfaces<RulesOfModels>();
  });
}
