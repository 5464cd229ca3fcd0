//===- histo-compile.cpp - Compile ahead of time --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Tools/Tools.h"

int main(int argc, char **argv) { return mlir::histo::compileMain(argc, argv); }
