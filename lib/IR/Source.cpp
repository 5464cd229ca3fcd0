//===- Source.cpp - Text as editors save it -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/Source.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/ConvertUTF.h"

using namespace llvm;
using mlir::histo::kMostSourceMiB;

/// MLIR recurses for each level of brackets and for each operator of an affine
/// expression, and would run out of stack.
static constexpr size_t kMostNesting = 500, kMostTermBytes = 4096;

namespace {
/// What an alias stands for, with those in it spelt out.
struct Alias {
  size_t depth = 0, bytes = 0;
  bool isIndex = false;
};
} // namespace

/// A comment, a string, an operator that is no bracket, the name of an alias or
/// of a dialect's type or attribute, or else one character.
static StringRef peekToken(StringRef text) {
  if (text.starts_with("//"))
    return text.take_front(text.find_first_of("\r\n"));
  size_t size = is_contained({"->", "<=", ">="}, text.take_front(2)) ? 2 : 1;
  if (text.starts_with("\"")) {
    while (size < text.size() && text[size] != '"')
      size += text[size] == '\\' ? 2 : 1;
    ++size;
  } else if (text.starts_with("#") || text.starts_with("!")) {
    while (size < text.size() &&
           (isAlnum(text[size]) || StringRef("$._-").contains(text[size])))
      ++size;
  }
  return text.take_front(size);
}

/// The `<...>` that starts `text`. MLIR keeps it unparsed if the dialect is
/// unknown, so only its strings and its arrows are special.
static StringRef peekOpaqueBody(StringRef text) {
  size_t size = 0, depth = 0;
  do {
    StringRef rest = text.drop_front(size);
    depth += rest.front() == '<';
    depth -= rest.front() == '>';
    bool isSpecial = rest.front() == '"' || rest.starts_with("->");
    size += isSpecial ? peekToken(rest).size() : 1;
  } while (depth != 0 && size < text.size());
  return text.take_front(size);
}

static Error tooLarge() {
  return createStringError("the IR has more than " + Twine(kMostSourceMiB) +
                           " MiB; pass large constants as arguments");
}

static bool startsWithIndex(StringRef text, const StringMap<Alias> &aliases) {
  text = text.ltrim();
  return text.take_while(isAlnum) == "index" ||
         (text.starts_with("!") && aliases.lookup(peekToken(text)).isIndex);
}

/// MLIR's parser crashes on a dense array of `index`, which has no width.
static bool startsWithIndexArray(StringRef text,
                                 const StringMap<Alias> &aliases) {
  text = text.ltrim();
  return text.consume_front("array") && text.ltrim().starts_with("<") &&
         startsWithIndex(text.ltrim().drop_front(), aliases);
}

static Error checkText(StringRef text, const mlir::DialectRegistry &registry) {
  StringMap<Alias> aliases;
  Alias *defined = nullptr;
  size_t depth = 0, termBytes = 0;
  while (!text.empty()) {
    StringRef token = peekToken(text);
    text = text.drop_front(token.size());
    char first = token.front();
    auto isOneOf = [&](StringRef characters) {
      return token.size() == 1 && characters.contains(first);
    };

    Alias extent{depth, token.size()};
    if (isOneOf("([{<")) {
      ++depth;
    } else if (isOneOf(")]}>")) {
      depth -= depth != 0;
    } else if (first == '#' || first == '!') {
      if (depth == 0 && text.ltrim().starts_with("=")) {
        // The parts of a split file may each define the name.
        defined = &(aliases[token] = Alias());
        defined->isIndex = startsWithIndex(text.ltrim().drop_front(), aliases);
      }
      extent.depth += aliases.lookup(token).depth;
      extent.bytes += aliases.lookup(token).bytes;
      StringRef dialect = token.drop_front().split('.').first;
      if (text.starts_with("<") && !registry.getDialectAllocator(dialect)) {
        StringRef body = peekOpaqueBody(text);
        text = text.drop_front(body.size());
        extent.bytes += body.size();
      }
    } else if (depth == 0 && isOneOf("\r\n")) {
      defined = nullptr;
    }
    if (defined) {
      defined->depth = std::max(defined->depth, extent.depth);
      defined->bytes += extent.bytes;
    }

    if (isOneOf(",:={}"))
      termBytes = 0;
    else if (!isSpace(first) && first != '"' && first != '/')
      termBytes += token.size();

    if (extent.depth > kMostNesting)
      return createStringError("the IR nests brackets more than " +
                               Twine(kMostNesting) + " deep");
    if (termBytes > kMostTermBytes)
      return createStringError(
          "the IR has a name, number or expression of more than " +
          Twine(kMostTermBytes) + " characters");
    if (extent.bytes > kMostSourceMiB << 20)
      return tooLarge();
    if (isOneOf("=[,") && startsWithIndexArray(text, aliases))
      return createStringError(
          "the IR has an array<index>, which MLIR lacks; use array<i64>");
  }
  return Error::success();
}

Expected<StringRef>
mlir::histo::normalizeSource(StringRef text, const DialectRegistry &registry) {
  if (text.size() > kMostSourceMiB << 20)
    return tooLarge();
  if (hasUTF16ByteOrderMark(ArrayRef(text.data(), text.size())))
    return createStringError("the file is UTF-16; save it as UTF-8");
  text.consume_front("\xEF\xBB\xBF");
  bool isBytecode = text.starts_with("ML\xEFR");
  if (isBytecode)
    return text;
  if (Error error = checkText(text, registry))
    return error;
  return text;
}

std::optional<StringRef>
mlir::histo::getParsingAdvice(StringRef text, bool allowsUnregistered) {
  constexpr StringLiteral dialects[] = {
      "stablehlo", "chlo", "mhlo", "torch", "tm_tensor", "iree_linalg_ext"};
  for (StringRef dialect : dialects)
    if (text.contains(("= " + dialect + ".").str()))
      return "histo reads a front end's ops only in generic form; print them "
             "with --mlir-print-op-generic or, in JAX, with "
             "lowered.compiler_ir().operation.get_asm("
             "print_generic_op_form=True)";
  for (StringRef dialect : dialects)
    if (!allowsUnregistered && text.contains(("\"" + dialect + ".").str()))
      return "histo reads a front end's ops only to raise them; pass --raise";
  return std::nullopt;
}
