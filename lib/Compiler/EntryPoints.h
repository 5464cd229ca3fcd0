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
/// Adds a `void (const int64_t *words, int64_t *sizes)`, which gives the
/// dynamic sizes of the results. Null if there are none.
llvm::Function *addSizesBody(llvm::Module &module, const Signature &signature,
                             const Twine &name);

/// A body, and the least compute capability that it needs; 0 for the CPU.
using Entry = std::pair<int, llvm::Function *>;

/// Adds the C functions that printHeader declares. `sizes` may be null.
void addCFunctions(llvm::Module &module, const Signature &signature,
                   ArrayRef<Entry> entries, llvm::Function *sizes);

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_ENTRYPOINTS_H
