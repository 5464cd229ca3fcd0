//===- Harness.h - Run IR on the device under test ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TEST_EXECUTION_HARNESS_H
#define HISTO_TEST_EXECUTION_HARNESS_H

#include "Reference.h"
#include "Simulator/Device.h"
#include "Tiers.h"
#include "histo/Compiler/Program.h"
#include "histo/Tools/Gpu.h"

#include <gtest/gtest.h>

#include <random>

namespace test {

/// The GPU, or null if the tests run on the CPU.
const mlir::histo::Gpu *getGpu();

/// Null unless the GPU is simulated.
simulator::Device *getSimulator();
int64_t countSimulatedAllocations();

/// The contents of an argument.
struct Data {
  Data(Type type, const std::vector<Number> &values)
      : Data(type, values, {static_cast<int64_t>(values.size())}) {}
  Data(Type type, const std::vector<Number> &values, mlir::histo::Shape shape)
      : type(type), bytes(encode(type, values)), shape(std::move(shape)) {}
  static Data scalar(Type type, Number value) { return {type, {value}, {}}; }
  /// An output in which every byte is `byte`.
  static Data filled(Type type, int64_t size, char byte);

  std::vector<Number> values() const { return decode(type, bytes); }
  Counts counts() const;

  Type type;
  std::string bytes;
  mlir::histo::Shape shape;
  mlir::histo::Shape strides;
  /// How many elements past a 16-byte boundary the array starts.
  int misalignment = 0;
  /// The elements that come before the first, where strides are negative.
  int64_t origin = 0;
};

/// What a call reported.
struct Outcome {
  HistoStatus status;
  std::string message;
  /// The last variant that was launched, and why the last other was not.
  std::string variant, skipped;
  int64_t scratchNeeded;
};

/// An array between guard bytes, in the memory of the device under test. The
/// guards are valid samples, so reading them shows in the counts.
class GuardedCopy {
public:
  GuardedCopy(const Data &data, bool onHost, HistoCall &call);

  void *get() {
    return (gpu ? static_cast<char *>(memory.get()) : bytes.data()) + start;
  }
  std::string read();

private:
  const mlir::histo::Gpu *gpu;
  HistoCall &call;
  size_t start;
  std::string bytes;
  mlir::histo::Gpu::Memory memory;
};

/// The simulator runs what this makes of each kernel.
using Edit = std::function<std::string(const std::string &)>;
inline std::string keepKernel(const std::string &kernel) { return kernel; }

/// For the device under test.
mlir::histo::CompileOptions
getOptions(const std::string &plan = "",
           std::optional<uint64_t> scratchLimit = std::nullopt,
           Edit editKernel = keepKernel);

class Function {
public:
  /// Fails the test if `source` does not compile, or gets a remark, unless the
  /// options take diagnostics.
  Function(const std::string &source, mlir::histo::CompileOptions options);
  explicit Function(const std::string &source, const std::string &plan = "",
                    std::optional<uint64_t> scratchLimit = std::nullopt,
                    Edit editKernel = keepKernel);

  /// The same on the CPU, whichever device is under test.
  static Function onCpu(const std::string &source);

  /// Runs the function on copies of `arguments` that lie between guard bytes,
  /// and copies the outputs back. A fault that a kernel found is the status,
  /// if the call has a status word.
  Outcome tryRun(std::vector<Data> &arguments, HistoCall call = {},
                 bool hasStatusWord = true) const;
  /// The last variant that a call with arrays of these shapes would launch.
  Outcome query(const std::vector<mlir::histo::Shape> &shapes) const;
  /// Fails the test unless the call succeeds. Returns the last argument.
  Data run(std::vector<Data> arguments) const;

  std::unique_ptr<mlir::histo::Program> program;

private:
  bool isOnCpu;
};

/// How a Histogram is written in IR.
struct Form {
  enum Bounds { Constant, Scalar, Array };

  Bounds bounds = Constant;
  bool dynamicBins = false;
  bool overwrite = true;
  Type countType = kI32;
  std::string plan = "";
  std::optional<uint64_t> scratchLimit = std::nullopt;
};

/// A named op, compiled once and checked on many inputs.
class NamedOp {
public:
  NamedOp(const Histogram &histogram, Form form = {});

  /// The arguments for `histogram`, which may differ in what is not constant.
  std::vector<Data> getArguments(Data samples) const;
  Counts count(Data samples) const;
  /// Expects the counts of the reference.
  void check(const std::vector<Number> &samples, int misalignment = 0) const;

  Histogram histogram;
  const Form form;
  const std::string source;
  const Function function;
};

/// Samples at, beside and between the edges, and every kind of outlier.
std::vector<Number> getHardSamples(const Histogram &histogram);

/// Ids in runs of random lengths, of which a few are out of range.
std::vector<Number> getRandomIds(int64_t count, int64_t bins);

/// Checks a plan on no input, on less than a tile, and on several tiles.
void checkPlan(const std::string &plan, Type type, int64_t bins, Type countType,
               bool overwrite = true);

/// A test of plans, which the CPU does not have.
class GpuTest : public testing::Test {
  void SetUp() override {
    if (!getGpu())
      GTEST_SKIP() << "needs a GPU or the simulator";
  }
};

class SimulatorTest : public testing::Test {
  void SetUp() override {
    if (!getSimulator())
      GTEST_SKIP() << "needs the simulator";
  }
};

} // namespace test

#endif // HISTO_TEST_EXECUTION_HARNESS_H
