//===- Tiers.h - Every tier, and what each can take -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TEST_EXECUTION_TIERS_H
#define HISTO_TEST_EXECUTION_TIERS_H

#include "Samples.h"

#include "llvm/ADT/STLExtras.h"

namespace test {

/// A test fits its op to each tier, so that it leaves none out.
struct Tier {
  /// As many bins as the tier holds, each with so many totals.
  int64_t fit(int64_t bins, int64_t totalsPerBin = 1) const {
    return std::min(bins, mostTotals / totalsPerBin);
  }
  /// The widest type of that kind that the tier takes.
  Type fit(Type type) const {
    return !takesOneNarrowInput || type.bits <= 16 ? type
           : type.kind == Type::Float              ? kF16
           : type.kind == Type::Signed             ? kI16
                                                   : kU16;
  }
  /// A limit on the totals is checked when the op is compiled.
  bool takesDynamicSizes() const { return mostTotals == INT64_MAX; }
  /// A size in a type, which is dynamic if it can be.
  std::string spell(int64_t size) const {
    return takesDynamicSizes() ? "?" : std::to_string(size);
  }

  std::string plan = "";
  std::string lacksLaunch = "";
  bool takesWeights = true;
  int64_t mostTotals = INT64_MAX;
  /// It then takes no mask and no batch either.
  bool takesOneNarrowInput = false;
};

/// One for each tier, and for each kind of memory that it counts in.
inline const std::vector<Tier> kTiers = {
    {"tier=register", "", true, /*mostTotals=*/64},
    {"tier=shared"},
    {"tier=values", "single_block", false, INT64_MAX,
     /*takesOneNarrowInput=*/true},
    {"tier=sliced", "single_block"},
    {"tier=packed,bits=4", "single_block", /*takesWeights=*/false},
    {"tier=partitioned", "plain", /*takesWeights=*/false},
    {"tier=global"},
    {"tier=private"},
    {"tier=cached,slots=64,spill=output"},
    {"tier=cached,slots=64,spill=private"}};

inline std::vector<Tier> getWeightedTiers() {
  std::vector<Tier> tiers;
  llvm::copy_if(kTiers, std::back_inserter(tiers),
                [](const Tier &tier) { return tier.takesWeights; });
  return tiers;
}

} // namespace test

#endif // HISTO_TEST_EXECUTION_TIERS_H
