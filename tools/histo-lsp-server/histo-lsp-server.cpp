//===- histo-lsp-server.cpp - histo's language server ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Tools/Tools.h"

int main(int argc, char **argv) {
  return mlir::histo::lspServerMain(argc, argv);
}
