//===- Dice.h - Random choices for a seed -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_DICE_H
#define HISTO_TOOLS_HISTO_BENCH_DICE_H

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>

namespace bench {

/// It does not use the library's distributions, so that a seed means the same
/// everywhere.
class Dice {
public:
  explicit Dice(int64_t seed) : random(seed) {}

  bool oneIn(int cases) { return random() % cases == 0; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  }
  /// Each order of magnitude is as likely as another, and a third of the
  /// numbers are powers of two.
  int64_t between(int64_t least, int64_t most) {
    double share = static_cast<double>(random() >> 11) * 0x1p-53;
    double bits = std::log2(least) * (1 - share) + std::log2(most) * share;
    return std::clamp<int64_t>(
        std::llround(std::exp2(oneIn(3) ? std::round(bits) : bits)), least,
        most);
  }

private:
  std::mt19937_64 random;
};

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_DICE_H
