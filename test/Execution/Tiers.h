//===- Tiers.h - Every tier, and what each can take -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TEST_EXECUTION_TIERS_H
#define HISTO_TEST_EXECUTION_TIERS_H

#include "Samples.h"

#include "histo/Planning/TierTraits.h"

namespace test {

/// A test fits its op to each tier, so that it leaves none out.
struct Tier : mlir::histo::TierTraits {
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
};

/// One for each row of the planner's table, and for each kind of memory that
/// the tier counts in. $HISTO_TIER keeps only the one that it names.
const std::vector<Tier> &getTiers();
std::vector<Tier> getWeightedTiers();

/// Takes any op.
inline Tier getPlan(std::string plan) { return {{}, std::move(plan)}; }

} // namespace test

#endif // HISTO_TEST_EXECUTION_TIERS_H
