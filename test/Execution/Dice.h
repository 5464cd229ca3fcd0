//===- Dice.h - Random choices for differential tests -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TEST_EXECUTION_DICE_H
#define HISTO_TEST_EXECUTION_DICE_H

#include "Harness.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

namespace test {

class Dice {
public:
  explicit Dice(uint64_t seed) : random(seed) {}

  int64_t below(int64_t end) { return random() % end; }
  bool oneIn(int64_t cases) { return below(cases) == 0; }
  template <typename T>
  T among(const std::vector<T> &choices) {
    return choices[below(choices.size())];
  }
  /// At or beside a multiple of a power of two, where tiles and tiers end.
  int64_t nearBoundary(int64_t most) {
    int64_t size = int64_t{1} << below(llvm::Log2_64(most) + 1);
    size *= among<int64_t>({1, 1, 3, 7});
    return std::clamp<int64_t>(size + below(3) - 1, 0, most);
  }

private:
  std::mt19937_64 random;
};

/// The first `count`, unless $HISTO_SEEDS says otherwise.
inline auto getSeeds(uint64_t count) {
  uint64_t first = 0;
  if (const char *seeds = std::getenv("HISTO_SEEDS")) {
    auto [before, after] = llvm::StringRef(seeds).split(',');
    EXPECT_TRUE(llvm::to_integer(before, first) &&
                llvm::to_integer(after, count))
        << "HISTO_SEEDS must be FIRST,COUNT";
  }
  return llvm::seq(first, first + count);
}

/// The clause that forces a plan by its short name, unless that is empty.
inline std::string getPlanClause(const std::string &plan) {
  return plan.empty() ? "" : "plan " + plan;
}

/// The start of the variant that ran: its tier, and its mapping if it has one.
inline std::string getTierAndMapping(const Outcome &outcome) {
  return llvm::StringRef(outcome.variant).split(",launch").first.str();
}

} // namespace test

#endif // HISTO_TEST_EXECUTION_DICE_H
