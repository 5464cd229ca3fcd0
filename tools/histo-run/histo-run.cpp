//===- histo-run.cpp - Compile and run ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Tools/Tools.h"

int main(int argc, char **argv) { return mlir::histo::runMain(argc, argv); }
