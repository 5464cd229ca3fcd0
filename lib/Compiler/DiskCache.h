//===- DiskCache.h - Compiled code that outlasts a process ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_COMPILER_DISKCACHE_H
#define HISTO_LIB_COMPILER_DISKCACHE_H

#include "histo/Compiler/Program.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::histo {

/// A digest of all that a program's code depends on.
std::string getCacheKey(const std::string &source,
                        const CompileOptions &options);

/// Why another user could put code in this folder, if one could.
std::optional<llvm::StringRef> findCacheDanger(const std::string &directory);

/// The files of one program. A cache that cannot be read or written only costs
/// time, so nothing here fails.
class DiskCache {
public:
  DiskCache(const std::string &source, const CompileOptions &options);

  /// Nothing if the entry is missing or damaged.
  std::optional<std::string> read(llvm::StringRef part) const;
  /// Other processes see the whole entry, or none.
  void write(llvm::StringRef part, llvm::StringRef contents) const;

private:
  std::string getPath(llvm::StringRef part) const;

  std::string directory, key;
};

} // namespace mlir::histo

#endif // HISTO_LIB_COMPILER_DISKCACHE_H
