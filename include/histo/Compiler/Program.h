//===- Program.h - Compile a function and call it -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_COMPILER_PROGRAM_H
#define HISTO_COMPILER_PROGRAM_H

// This header needs no LLVM, whose symbols the library keeps to itself.

#include "histo-c/Histo.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace mlir::histo {

/// The IR of a program.
struct Source {
  /// The IR itself or, with `build`, bytes that tell it from all other IR.
  std::string text;
  /// Optional. Fills an empty module, or gives false after a diagnostic.
  std::function<bool(ModuleOp)> build = nullptr;
};

struct CompileOptions {
  enum class Severity { Error, Remark };

  /// What diagnostics call the source.
  std::string sourceName = "<source>";
  /// The GPU to compile for, such as "sm_90"; empty for the CPU.
  std::string chip;
  /// Fields of the plan to force, such as "tier=global".
  std::string plan;
  /// The most bytes of scratch memory that a call may take; 256 MiB if empty.
  std::optional<uint64_t> scratchLimit;
  /// The path of a file that histo-bench --tune wrote, if any.
  std::string tuning;
  /// The function to compile; may be empty if only one is public.
  std::string function;
  /// Whether to raise scatters to histograms first.
  bool raise = false;
  /// Where a Program keeps its code for later processes, if anywhere.
  std::string cacheDirectory;
  /// Whether to give the reason for each choice in a remark.
  bool explain = false;
  /// Receives whole lines. A Program keeps it for kernels it compiles later.
  std::function<void(Severity, const std::string &)> diagnose;
  /// For simulators. If set, a Program gives the driver what this makes of a
  /// kernel's IR, as histo-to-gpu left it, in place of PTX.
  std::function<std::string(const std::string &)> translateKernel;
  /// With `raise`, options of histo-raise: "reassociate,distinct-arguments".
  std::string raiseOptions = {};
};

struct HISTO_EXPORT ElementType {
  enum Kind { Bool, Signed, Unsigned, Float, BFloat };

  /// The name that IR has for it, such as "ui8".
  std::string str() const;
  bool operator==(const ElementType &other) const {
    return kind == other.kind && bytes == other.bytes;
  }

  Kind kind;
  int64_t bytes;
};

using Shape = std::vector<int64_t>;

/// An argument that a compiled function takes. Its results have become
/// arguments too.
struct HISTO_EXPORT Parameter {
  static constexpr int64_t kDynamic = INT64_MIN;

  /// Whether an array of this shape can be passed.
  bool accepts(const Shape &actual) const;
  /// The type as IR has it, such as "?x4xui8".
  std::string str() const;

  ElementType type;
  bool isScalar = false;
  Shape shape;
  /// In elements. If empty, the array must be contiguous.
  Shape strides;
  int64_t offset = 0;
  /// A result that the function overwrites. These come last.
  bool isAllocatedResult = false;
};

/// An array in the memory of the program's device, or a scalar on the host.
struct Argument {
  HistoArgument view() const {
    bool isValid = strides.empty() || strides.size() == shape.size();
    return {data, isValid ? static_cast<int32_t>(shape.size()) : -1,
            shape.data(), strides.empty() ? nullptr : strides.data()};
  }
  void *data = nullptr;
  Shape shape = {};
  /// In elements; empty if the array is contiguous.
  Shape strides = {};
};

/// A function compiled in this process. It compiles each kernel when a call
/// first needs it, and may be called from several threads at once.
class HISTO_EXPORT Program {
public:
  /// Returns null after an error.
  static std::unique_ptr<Program> compile(const Source &source,
                                          const CompileOptions &options);
  static std::unique_ptr<Program> compile(const std::string &text,
                                          const CompileOptions &options) {
    return compile(Source{text}, options);
  }
  /// A graph that holds its kernels must not be launched afterwards.
  ~Program();

  const std::vector<Parameter> &getParameters() const;
  /// The positions of the parameters that hold the function's results, in
  /// order, and then of the others that it writes.
  const std::vector<size_t> &getOutputs() const;

  /// Whether the same arguments always give the same bits.
  bool isDeterministic() const;
  /// Whether a CUDA graph holds any of its kernels.
  bool isInGraph() const;

  /// Whether a kernel may set a call's status word.
  bool mayFaultOnDevice() const;

  /// Whether finding the shapes of the results reads the arrays.
  bool sizesDependOnData() const;

  /// The shapes of the allocated results, given the arguments before them. If
  /// they depend on the data, this runs kernels and waits for the call's
  /// stream.
  std::vector<Shape> getResultShapes(const HistoArgument *inputs, size_t count,
                                     HistoCall &call) const;
  /// Appends an argument for each of those results, with no data.
  HistoStatus appendResults(std::vector<Argument> &arguments,
                            HistoCall &call) const;

  /// Runs the function. On a GPU it returns once the kernels are queued.
  HistoStatus run(const std::vector<Argument> &arguments,
                  HistoCall &call) const;
  HistoStatus run(const HistoArgument *arguments, size_t count,
                  HistoCall &call) const;

private:
  struct Impl;
  explicit Program(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl;
};

} // namespace mlir::histo

#endif // HISTO_COMPILER_PROGRAM_H
