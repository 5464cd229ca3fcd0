//===- Frontends.h - Take in a front end's program --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_COMPILER_FRONTENDS_H
#define HISTO_COMPILER_FRONTENDS_H

#include "histo/Compiler/Program.h"

namespace mlir::histo {

// Each of these gives nothing after an error.

/// `source` once it is raised and imported, so that it compiles with no
/// options.
HISTO_EXPORT std::optional<std::string>
importSource(const std::string &source, const CompileOptions &options);

/// A module of StableHLO in generic form, with a `stablehlo.custom_call` in
/// place of each op that can be raised, but for those whose numbers are `kept`.
/// Each call has an attribute `cut`, which lib/Export/Xla.cpp describes.
HISTO_EXPORT std::optional<std::string>
cutForXla(const std::string &source, const CompileOptions &options,
          const std::vector<int64_t> &kept, bool isPartitioned);

/// The source of such a cut, for a shard that has these sizes of its loops.
HISTO_EXPORT std::optional<std::string> resizeCut(const std::string &source,
                                                  const CompileOptions &options,
                                                  const Shape &loops);

} // namespace mlir::histo

#endif // HISTO_COMPILER_FRONTENDS_H
