//===- HostArray.h - histo-run's arrays: read, saved and drawn --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_TOOLS_HOSTARRAY_H
#define HISTO_LIB_TOOLS_HOSTARRAY_H

#include "histo/Compiler/Program.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::histo {

/// Contiguous, little-endian, and aligned to its elements.
struct HostArray {
  static llvm::Expected<HostArray> zeros(ElementType type, const Shape &shape);
  llvm::Expected<HostArray> copy() const;

  /// The bytes that an array takes. It is an error if that overflows.
  static llvm::Expected<int64_t> getBytes(ElementType type, const Shape &shape);

  ElementType type;
  Shape shape;
  llvm::MutableArrayRef<char> bytes;
  std::unique_ptr<llvm::WritableMemoryBuffer> storage;
};

/// Null for an integer.
const llvm::fltSemantics *getSemantics(ElementType type);

/// Makes the argument for `parameter` from a command-line word: a number for a
/// scalar, the path of a .npy file or of raw elements, or an inline array.
llvm::Expected<HostArray> readArgument(llvm::StringRef word,
                                       const Parameter &parameter);

/// Reads an array such as `2x2xf32=1,2,3,4`. A lone value fills it.
llvm::Expected<HostArray> readInline(llvm::StringRef word,
                                     const Parameter &parameter);

bool isNpy(llvm::StringRef contents);

/// Reads versions 1 to 3, in either byte order and either element order.
llvm::Expected<HostArray>
readNpy(std::unique_ptr<llvm::WritableMemoryBuffer> file);

void writeNpy(llvm::raw_ostream &os, const HostArray &array);

/// Draws a bar for each bin of the last dimension, `columns` wide. It leaves
/// out empty bins at the ends, and sums neighbours if there are still many. A
/// long run of empty bins takes one line.
void drawBars(llvm::raw_ostream &os, const HostArray &array, unsigned columns);

} // namespace mlir::histo

#endif // HISTO_LIB_TOOLS_HOSTARRAY_H
