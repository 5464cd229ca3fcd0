//===- histo-opt.cpp - Run passes on IR -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Tools/Tools.h"

int main(int argc, char **argv) { return mlir::histo::optMain(argc, argv); }
