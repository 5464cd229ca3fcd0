//===- Tiers.cpp - Every tier, and what each can take ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiers.h"

#include "llvm/ADT/STLExtras.h"

#include <map>

using namespace test;

const std::vector<Tier> &test::getTiers() {
  static const std::vector<Tier> tiers = [] {
    // With its default fields, a tier may not reach its hard paths on small
    // inputs.
    std::map<std::string, std::vector<std::string>> harder = {
        {"exchange", {",slots=32"}},
        {"packed", {",bits=4"}},
        {"cached", {",slots=64,spill=output", ",slots=64,spill=private"}}};
    const char *only = std::getenv("HISTO_TIER");
    std::vector<Tier> all;
    for (const auto &traits : mlir::histo::getTierTraits()) {
      if ((only && traits.name != only) ||
          traits.work != mlir::histo::Work::Histogram || traits.takesOnlyRows)
        continue;
      auto fields = harder.try_emplace(traits.name, 1, "").first;
      for (const std::string &field : fields->second)
        all.push_back({traits, "tier=" + traits.name + field});
    }
    return all;
  }();
  return tiers;
}

std::vector<Tier> test::getWeightedTiers() {
  std::vector<Tier> tiers;
  llvm::copy_if(getTiers(), std::back_inserter(tiers),
                [](const Tier &tier) { return tier.takesWeights; });
  return tiers;
}
