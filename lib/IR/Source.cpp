//===- Source.cpp - Text as editors save it -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/Source.h"

#include "llvm/Support/ConvertUTF.h"

using namespace llvm;

static constexpr size_t kMostMiB = 256;
/// MLIR's parser recurses for each level, and would run out of stack.
static constexpr int kMostNesting = 500;

static bool isNestedTooDeeply(StringRef text) {
  int depth = 0;
  for (size_t at = 0; at < text.size() && depth <= kMostNesting;) {
    StringRef rest = text.substr(at++);
    if (rest.starts_with("//")) {
      at = text.find_first_of("\r\n", at);
    } else if (rest.starts_with("->")) {
      ++at;
    } else if (rest.starts_with("\"")) {
      while (at < text.size() && text[at] != '"')
        at += text[at] == '\\' ? 2 : 1;
      ++at;
    } else if (StringRef("([{<").contains(rest.front())) {
      ++depth;
    } else if (StringRef(")]}>").contains(rest.front())) {
      depth = std::max(depth - 1, 0);
    }
  }
  return depth > kMostNesting;
}

Expected<StringRef> mlir::histo::normalizeSource(StringRef text) {
  if (text.size() > kMostMiB << 20)
    return createStringError("the IR has more than " + Twine(kMostMiB) +
                             " MiB; pass large constants as arguments");
  if (hasUTF16ByteOrderMark(ArrayRef(text.data(), text.size())))
    return createStringError("the file is UTF-16; save it as UTF-8");
  text.consume_front("\xEF\xBB\xBF");
  if (!text.starts_with("ML\xEFR") && isNestedTooDeeply(text))
    return createStringError("the IR nests brackets more than " +
                             Twine(kMostNesting) + " deep");
  return text;
}
