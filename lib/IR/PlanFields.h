//===- PlanFields.h - The text of a field of a variant ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_IR_PLANFIELDS_H
#define HISTO_LIB_IR_PLANFIELDS_H

#include "histo/IR/Variant.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::histo {

inline std::string printField(int64_t value) { return llvm::itostr(value); }

template <typename Enum>
StringRef printField(Enum value) {
  return stringifyEnum(value);
}

/// Reads a value of the field `name`, as the IR and `--plan` both spell it.
template <typename T>
llvm::Expected<T> readField(StringRef text, StringRef name) {
  if constexpr (std::is_enum_v<T>) {
    if (std::optional<T> value = symbolizeEnum<T>(text))
      return *value;
    SmallVector<StringRef> choices;
    for (unsigned i = 0; !stringifyEnum(T(i)).empty(); ++i)
      choices.push_back(stringifyEnum(T(i)));
    return llvm::createStringError("unknown " + name + " '" + text +
                                   "'; use one of " +
                                   llvm::join(choices, ", "));
  } else {
    if (T value; llvm::to_integer(text, value, 10) && value >= 1)
      return value;
    return llvm::createStringError(
        "'" + name + "' must be a positive integer, not '" + text + "'");
  }
}

} // namespace mlir::histo

#endif // HISTO_LIB_IR_PLANFIELDS_H
