//===- Source.cpp - Text as editors save it -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/Source.h"

#include "llvm/Support/ConvertUTF.h"

using namespace llvm;

Expected<StringRef> mlir::histo::normalizeSource(StringRef text) {
  if (hasUTF16ByteOrderMark(ArrayRef(text.data(), text.size())))
    return createStringError("the file is UTF-16; save it as UTF-8");
  text.consume_front("\xEF\xBB\xBF");
  return text;
}
