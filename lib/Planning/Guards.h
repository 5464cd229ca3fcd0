//===- Guards.h - The sizes that a variant is for ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_GUARDS_H
#define HISTO_LIB_PLANNING_GUARDS_H

#include "Planning/Size.h"
#include "histo/Planning/Variant.h"

namespace mlir::histo {

/// A field that bounds a size. The planner decides it if that size is static,
/// and otherwise the host code of each call does.
struct Guard {
  bool isLowerBound() const { return field.name.starts_with("min_"); }

  FieldInfo field;
  std::optional<int64_t> Variant::*limit;
  Size size;
  /// The size in words.
  StringLiteral what;
};

inline ArrayRef<Guard> getGuards() {
  static const Size samples(Size::Unknown::Samples),
      bins(Size::Unknown::AllBins), entries(Size::Unknown::Entries),
      perBin = samples / bins.max(1), points = samples * entries,
      results = bins * entries;
  using V = Variant;
  static const Guard guards[] = {
      {{"max_samples"}, &V::maxSamples, samples, "samples"},
      {{"min_samples"}, &V::minSamples, samples, "samples"},
      {{"max_bins"}, &V::maxBins, bins, "bins"},
      {{"min_bins"}, &V::minBins, bins, "bins"},
      {{"max_samples_per_bin"},
       &V::maxSamplesPerBin,
       perBin,
       "samples for each bin"},
      {{"min_samples_per_bin"},
       &V::minSamplesPerBin,
       perBin,
       "samples for each bin"},
      {{"max_points"}, &V::maxPoints, points, "samples in all"},
      {{"min_points"}, &V::minPoints, points, "samples in all"},
      {{"max_entries"}, &V::maxEntries, entries, "entries"},
      {{"min_entries"}, &V::minEntries, entries, "entries"},
      {{"max_results"}, &V::maxResults, results, "results in all"},
      {{"min_results"}, &V::minResults, results, "results in all"}};
  return guards;
}

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_GUARDS_H
