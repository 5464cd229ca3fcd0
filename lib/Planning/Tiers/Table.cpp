//===- Table.cpp - Look up a tier's model ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Table.h"

using namespace mlir;
using namespace mlir::histo;

const TierModel &histo::getModel(Tier tier) {
  switch (tier) {
#define MODEL_CASE(Name)                                                       \
  case Tier::Name: {                                                           \
    static const Name##Model model;                                            \
    return model;                                                              \
  }
    HISTO_FOR_EACH_TIER(MODEL_CASE)
  }
  llvm_unreachable("unknown tier");
}

#define TIER_VALUE(Name) Tier::Name,
static constexpr Tier kTiers[] = {HISTO_FOR_EACH_TIER(TIER_VALUE)};
static_assert(std::size(kTiers) == getMaxEnumValForTier() + 1,
              "each tier needs a row in the table");

const std::vector<TierTraits> &histo::getTierTraits() {
  static const std::vector<TierTraits> table = [] {
    std::vector<TierTraits> rows;
    for (Tier tier : kTiers)
      rows.emplace_back(getModel(tier).getTraits()).name = stringifyTier(tier);
    return rows;
  }();
  return table;
}

const TierTraits &histo::getTraits(Tier tier) {
  return getTierTraits()[llvm::find(kTiers, tier) - kTiers];
}
