//===- Source.h - IR text as editors save it ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_IR_SOURCE_H
#define HISTO_IR_SOURCE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace mlir::histo {

constexpr size_t kMostSourceMiB = 256;

/// Drops a byte order mark. It is an error if the text is UTF-16, or would
/// overwhelm or crash MLIR's parser.
llvm::Expected<llvm::StringRef> normalizeSource(llvm::StringRef text);

} // namespace mlir::histo

#endif // HISTO_IR_SOURCE_H
