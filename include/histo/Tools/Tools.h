//===- Tools.h - The main functions of the tools --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_TOOLS_H
#define HISTO_TOOLS_TOOLS_H

#include "histo-c/Runtime.h"

namespace mlir::histo {

HISTO_EXPORT int optMain(int argc, char **argv);
HISTO_EXPORT int compileMain(int argc, char **argv);
HISTO_EXPORT int lspServerMain(int argc, char **argv);
HISTO_EXPORT int runMain(int argc, char **argv);

} // namespace mlir::histo

#endif // HISTO_TOOLS_TOOLS_H
