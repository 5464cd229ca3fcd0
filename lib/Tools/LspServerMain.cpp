//===- LspServerMain.cpp - histo-lsp-server -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Registry.h"
#include "histo/Tools/Tools.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "llvm/Support/LogicalResult.h"

int mlir::histo::lspServerMain(int argc, char **argv) {
  DialectRegistry registry;
  registerToolDialects(registry);
  return failed(MlirLspServerMain(argc, argv, registry));
}
