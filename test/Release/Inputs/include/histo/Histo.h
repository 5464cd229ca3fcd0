//===- Histo.h - The C API, for C++ -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_HISTO_H
#define HISTO_HISTO_H

// It needs C++17 and libhisto, and throws nothing of its own.

#include "histo-c/Histo.h"

#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

struct __half;        // NOLINT: CUDA's name.
struct __nv_bfloat16; // NOLINT: CUDA's name.

namespace histo {

/// The HistoType of a C++ type, or HistoNoType.
template <typename T>
constexpr HistoType getType() {
  using U = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<U, bool>) {
    return HistoBool;
  } else if constexpr (std::is_integral_v<U> && sizeof(U) <= sizeof(int64_t)) {
    int wider = (sizeof(U) > 1) + (sizeof(U) > 2) + (sizeof(U) > 4);
    return static_cast<HistoType>((std::is_signed_v<U> ? HistoI8 : HistoU8) +
                                  wider);
  } else {
    return std::is_same_v<U, __half>          ? HistoF16
           : std::is_same_v<U, __nv_bfloat16> ? HistoBF16
           : std::is_same_v<U, float>         ? HistoF32
           : std::is_same_v<U, double>        ? HistoF64
                                              : HistoNoType;
  }
}

/// True after a success.
struct [[nodiscard]] Status {
  explicit operator bool() const { return code == HistoSuccess; }

  HistoStatus code = HistoSuccess;
  std::string message;
};

/// An array or a scalar, with its type.
class Argument {
public:
  /// Without strides, the array is contiguous.
  template <typename T>
  Argument(T *data, std::initializer_list<int64_t> shape,
           std::initializer_list<int64_t> strides = {})
      : type(getType<T>()), data(const_cast<std::remove_cv_t<T> *>(data)),
        shape(shape), strides(strides) {}

  /// The scalar must outlive the argument.
  template <typename T,
            typename = std::enable_if_t<getType<T>() != HistoNoType>>
  Argument(const T &scalar)
      : type(getType<T>()), data(const_cast<T *>(&scalar)) {}

private:
  friend class Program;

  HistoType type;
  void *data;
  std::vector<int64_t> shape, strides;
};

class Program {
public:
  /// The message of a failure has the diagnostics, unless `options` takes them.
  Status compile(const std::string &source, HistoOptions options = {}) {
    return compileWith(histoCompile, source.c_str(), options);
  }
  Status compile(const HistoDescriptor &descriptor, HistoOptions options = {}) {
    return compileWith(histoCompileDescriptor, &descriptor, options);
  }

  bool isDeterministic() const { return histoIsDeterministic(get()); }

  Status query(const std::vector<Argument> &arguments, HistoQuery &answer,
               HistoCall call = {}) const {
    return invoke(arguments, call,
                  [&](const HistoArgument *views, int32_t count) {
                    histoQuery(get(), views, count, &answer, &call);
                  });
  }

  /// `call` has the stream, and any scratch memory.
  Status run(const std::vector<Argument> &arguments,
             HistoCall call = {}) const {
    return invoke(arguments, call,
                  [&](const HistoArgument *views, int32_t count) {
                    histoRun(get(), views, count, &call);
                  });
  }

  const HistoProgram *get() const { return program.get(); }

private:
  template <typename Compile, typename Source>
  Status compileWith(Compile compile, Source source, HistoOptions options) {
    Status status;
    if (!options.diagnose) {
      options.diagnoseData = &status.message;
      options.diagnose = [](void *message, HistoSeverity, const char *text) {
        static_cast<std::string *>(message)->append(text);
      };
    }
    HistoProgram *compiled;
    status.code = compile(source, &options, &compiled);
    program.reset(compiled, histoDestroy);
    return status;
  }

  /// IR does not say whether a scalar is signed.
  static bool suits(HistoType type, const HistoParameter &parameter) {
    return type == parameter.type ||
           (parameter.isScalar && type >= HistoU8 && type <= HistoU64 &&
            type - HistoU8 == parameter.type - HistoI8);
  }

  template <typename Function>
  Status invoke(const std::vector<Argument> &arguments, HistoCall &call,
                Function function) const {
    int32_t count;
    const HistoParameter *parameters = histoGetParameters(get(), &count);
    std::vector<HistoArgument> views;
    views.reserve(arguments.size());
    for (const Argument &argument : arguments) {
      auto position = static_cast<int32_t>(views.size());
      auto refuse = [&](const char *fault) {
        return Status{HistoInvalidArgument,
                      "argument " + std::to_string(position) + fault};
      };
      if (position < count && !suits(argument.type, parameters[position]))
        return refuse(" does not have the type that the program takes");
      if (!argument.strides.empty() &&
          argument.strides.size() != argument.shape.size())
        return refuse(" needs a stride for each size");
      views.push_back(
          {argument.data, static_cast<int32_t>(argument.shape.size()),
           argument.shape.data(),
           argument.strides.empty() ? nullptr : argument.strides.data()});
    }
    function(views.data(), static_cast<int32_t>(views.size()));
    return {call.status, call.message};
  }

  std::shared_ptr<HistoProgram> program;
};

} // namespace histo

#endif // HISTO_HISTO_H
