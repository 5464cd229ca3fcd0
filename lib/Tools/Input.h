//===- Input.h - What --input stands for ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_TOOLS_INPUT_H
#define HISTO_LIB_TOOLS_INPUT_H

#include "HostArray.h"

namespace mlir::histo {

/// Makes the argument for `parameter` from a command-line word: a number for a
/// scalar, the path of a .npy file or of raw elements, or an inline array.
llvm::Expected<HostArray> readArgument(llvm::StringRef word,
                                       const Parameter &parameter);

/// Reads an array such as `2x2xf32=1,2,3,4`. A lone value fills it.
llvm::Expected<HostArray> readInline(llvm::StringRef word,
                                     const Parameter &parameter);

} // namespace mlir::histo

#endif // HISTO_LIB_TOOLS_INPUT_H
