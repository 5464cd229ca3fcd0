//===- TierTraits.h - What each tier can take -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PLANNING_TIERTRAITS_H
#define HISTO_PLANNING_TIERTRAITS_H

#include "histo-c/Runtime.h"

#include <string>
#include <vector>

namespace mlir::histo {

/// What an op computes.
enum class Work { Histogram, Scan, Sort, Quantile };

/// The part of a tier's model that programs with no MLIR can read.
struct TierTraits {
  /// How `histo-bench --tune` measures the tier's cost.
  struct Sweep {
    /// Where the tier would be used: the bins of a histogram of ids, or else
    /// the samples in all.
    int64_t size = 0;
    /// Whether its time grows with the bins other than by slices.
    bool isUnsliced = false;
    /// The fields to try, as `--plan` spells them. Empty if it has no cost.
    std::vector<std::string> choices;
    /// Whether a tuning may lack its cost, as older files do.
    bool mayBeMissing = false;
  };

  std::string name;
  Work work = Work::Histogram;
  /// Whether it needs a histogram whose bins each hold a row.
  bool takesOnlyRows = false;
  bool takesWeights = true;
  /// One input of up to 16 bits, and so no mask and no batch.
  bool takesOneNarrowInput = false;
  /// A tier with a limit needs static sizes.
  int64_t mostTotals = INT64_MAX;
  /// The launch that it cannot have, if any, and the error for asking.
  std::string lacksLaunch, whyLacksLaunch;
  Sweep sweep;
};

/// One for each tier.
HISTO_EXPORT const std::vector<TierTraits> &getTierTraits();

} // namespace mlir::histo

#endif // HISTO_PLANNING_TIERTRAITS_H
