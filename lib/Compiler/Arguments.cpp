//===- Arguments.cpp - Check and pack the arguments of a call -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Signature.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace mlir;
using namespace mlir::histo;

static bool fits(ArrayRef<int64_t> declared, ArrayRef<int64_t> actual) {
  return llvm::equal(declared, actual, [](int64_t wanted, int64_t given) {
    return given >= 0 && (wanted == Parameter::kDynamic || wanted == given);
  });
}

bool Parameter::accepts(const Shape &actual) const {
  return fits(shape, actual);
}

bool histo::reject(HistoCall &call, const Twine &message) {
  histoFail(&call, HistoInvalidArgument, message.str().c_str());
  return false;
}

/// Returns why the argument does not fit the parameter.
static std::optional<std::string> packArgument(const Parameter &parameter,
                                               const HistoArgument &argument,
                                               PackedArguments &words) {
  if (argument.rank < 0 || (argument.rank != 0 && !argument.shape) ||
      !fits(parameter.shape, ArrayRef(argument.shape, argument.rank)))
    return "does not have the shape of " + parameter.str();
  if (parameter.isScalar) {
    if (!argument.data)
      return "is null";
    std::memcpy(&words.emplace_back(), argument.data, parameter.type.bytes);
    return std::nullopt;
  }

  words.push_back(reinterpret_cast<intptr_t>(argument.data));
  ArrayRef<int64_t> shape(argument.shape, argument.rank);
  for (auto [declared, size] : llvm::zip(parameter.shape, shape))
    if (declared == Parameter::kDynamic)
      words.push_back(size);
  SmallVector<int64_t> contiguous(shape.size(), 1);
  for (size_t dim = shape.size(); dim-- > 1;)
    llvm::MulOverflow(contiguous[dim], shape[dim], contiguous[dim - 1]);
  for (size_t dim : llvm::seq(shape.size())) {
    int64_t declared =
        parameter.strides.empty() ? contiguous[dim] : parameter.strides[dim];
    int64_t given = argument.strides ? argument.strides[dim] : contiguous[dim];
    if (declared == Parameter::kDynamic)
      words.push_back(given);
    // A stride that is never taken does not matter.
    else if (given != declared && shape[dim] > 1 &&
             !llvm::is_contained(shape, 0))
      return "does not have the strides that its type states";
  }
  return std::nullopt;
}

bool histo::pack(ArrayRef<Parameter> parameters,
                 ArrayRef<HistoArgument> arguments, PackedArguments &words,
                 HistoCall &call) {
  if (arguments.size() != parameters.size())
    return reject(call, "expected " + Twine(parameters.size()) +
                            " arguments, not " + Twine(arguments.size()));
  for (auto [position, parameter, argument] :
       llvm::enumerate(parameters, arguments))
    if (std::optional<std::string> fault =
            packArgument(parameter, argument, words))
      return reject(call, "argument " + Twine(position) + " " + *fault);
  return true;
}
