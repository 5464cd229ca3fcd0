//===- Signature.h - What a compiled function takes and gives -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_COMPILER_SIGNATURE_H
#define HISTO_LIB_COMPILER_SIGNATURE_H

#include "histo/Compiler/Program.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <deque>

namespace mlir::histo {

struct Signature {
  /// Describes a function that the front pipeline has bufferized. Emits an
  /// error if a Program cannot call it.
  static FailureOr<Signature> get(func::FuncOp function);

  std::vector<Parameter> parameters;
  std::vector<size_t> outputs;
};

/// Arguments in the form that the JIT's packed calls take.
class PackedArguments {
public:
  /// Adds an argument, or returns why it does not fit the parameter.
  std::optional<std::string> add(const Parameter &parameter,
                                 const Argument &argument, bool needsData);
  void addPointerTo(void *value) { pointers.push_back(value); }
  void **data() { return pointers.data(); }

private:
  void addWord(int64_t word) { addPointerTo(&words.emplace_back(word)); }

  SmallVector<void *, 32> pointers;
  std::deque<int64_t> words;
};

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_SIGNATURE_H
