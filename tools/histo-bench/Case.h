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

enum class SampleType { U8, I32, I64, BF16, F32, F64 };

/// How a sample becomes a bin: as an id, by a rule for even bins, or by
/// explicit edges. `NonZero` has one bin.
enum class Binning { Id, Edges, Histc, Range, NonZero };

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
  Mixture,
};

/// The range of float samples.
constexpr double kLo = -4, kHi = 4;

/// Images have this many channels, and a histogram for each but the last.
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
  Shape shape = Shape::Uniform;
  /// Which mixture it is.
  int64_t seed = 0;
  /// Whether the program learns the number of bins only when it is called.
  bool hasDynamicBins = false;

  Form form = Form::Plain;
  /// For a batch: the columns of the matrix, and the axis that is counted over.
  int64_t columns = 0, axis = 0;
  /// Arrays of f32 or f64, each with an output of `countBytes`. A batch has a
  /// weight for each row.
  int64_t weights = 0;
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
    return isBatched() ? elements / columns : elements;
  }
  constexpr double getLo() const { return form == Form::Magnitudes ? 0 : kLo; }

  constexpr bool isListOfIds() const {
    return binning == Binning::Id && form == Form::Plain && !isBatched() &&
           !isImage();
  }
  constexpr bool isImage() const { return width != 0; }
  constexpr int64_t getLanes() const { return isImage() ? kLanes : 1; }
  constexpr int64_t getOutputs() const {
    return isImage() ? kActiveLanes : std::max<int64_t>(weights, 1);
  }
  constexpr int64_t getRows() const { return elements / kLanes / pitch; }
};

struct Case {
  std::string name;
  Job job;
  /// Whether calls are replayed from a graph, which leaves out the host's time.
  bool fromGraph = false;
  /// The SMs that a kernel on another stream holds meanwhile, in percent.
  int heldPercentage = 0;
};

struct Suite {
  std::string name;
  std::vector<Case> cases;
};

/// `mixtures` is the number of seeds that the suite of that name tries.
std::vector<Suite> getSuites(int64_t mixtures);

const char *getName(SampleType type);
const char *getName(Shape shape);
/// With its seed, if it is a mixture.
std::string getShapeName(const Job &job);

inline int64_t getSampleBytes(const Job &job) {
  constexpr int64_t bytes[] = {1, 4, 8, 2, 4, 8};
  return bytes[static_cast<int>(job.type)];
}

/// Of the samples and the weights.
inline int64_t getInputBytes(const Job &job) {
  return job.elements * getSampleBytes(job) +
         job.weights * job.getWeightsEach() * job.countBytes;
}

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_CASE_H
