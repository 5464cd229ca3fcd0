//===- QuantilePeers.h - Quantiles by sorting -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_QUANTILEPEERS_H
#define HISTO_TOOLS_HISTO_BENCH_QUANTILEPEERS_H

#include "Device.h"

namespace bench {

enum class Spread { Normal, Uniform, Const, Tied, Rounded, Narrow };

/// `linear` quantiles of a matrix of bf16, f32 or f64, at evenly spaced
/// fractions.
struct QuantileJob {
  int64_t getSampleBytes() const {
    return type == SampleType::BF16 ? 2 : type == SampleType::F32 ? 4 : 8;
  }
  double getFraction(int number) const {
    return fractions == 1 ? onlyFraction : (number + 1.0) / (fractions + 1);
  }

  int entries, length, fractions = 1;
  Spread spread = Spread::Normal;
  SampleType type = SampleType::F32;
  /// Whether the entries are the columns.
  bool hasColumns = false;
  double onlyFraction = 0.99;
  /// If not 0, the one entry has so many bins, whose ids have that shape.
  int bins = 0;
  Shape shape = Shape::Uniform;
};

/// With `asRows`, each entry is contiguous whatever the job says.
Memory makeSamples(const QuantileJob &job, bool asRows);

/// CUB sorts the samples of each entry, which are rows; or those of each bin,
/// first by value and then by their i32 `ids`, which it leaves in `sortedIds`.
Work prepareCubSort(const QuantileJob &job, const Memory &samples,
                    const Memory &ids, const Memory &sorted,
                    const Memory &sortedIds);

/// Whether `found` has the bits that NumPy's arithmetic makes of those.
bool areQuantiles(const QuantileJob &job, const Memory &fractions,
                  const Memory &found, const Memory &sorted,
                  const Memory &sortedIds);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_QUANTILEPEERS_H
