//===- Case.h - One cell of a benchmark -----------------------------------===//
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

enum class SampleType { U8, I32, F32 };

/// How a sample becomes a bin. All but the first are rules for even bins.
enum class Binning { Id, Edges, Histc, Scale };

/// How samples spread over the bins; docs/performance.md defines them.
enum class Shape { Uniform, Const, Normal, Zipf, Hot10, Hot40, Hot90, Sorted };

/// The range of float samples.
constexpr double kLo = -4, kHi = 4;

/// What is counted. It can be passed to a kernel.
struct Job {
  SampleType type;
  Binning binning;
  int64_t bins;
  int64_t elements;
  int64_t countBytes = 4;
  Shape shape = Shape::Uniform;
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
    break;
  }
  return body(float{});
}

inline int64_t getInputBytes(const Job &job) {
  return job.elements *
         withSampleType(job.type, [](auto sample) { return sizeof(sample); });
}

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_CASE_H
