//===- Source.cpp - Text as editors save it -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/Source.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ConvertUTF.h"

using namespace llvm;
using mlir::histo::kMostSourceMiB;

/// MLIR recurses for each level of brackets and for each operator of an affine
/// expression, and would run out of stack.
static constexpr size_t kMostNesting = 500, kMostTermBytes = 4096;

namespace {
/// What an alias stands for, with those in it spelt out.
struct Extent {
  size_t depth = 0, bytes = 0;
};
} // namespace

/// A comment, a string, an arrow, the name of an alias, or else one character.
static StringRef peekToken(StringRef text) {
  if (text.starts_with("//"))
    return text.take_front(text.find_first_of("\r\n"));
  size_t size = text.starts_with("->") ? 2 : 1;
  if (text.front() == '"') {
    while (size < text.size() && text[size] != '"')
      size += text[size] == '\\' ? 2 : 1;
    ++size;
  } else if (text.front() == '#' || text.front() == '!') {
    while (size < text.size() &&
           (isAlnum(text[size]) || StringRef("$._-").contains(text[size])))
      ++size;
  }
  return text.take_front(size);
}

static Error tooLarge() {
  return createStringError("the IR has more than " + Twine(kMostSourceMiB) +
                           " MiB; pass large constants as arguments");
}

static Error checkLimits(StringRef text) {
  StringMap<Extent> aliases;
  Extent *defined = nullptr;
  size_t depth = 0, termBytes = 0;
  while (!text.empty()) {
    StringRef token = peekToken(text);
    text = text.drop_front(token.size());
    char first = token.front();

    Extent extent{depth, token.size()};
    if (StringRef("([{<").contains(first)) {
      ++depth;
    } else if (StringRef(")]}>").contains(first)) {
      depth -= depth != 0;
    } else if (first == '#' || first == '!') {
      if (depth == 0 && text.ltrim().starts_with("="))
        defined = &aliases[token];
      extent.depth += aliases.lookup(token).depth;
      extent.bytes += aliases.lookup(token).bytes;
    } else if (depth == 0 && (first == '\n' || first == '\r')) {
      defined = nullptr;
    }
    if (defined)
      *defined = {std::max(defined->depth, extent.depth),
                  defined->bytes + extent.bytes};

    if (StringRef(",:=").contains(first))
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
  }
  return Error::success();
}

/// MLIR's parser crashes on a dense array of `index`, which has no width.
static Error checkArrays(StringRef text) {
  StringSet<> indexNames{"index"};
  auto startsWithIndex = [&](StringRef rest) {
    rest = rest.ltrim();
    return indexNames.contains(
        rest.starts_with("!") ? peekToken(rest) : rest.take_while(isAlnum));
  };
  while (!text.empty()) {
    StringRef token = peekToken(text);
    StringRef rest = text = text.drop_front(token.size()).ltrim();
    if (token.front() == '!' && rest.consume_front("=") &&
        startsWithIndex(rest))
      indexNames.insert(token);
    if (StringRef("=[,").contains(token) && rest.consume_front("array") &&
        rest.ltrim().starts_with("<") &&
        startsWithIndex(rest.ltrim().drop_front()))
      return createStringError(
          "the IR has an array<index>, which MLIR lacks; use array<i64>");
  }
  return Error::success();
}

Expected<StringRef> mlir::histo::normalizeSource(StringRef text) {
  if (text.size() > kMostSourceMiB << 20)
    return tooLarge();
  if (hasUTF16ByteOrderMark(ArrayRef(text.data(), text.size())))
    return createStringError("the file is UTF-16; save it as UTF-8");
  text.consume_front("\xEF\xBB\xBF");
  bool isBytecode = text.starts_with("ML\xEFR");
  if (isBytecode)
    return text;
  if (Error error = checkLimits(text))
    return error;
  if (Error error = checkArrays(text))
    return error;
  return text;
}
