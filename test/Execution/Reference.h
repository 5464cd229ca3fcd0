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
  /// A rule for even bins, or empty for bincount.
  std::string rule = "";
  Number lo = 0, hi = 0;
  bool open = false;
  bool clamp = false;
  bool widenToF64 = false;

  std::optional<int64_t> findBin(Number sample) const;
  Counts count(const std::vector<Number> &samples) const;
};

} // namespace test

#endif // HISTO_TEST_EXECUTION_REFERENCE_H
