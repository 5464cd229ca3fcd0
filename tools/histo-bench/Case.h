//===- Case.h - What histo-bench measures -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_CASE_H
#define HISTO_TOOLS_HISTO_BENCH_CASE_H

#include <cstdint>
#include <string>
#include <vector>

namespace bench {

enum class SampleType { U8, I32, F32, F64 };

/// How a sample becomes a bin: as an id, by a rule for even bins, or by
/// explicit edges.
enum class Binning { Id, Edges, Histc, Range };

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
  Hot10,
  Hot40,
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

  constexpr bool isImage() const { return width != 0; }
  constexpr int64_t getLanes() const { return isImage() ? kLanes : 1; }
  constexpr int64_t getOutputs() const { return isImage() ? kActiveLanes : 1; }
  constexpr int64_t getRows() const { return elements / kLanes / pitch; }
};

struct Case {
  std::string name;
  Job job;
  /// Whether calls are replayed from a graph, which leaves out the host's time.
  bool fromGraph = false;
};

struct Suite {
  std::string name;
  std::vector<Case> cases;
};

std::vector<Suite> getSuites();

const char *getName(SampleType type);
const char *getName(Shape shape);

/// Calls `body` with a value of the C++ type of the samples.
template <typename Body>
auto withSampleType(SampleType type, Body body) {
  switch (type) {
  case SampleType::U8:
    return body(uint8_t{});
  case SampleType::I32:
    return body(int32_t{});
  case SampleType::F32:
    return body(float{});
  case SampleType::F64:
    break;
  }
  return body(double{});
}

inline int64_t getSampleBytes(const Job &job) {
  return withSampleType(job.type, [](auto sample) { return sizeof(sample); });
}

inline int64_t getInputBytes(const Job &job) {
  return job.elements * getSampleBytes(job);
}

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_CASE_H
