//===- Program.h - The C API, on any device ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_PROGRAM_H
#define HISTO_PYTHON_SRC_PROGRAM_H

#include "histo-c/Histo.h"

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace histo::python {

/// A GPU's ordinal, or this.
constexpr int kCpu = -1;

constexpr int64_t kScratchAlignment = 16;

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
  static CallWords of(const void *data, size_t bytes) {
    const auto *begin = static_cast<const int64_t *>(data);
    size_t count = bytes / sizeof(int64_t);
    return {begin, begin + count};
  }

  const int64_t *begin, *end;
};

struct Parameter {
  HistoType type;
  bool isScalar, isResult, isWritten;
  std::vector<int64_t> shape;
};

/// No descriptor whose pointers are null ends with this.
constexpr char kProducerMark = 'P';

struct Source {
  /// IR; or the bytes of a descriptor for each dimension; or those of one, its
  /// producer as a C string, and kProducerMark.
  std::string text;
  bool isDescribed;
};

/// Its methods throw: invalid_argument if the arguments are at fault.
class Program {
public:
  /// With `explain`, it compiles afresh and keeps the remarks.
  Program(const Source &source, int device, const std::string &function,
          const std::string &plan, bool explain);

  const char *getSource() const { return histoGetSource(program.get()); }
  std::vector<Parameter> getParameters() const;
  /// Every size of each result, given the words of the parameters before them.
  /// It needs the arrays only if the sizes depend on the data.
  std::vector<int64_t> getResultSizes(const std::vector<void *> &arrays,
                                      CallWords words, void *stream) const;
  bool sizesDependOnData() const {
    return histoSizesDependOnData(program.get());
  }
  /// The variants that a call would launch, a line each.
  std::string getPlan(CallWords words) const;

  /// `call` has the stream and other settings, but no memory. `allocate` gives
  /// device memory that lasts until the stream has used it.
  void run(const std::vector<void *> &arrays, CallWords words, HistoCall call,
           const std::function<void *(int64_t bytes)> &allocate) const;

  const int device;
  std::string remarks;

private:
  /// Arrays that are not given are null.
  std::vector<HistoArgument> bind(const std::vector<void *> &arrays,
                                  CallWords words) const;

  bool isDescribed;
  void *context = nullptr;
  std::unique_ptr<HistoProgram, decltype(&histoDestroy)> program;
};

/// The program for the bytes of some descriptors, from a bounded cache.
std::shared_ptr<const Program> findProgram(std::string_view kind, int device);

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_PROGRAM_H
