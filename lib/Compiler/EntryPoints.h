//===- EntryPoints.h - How compiled functions are called --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_COMPILER_ENTRYPOINTS_H
#define HISTO_LIB_COMPILER_ENTRYPOINTS_H

#include "Signature.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace mlir::histo {

/// These wrap a function of `module`, which is in MLIR's calling convention.
/// The first adds a HistoBody that checks the arguments and calls it.
llvm::Function *addBody(llvm::Module &module, const Signature &signature,
                        const Twine &name);
/// The second adds one that takes the signature's `getSizesParameters`. It uses
/// its call only if it measures. Null if no result has a dynamic size.
llvm::Function *addSizesBody(llvm::Module &module, const Signature &signature,
                             const Twine &name);

/// A body, and the least compute capability that it needs; 0 for the CPU.
using Entry = std::pair<int, llvm::Function *>;

/// Adds the C functions that printHeader declares. `sizes` may have no bodies.
void addCFunctions(llvm::Module &module, const Signature &signature,
                   ArrayRef<Entry> entries, ArrayRef<Entry> sizes);

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_ENTRYPOINTS_H
