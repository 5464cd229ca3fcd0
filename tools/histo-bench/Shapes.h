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

/// Data that is drawn from several sources, in the ways that real data is
/// uneven.
struct Mixture {
  /// One source takes `share` of the samples from `size` bins. Those are
  /// `stride` apart, or scattered if that is 0, and are taken in turn or at
  /// random.
  struct Source {
    double share;
    int64_t size, stride;
    bool takesTurns;
  };
  static constexpr int kSources = 3;

  Source sources[kSources];
  /// Each draw is repeated so many times.
  int64_t run;
  /// After so many samples, every bin moves on by `drift`.
  int64_t epoch, drift;
  /// Each row of `rowLength` samples ends in padding, which is one bin. On
  /// average, that is this share of it.
  int64_t rowLength;
  double padding;
};

Mixture drawMixture(int64_t seed, int64_t bins);

/// The explicit edges of a job, before they are rounded to its type.
std::vector<double> getEdges(const Job &job);

struct Collisions {
  /// Bins that have as few slots between them as they can.
  std::vector<int64_t> victims;
  /// Other bins, which take every slot that a victim probes.
  std::vector<int64_t> claimers;
};

Collisions findCollisions(int64_t bins, size_t victims, const Aim &aim);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_SHAPES_H
