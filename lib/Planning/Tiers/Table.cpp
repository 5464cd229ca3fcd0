//===- Table.cpp - The model of each tier ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Cached.h"
#include "Planning/Tiers/Exchange.h"
#include "Planning/Tiers/Global.h"
#include "Planning/Tiers/Packed.h"
#include "Planning/Tiers/Partitioned.h"
#include "Planning/Tiers/Rows.h"
#include "Planning/Tiers/Select.h"
#include "Planning/Tiers/Shared.h"
#include "Planning/Tiers/Sliced.h"
#include "Planning/Tiers/Sort.h"
#include "Planning/Tiers/Values.h"

using namespace mlir;
using namespace mlir::histo;

ArrayRef<Tier> histo::getTiers() {
#define TIER_VALUE(Name, word) Tier::Name,
  static constexpr Tier tiers[] = {HISTO_FOR_EACH_TIER(TIER_VALUE)};
  return tiers;
}

const TierModel &histo::getModel(Tier tier) {
  switch (tier) {
#define MODEL_CASE(Name, word)                                                 \
  case Tier::Name: {                                                           \
    static const Name##Model model;                                            \
    return model;                                                              \
  }
    HISTO_FOR_EACH_TIER(MODEL_CASE)
  }
  llvm_unreachable("unknown tier");
}

const std::vector<TierTraits> &histo::getTierTraits() {
  static const std::vector<TierTraits> table = [] {
    std::vector<TierTraits> rows;
    for (Tier tier : getTiers())
      rows.emplace_back(getModel(tier).getTraits()).name =
          field::kTier.print(tier);
    return rows;
  }();
  return table;
}

const TierTraits &histo::getTraits(Tier tier) {
  return getTierTraits()[llvm::to_underlying(tier)];
}

bool histo::isTierOf(Operation *op, Tier tier) {
  const TierTraits &traits = getTraits(tier);
  if (!traits.takesOnlyRows)
    return traits.work == getWork(op);
  auto histogram = dyn_cast<GenericOp>(op);
  return isa<SegmentOp>(op) ||
         (histogram && histogram.getGroups().size() == 1 &&
          histogram.getOutputGroups().front().numRowDims != 0);
}

bool histo::canFollow(Operation *op, Tier tier, Variant forced) {
  return isTierOf(op, tier) &&
         std::exchange(forced.tier, tier).value_or(tier) == tier &&
         !llvm::errorToBool(forced.verify());
}
