//===- Source.h - IR text as editors save it ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_IR_SOURCE_H
#define HISTO_IR_SOURCE_H

#include "mlir/IR/DialectRegistry.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace mlir::histo {

constexpr size_t kMostSourceMiB = 256;

/// Drops a byte order mark. It is an error if the text is UTF-16, or would
/// overwhelm or crash MLIR's parser. The types and attributes of dialects that
/// `registry` lacks may hold any text.
llvm::Expected<llvm::StringRef>
normalizeSource(llvm::StringRef text,
                const DialectRegistry &registry = DialectRegistry());

/// What to do about text that did not parse, if a front end printed it.
std::optional<llvm::StringRef> getParsingAdvice(llvm::StringRef text,
                                                bool allowsUnregistered);

} // namespace mlir::histo

#endif // HISTO_IR_SOURCE_H
