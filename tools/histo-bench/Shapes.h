//===- Shapes.h - Tables behind the harder shapes ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_SHAPES_H
#define HISTO_TOOLS_HISTO_BENCH_SHAPES_H

#include "Case.h"

namespace bench {

/// The cache that the hostile shapes are aimed at.
struct Aim {
  int64_t slots = 16384;
  int64_t probes = 1;
  /// The samples that each block reads.
  int64_t stretch = INT64_MAX;
};

/// Running sums of random probabilities whose entropy is `share` of the most.
const std::vector<double> &getCumulativeProbabilities(int64_t bins,
                                                      double share);

struct Collisions {
  /// Bins that have as few slots between them as they can.
  std::vector<int64_t> victims;
  /// Other bins, which take every slot that a victim probes.
  std::vector<int64_t> claimers;
};

Collisions findCollisions(int64_t bins, size_t victims, const Aim &aim);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_SHAPES_H
