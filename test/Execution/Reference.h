//===- Reference.h - What the ops mean, written a second time -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TEST_EXECUTION_REFERENCE_H
#define HISTO_TEST_EXECUTION_REFERENCE_H

#include "Samples.h"

#include <map>
#include <optional>

namespace test {

/// The bins that are not zero.
using Counts = std::map<int64_t, int64_t>;

/// A named op, with all that decides its result.
struct Histogram {
  Type type;
  int64_t bins;
  /// A rule for even bins; empty for bincount and explicit edges.
  std::string rule = "";
  Number lo = 0, hi = 0;
  bool open = false;
  bool clamp = false;
  bool widenToF64 = false;

  Type edgeType = kF32;
  std::vector<Number> edges = {};

  /// Rounds the edges to their type, and sets the number of bins.
  void setEdges(Type newType, const std::vector<Number> &values);

  std::optional<int64_t> findBin(Number sample) const;
  Counts count(const std::vector<Number> &samples) const;
};

} // namespace test

#endif // HISTO_TEST_EXECUTION_REFERENCE_H
