//===- Header.cpp - Declare compiled functions in C -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Signature.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace mlir::histo;
using llvm::formatv;

/// Of C23 and C++26, with the macros that GNU dialects predefine. Those that
/// end in `_t` or start with `_` are in kReserved.
static constexpr StringLiteral kKeywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char class co_await co_return co_yield compl concept const const_cast "
    "consteval constexpr constinit continue contract_assert decltype default "
    "delete do double dynamic_cast else enum explicit export extern false "
    "float for friend goto i386 if inline int linux long main mutable "
    "namespace new noexcept not not_eq nullptr operator or or_eq private "
    "protected public register reinterpret_cast requires restrict return short "
    "signed sizeof static static_assert static_cast std struct switch template "
    "this thread_local throw true try typedef typeid typename typeof "
    "typeof_unqual union unix unsigned using virtual void volatile while xor "
    "xor_eq NULL";

/// What the language, <stdint.h> and histo's own headers keep for themselves.
static constexpr StringLiteral kReserved =
    "^_|_t$|^U?INT.*_(MIN|MAX|WIDTH|C)$|^(PTRDIFF|SIG_ATOMIC|SIZE|WCHAR|WINT)_|"
    "^(histo[A-Z]|Histo[A-Z]|HISTO_|histo$)";

std::optional<StringRef> histo::findFaultInName(StringRef name) {
  if (name.empty() || llvm::isDigit(name.front()) ||
      !llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return "is not an identifier";
  if (llvm::is_contained(llvm::split(kKeywords, ' '), name) ||
      llvm::Regex(kReserved).match(name))
    return "is reserved";
  llvm::LibFunc known;
  if (llvm::TargetLibraryInfoImpl(llvm::Triple(llvm::sys::getProcessTriple()))
          .getLibFunc(name, known))
    return "is a function of the C library";
  return std::nullopt;
}

static std::string getCType(const Parameter &parameter) {
  auto [kind, bytes] = parameter.type;
  if (kind == ElementType::Bool)
    return "bool";
  if (kind == ElementType::Signed || kind == ElementType::Unsigned)
    return formatv("{0}int{1}_t", kind == ElementType::Signed ? "" : "u",
                   8 * bytes);
  // C has no 16-bit floats.
  if (bytes == 2)
    return parameter.isScalar ? "uint16_t" : "void";
  return bytes == 4 ? "float" : "double";
}

static std::string getName(const Signature &function, size_t position) {
  size_t inputs = function.getInputs().size();
  return position < inputs ? formatv("arg{0}", position)
                           : formatv("result{0}", position - inputs).str();
}

static void printParameters(raw_ostream &os, const Signature &function,
                            ArrayRef<Parameter> parameters) {
  for (auto [position, parameter] : llvm::enumerate(parameters)) {
    std::string name = getName(function, position);
    bool isConst =
        !parameter.isScalar && !llvm::is_contained(function.outputs, position);
    os << "\n    " << (isConst ? "const " : "") << getCType(parameter)
       << (parameter.isScalar ? " " : " *") << name << ',';
    for (auto [numbers, role] :
         {std::pair(&parameter.shape, "size"), {&parameter.strides, "stride"}})
      for (auto [dim, number] : llvm::enumerate(*numbers))
        if (number == Parameter::kDynamic)
          os << " int64_t " << name << '_' << role << dim << ',';
    os << " /* " << parameter.str() << " */";
  }
}

void histo::printHeader(raw_ostream &os, ArrayRef<Signature> functions,
                        ArrayRef<std::string> chips) {
  os << "/* Written by histo-compile for " << llvm::join(chips, ", ")
     << R"(. Strides are in elements. */

#pragma once

#include "histo-c/Runtime.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif
)";
  for (const Signature &function : functions) {
    os << "\nHistoStatus " << function.name << '(';
    printParameters(os, function, function.parameters);
    os << "\n    HistoCall *call);\n";
    if (function.countResultSizes() == 0)
      continue;
    os << "\n/* Stores the " << function.countResultSizes()
       << " dynamic sizes of the results, in order."
       << (function.measures ? " They depend on\n   the data, so on a GPU this "
                               "waits for the stream. */\nHistoStatus "
                             : " */\nvoid ")
       << function.getCSizesName() << '(';
    printParameters(os, function, function.getInputs());
    os << "\n    int64_t *sizes"
       << (function.measures ? ", HistoCall *call" : "") << ");\n";
  }
  os << "\n#ifdef __cplusplus\n}\n#endif\n";
}
