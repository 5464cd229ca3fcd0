//===- Program.h - The C API, on any device ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_PROGRAM_H
#define HISTO_PYTHON_SRC_PROGRAM_H

#include "histo/Builder/Request.h"

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace histo::python {

/// A GPU's ordinal, or this.
constexpr int kCpu = -1;

/// What becomes of a fault that only a GPU can see, such as edges that
/// decrease. A CPU always fails the call.
enum class Faults : uint8_t {
  /// The host has checked the operands, or will. This spares a launch.
  Ignored,
  /// The results that it touches are marked.
  Marked,
  /// The same, also for a `cf.assert`, which takes a status word.
  MarkedWithAssertions,
  /// The call waits for the stream, and fails.
  Raised
};

/// Whether launches on this stream only go into a CUDA graph.
bool isCapturing(void *stream);

/// It holds the compiler's diagnostics.
struct CompileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Python sees a MemoryError.
struct OutOfMemory : std::bad_alloc {
  const char *what() const noexcept override {
    return "there is no memory for a temporary array";
  }
};

/// What a call passes besides addresses: a word for each scalar, and for each
/// array its sizes and then its strides, in the order of the parameters.
struct CallWords {
  const int64_t *begin, *end;
};

/// Its methods throw: invalid_argument if the arguments are at fault.
class Program {
public:
  struct Options {
    int device;
    std::string function, plan;
    /// The default if 0.
    uint64_t scratchLimit;
    /// Whether to compile afresh, and keep the remarks.
    bool explain = false;
    /// Whether a call on small arrays is sure to be short.
    bool scalesWithArrays = false;
  };

  Program(const std::string &source, Options options);
  Program(const mlir::histo::Request &request, const mlir::histo::Forms &forms,
          Options options);

  const char *getSource() const { return histoGetSource(program.get()); }
  std::vector<HistoParameter> getParameters() const;
  /// Every size of each result, given the words of the parameters before them.
  /// It needs the arrays only if the sizes depend on the data.
  std::vector<int64_t> getResultSizes(const std::vector<void *> &arrays,
                                      CallWords words, void *stream) const;
  bool sizesDependOnData() const {
    return histoSizesDependOnData(program.get());
  }
  /// What a call would launch, and the scratch memory that it would take.
  HistoQuery query(CallWords words) const;

  /// `call` has the stream and other settings, but no memory. `allocate` gives
  /// device memory that lasts until the stream has used it.
  void run(const std::vector<void *> &arrays, CallWords words, HistoCall &call,
           Faults faults,
           const std::function<void *(int64_t bytes)> &allocate) const;

  const Options options;
  std::string remarks;

private:
  void compile(
      const std::function<HistoStatus(HistoOptions &, HistoProgram **)> &make);
  /// Arrays that are not given are null.
  std::vector<HistoArgument> bind(const std::vector<void *> &arrays,
                                  CallWords words) const;

  void *context = nullptr;
  std::unique_ptr<HistoProgram, decltype(&histoDestroy)> program{nullptr,
                                                                 histoDestroy};
};

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_PROGRAM_H
