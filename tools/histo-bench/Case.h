//===- Case.h - What histo-bench measures -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_CASE_H
#define HISTO_TOOLS_HISTO_BENCH_CASE_H

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace bench {

enum class SampleType { U8, U16, I32, I64, BF16, F32, F64 };

/// How a sample becomes a bin: as an id, by a rule for even bins, or by
/// explicit edges. `NonZero` has one bin.
enum class Binning { Id, Exact, Edges, Histc, Scale, Range, NonZero };

/// How explicit edges are spaced. `Sampled` ones are drawn at random, as
/// quantiles are, and `Unbounded` ones are even but for two infinite ends.
enum class Spacing { Sinh, Even, Jittered, Log, Signed, Sampled, Unbounded };

/// What is binned: the samples, their absolute values, or a label from each
/// half of them.
enum class Form { Plain, Magnitudes, Pairs };

/// What the IR has: histo's op, or something that is raised to it.
enum class Spelling { Op, Scatter, Loop };

constexpr int64_t kClasses = 21;

/// How samples spread over the bins; docs/performance.md defines them.
enum class Shape {
  Uniform,
  Const,
  Normal,
  Zipf,
  Hot90,
  Sorted,
  Entropy75,
  Entropy50,
  Entropy25,
  Phases,
  Strided,
  Sawtooth,
  StaleResident,
  HashSynonym,
  Poison,
  Halfway,
  Misleading,
  Hot10,
  Hot40,
  Tokens,
  Cycle3,
  Every32nd,
  NearlySorted,
  Mixture,
};

/// The range of float samples.
constexpr double kLo = -4, kHi = 4;

/// An RGBA image has this many channels, and a histogram for each but the last.
constexpr int kLanes = 4, kActiveLanes = 3;

/// What is counted. It can be passed to a kernel.
struct Job {
  SampleType type;
  Binning binning;
  /// Of each histogram.
  int64_t bins;
  int64_t elements;
  int64_t countBytes = 4;
  /// For an image: the pixels of a row, and those from one row to the next.
  int64_t width = 0, pitch = 0;
  /// The elements of a pixel, and those of them that have a histogram. Other
  /// jobs count only the first, so the lanes are a stride.
  int64_t lanes = 1, activeLanes = 1;
  Shape shape = Shape::Uniform;
  /// Which mixture it is, or which combination.
  int64_t seed = 0;
  /// Whether the program learns the number of bins only when it is called.
  bool hasDynamicBins = false;

  /// The range of integer samples that are not ids: its start, and its length.
  int64_t origin = 0, span = 0;
  bool hasStaticBounds = false;
  /// Whether a sample at the upper bound is dropped, as CUB drops it.
  bool isOpen = false;
  Spacing spacing = Spacing::Sinh;

  Form form = Form::Plain;
  /// For a batch: the columns of the matrix, and the axis that is counted over.
  int64_t columns = 0, axis = 0;
  /// Arrays of f32 or f64, each with an output of `countBytes`. Two are those
  /// of a gradient histogram, and have a weight for each row.
  int64_t weights = 0;
  bool isMasked = false;
  bool isDeterministic = false;
  Spelling spelling = Spelling::Op;

  constexpr bool isBatched() const { return columns != 0; }
  constexpr int64_t getEntries() const {
    if (!isBatched())
      return 1;
    return axis == 0 ? columns : elements / columns;
  }
  /// The elements of an output.
  constexpr int64_t getKeys() const { return getEntries() * bins; }
  constexpr int64_t getWeightsEach() const {
    return elements / (weights == 2 ? columns : lanes);
  }
  constexpr double getLo() const { return form == Form::Magnitudes ? 0 : kLo; }
  constexpr bool hasIntegers() const { return type <= SampleType::I64; }

  constexpr bool isListOfIds() const {
    return binning == Binning::Id && form == Form::Plain && !isBatched() &&
           lanes == 1 && !isMasked;
  }
  constexpr bool isImage() const { return width != 0; }
  constexpr int64_t getOutputs() const {
    return isImage() ? activeLanes : std::max<int64_t>(weights, 1);
  }
  constexpr int64_t getRows() const { return elements / lanes / pitch; }
};

struct Case {
  std::string name;
  Job job;
  /// Whether calls are replayed from a graph, which leaves out the host's time.
  bool fromGraph = false;
  /// The SMs that a kernel on another stream holds meanwhile, in percent.
  int heldPercentage = 0;
  /// Whether histo is called as CUB is, through histo::DeviceHistogram.
  bool isThroughCub = false;
  /// Whether its yardstick is timed too: the slower of its floor, and of
  /// `getPlainIds`.
  bool hasYardstick = false;
};

struct Suite {
  std::string name;
  std::vector<Case> cases;
};

/// The seeds that the suites `mixtures` and `combinations` try.
struct Seeds {
  int64_t first, mixtures, combinations;
};
std::vector<Suite> getSuites(const Seeds &seeds);

/// A random op.
Case drawCombination(int64_t seed);
/// As many i32 ids as the job counts, with its weights, in as many totals.
Job getPlainIds(const Job &job);

const char *getName(SampleType type);
const char *getName(Shape shape);
const char *getName(Binning binning);
const char *getName(Spacing spacing);
/// With its seed, if it is a mixture.
std::string getShapeName(const Job &job);

inline int64_t getSampleBytes(const Job &job) {
  constexpr int64_t bytes[] = {1, 2, 4, 8, 2, 4, 8};
  return bytes[static_cast<int>(job.type)];
}

/// Of the samples, the weights and the mask.
inline int64_t getInputBytes(const Job &job) {
  return job.elements * getSampleBytes(job) +
         job.weights * job.getWeightsEach() * job.countBytes +
         (job.isMasked ? job.elements / job.lanes : 0);
}

inline int64_t getOutputBytes(const Job &job) {
  return job.getOutputs() * job.getKeys() * job.countBytes;
}

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_CASE_H
