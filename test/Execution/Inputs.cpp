//===- Inputs.cpp - Samples that are hard to count ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include <random>

using namespace test;

std::vector<Number> test::getHardSamples(const Histogram &histogram) {
  Type type = histogram.type;
  Number lo = histogram.lo,
         hi = histogram.rule.empty() ? histogram.bins : histogram.hi;
  std::vector<Number> samples = {type.lowest(), type.highest(), 0, -0.0L};
  if (!type.isInteger())
    samples.insert(samples.end(), {NAN, INFINITY, -INFINITY});

  constexpr int64_t mostEdges = 500;
  std::mt19937_64 random(histogram.bins);
  std::uniform_real_distribution<double> share(-0.1, 1.1);
  for (int64_t i = 0; i <= std::min(histogram.bins, mostEdges); ++i) {
    // All the edges, or both ends and some between.
    int64_t edge = i;
    if (histogram.bins > mostEdges && i > 0)
      edge = i == 1 ? histogram.bins
                    : static_cast<int64_t>(random() % histogram.bins);
    bool isEven = histogram.edges.empty();
    Number at =
        isEven ? lo + (hi - lo) * edge / histogram.bins : histogram.edges[edge];
    for (int steps = -2; steps <= 2; ++steps)
      samples.push_back(type.neighbour(at, steps));
    samples.push_back(isEven ? lo + (hi - lo) * share(random)
                             : at * (1 + share(random)));
  }
  return samples;
}

std::vector<Number> test::getRandomIds(int64_t count, int64_t bins) {
  std::mt19937_64 random(count);
  std::vector<Number> ids;
  while (static_cast<int64_t>(ids.size()) < count) {
    bool isHot = random() % 4 == 0;
    int64_t id =
        isHot ? bins / 2 : static_cast<int64_t>(random() % (bins + 2)) - 1;
    ids.insert(ids.end(), random() % 8 ? 1 : random() % 40, id);
  }
  ids.resize(count);
  return ids;
}
