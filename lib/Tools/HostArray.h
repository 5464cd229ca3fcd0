//===- HostArray.h - An array in the host's memory ------------------------===//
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

} // namespace mlir::histo

#endif // HISTO_LIB_TOOLS_HOSTARRAY_H
