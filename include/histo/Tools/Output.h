//===- Output.h - Write the file that a user named --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_OUTPUT_H
#define HISTO_TOOLS_OUTPUT_H

#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

namespace mlir::histo {

/// Writes through `path`, which may be a link, a pipe or "-", and keeps its
/// mode. llvm::writeToOutput would put a new file in its place. Call it once
/// nothing but the writing can fail.
inline llvm::Error
writeOutput(llvm::StringRef path,
            llvm::function_ref<void(llvm::raw_ostream &)> write) {
  std::error_code error;
  llvm::raw_fd_ostream os(path, error);
  if (!error) {
    write(os);
    path == "-" ? os.flush() : os.close();
    error = os.error();
    os.clear_error();
  }
  return error ? llvm::createFileError(path, error) : llvm::Error::success();
}

} // namespace mlir::histo

#endif // HISTO_TOOLS_OUTPUT_H
