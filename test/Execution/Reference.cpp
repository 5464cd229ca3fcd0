//===- Reference.cpp - What the ops mean, written a second time -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Reference.h"

#include <algorithm>
#include <cmath>

using namespace test;

/// For edges that are computed in `Edge`, and compared in `Real`.
template <typename Edge, typename Real>
static int64_t searchEvenEdges(const Histogram &histogram, Real x) {
  auto start = static_cast<Edge>(histogram.lo);
  Edge step = (static_cast<Edge>(histogram.hi) - start) /
              static_cast<Edge>(histogram.bins);
  int64_t last = histogram.bins - 1,
          first = x == static_cast<Real>(histogram.hi) ? last : 0;
  while (first < last) {
    int64_t middle = (first + last + 1) / 2;
    if (static_cast<Real>(static_cast<Edge>(middle) * step + start) <= x)
      first = middle;
    else
      last = middle - 1;
  }
  return first;
}

template <typename Real>
static int64_t applyFloatRule(const Histogram &histogram, Real x) {
  if (histogram.rule == "edges")
    return searchEvenEdges<double>(histogram, x);
  if (histogram.rule == "narrow_edges")
    return searchEvenEdges<float>(histogram, x);
  int64_t last = histogram.bins - 1;
  auto lo = static_cast<Real>(histogram.lo),
       hi = static_cast<Real>(histogram.hi);
  auto n = static_cast<Real>(histogram.bins);
  Real position = histogram.rule == "histc" ? (x - lo) * n / (hi - lo)
                                            : (x - lo) * (n / (hi - lo));
  if (std::isnan(position))
    return 0;
  return position >= n ? last : std::min(static_cast<int64_t>(position), last);
}

static int64_t applyExactRule(const Histogram &histogram, __int128 x) {
  auto lo = static_cast<__int128>(histogram.lo);
  auto hi = static_cast<__int128>(histogram.hi);
  return std::min(static_cast<int64_t>((x - lo) * histogram.bins / (hi - lo)),
                  histogram.bins - 1);
}

template <typename Value, typename Rule>
static std::optional<int64_t> findInRange(const Histogram &histogram,
                                          Number sample, Rule rule) {
  auto x = static_cast<Value>(sample), hi = static_cast<Value>(histogram.hi);
  bool below = x < static_cast<Value>(histogram.lo);
  bool above = histogram.open ? x >= hi : x > hi;
  if (!below && !above)
    return rule(histogram, x);
  if (!histogram.clamp)
    return std::nullopt;
  return below ? 0 : histogram.bins - 1;
}

static int64_t searchEdges(const Histogram &histogram, Number x) {
  const std::vector<Number> &edges = histogram.edges;
  return std::upper_bound(edges.begin(), edges.end() - 1, x) - edges.begin() -
         1;
}

void Histogram::setEdges(Type newType, const std::vector<Number> &values) {
  edgeType = newType;
  edges = decode(edgeType, encode(edgeType, values));
  bins = static_cast<int64_t>(edges.size()) - 1;
  lo = edges.front();
  hi = edges.back();
}

std::optional<int64_t> Histogram::findBin(Number sample) const {
  if (std::isnan(sample))
    return std::nullopt;
  if (!edges.empty())
    return findInRange<Number>(*this, sample, searchEdges);
  if (rule.empty())
    return sample >= 0 && sample < bins
               ? std::optional(static_cast<int64_t>(sample))
               : std::nullopt;
  if (rule == "exact")
    return findInRange<__int128>(*this, sample, applyExactRule);
  if (widenToF64 || type.isInteger() || type.bits == 64)
    return findInRange<double>(*this, sample, applyFloatRule<double>);
  return findInRange<float>(*this, sample, applyFloatRule<float>);
}

Counts Histogram::count(const std::vector<Number> &samples) const {
  Counts counts;
  for (Number sample : samples)
    if (std::optional<int64_t> bin = findBin(type.round(sample)))
      ++counts[*bin];
  return counts;
}
