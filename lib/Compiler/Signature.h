//===- Signature.h - What a compiled function takes and gives -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_COMPILER_SIGNATURE_H
#define HISTO_LIB_COMPILER_SIGNATURE_H

#include "histo/Compiler/Program.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::histo {

struct Signature {
  /// Describes a function that the front pipeline has bufferized. Emits an
  /// error if a Program cannot call it.
  static FailureOr<Signature> get(func::FuncOp function);

  /// Adds what shows only once `module` has been lowered to host ops.
  void describeLowered(ModuleOp module);

  /// One line of text, and back.
  std::string serialize() const;
  static llvm::Expected<Signature> deserialize(StringRef text);

  ArrayRef<Parameter> getInputs() const {
    return ArrayRef(parameters).take_until([](const Parameter &parameter) {
      return parameter.isAllocatedResult;
    });
  }
  ArrayRef<Parameter> getAllocatedResults() const {
    return ArrayRef(parameters).drop_front(getInputs().size());
  }
  /// The dynamic sizes of those results, and the C function that gives them.
  size_t countResultSizes() const;
  /// The inputs, and then the array that takes those sizes.
  std::vector<Parameter> getSizesParameters() const;
  std::string getCSizesName() const { return name + "_sizes"; }

  std::string name;
  std::vector<Parameter> parameters;
  std::vector<size_t> outputs;
  bool isDeterministic = true;
  /// Whether the sizes of the results depend on the data.
  bool measures = false;
  /// `describeLowered` sets these. The last two say whether the function, and
  /// the one that gives its sizes, wait for a value from the GPU.
  bool mayFaultOnDevice = false, waits = false, sizesWait = false;
};

/// The 64-bit words that a HistoBody takes.
using PackedArguments = SmallVector<int64_t, 48>;

/// Fails `call` with HistoInvalidArgument, and returns false.
bool reject(HistoCall &call, const Twine &message);

/// Rejects the call if an argument contradicts what is static in its parameter.
bool pack(ArrayRef<Parameter> parameters, ArrayRef<HistoArgument> arguments,
          PackedArguments &words, HistoCall &call);

/// Why a C or C++ program could not have a function of this name, if so.
std::optional<StringRef> findFaultInName(StringRef name);

/// `chips` says what the functions were compiled for.
void printHeader(raw_ostream &os, ArrayRef<Signature> functions,
                 ArrayRef<std::string> chips);

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_SIGNATURE_H
